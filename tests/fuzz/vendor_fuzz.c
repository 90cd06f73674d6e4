/* A vendor's JSON event file, on a hybrid Intel machine and on an AMD one. */
#include "tests/fuzz/fuzz.h"

#include "event/catalog.h"

/* Any file that exists will do, since the input stands in for its text. */
#define PATH "tests/fuzz/corpus/vendor/intel.json"

struct walk {
    bool in_file;
    struct strings spellings;
};

static void visit_source(void *context, const struct catalog_source *source)
{
    struct walk *walk = context;

    walk->in_file =
        strstr(source->name, "intel") || strstr(source->description ?: "", "intel.json");
}

static void visit_event(void *context, const struct catalog_event *event)
{
    struct walk *walk = context;

    if (walk->in_file)
        strings_add(&walk->spellings, event->spelling);
}

static void load(const struct machine *machine)
{
    struct resolver *resolver = resolver_new(machine, &(struct strings){0});
    struct diags diags = {0};
    struct walk walk = {0};

    resolver_add_vendor(resolver, PATH, (struct place){0}, &diags);
    catalog_walk(resolver, &(struct catalog_visitor){visit_source, visit_event, &walk});
    array_each (spelling, &walk.spellings) {
        struct resolver_request request = {.spelling = *spelling, .quick = true};
        struct resolution resolution;

        if (resolver_resolve(resolver, &request, &resolution) < 0)
            require(resolution.why);
        resolution_clear(&resolution);
    }
    strings_clear(&walk.spellings);
    diags_clear(&diags);
    resolver_free(resolver);
}

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
    fuzz_serve(data, size);
    load(fuzz_machine("#adl"));
    load(fuzz_machine("#zen2"));
    fuzz_serve(NULL, 0);
    return 0;
}
