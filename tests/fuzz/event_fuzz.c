/* Event spellings, one to a line, each with its parameters after blanks. */
#include "tests/fuzz/fuzz.h"

static void resolve(struct resolver *resolver, const char *line, bool dynamic)
{
    struct strings words = {0};
    struct resolution resolution;

    strings_split(&words, line, " ");
    if (words.count) {
        struct strings parameters = {words.at + 1, words.count - 1};
        struct resolver_request request = {
            .spelling = words.at[0], .parameters = &parameters, .dynamic = dynamic};

        if (resolver_resolve(resolver, &request, &resolution) < 0)
            require(resolution.why && *resolution.why);
        else
            require(resolution.encodings.count > 0);
        array_each (encoding, &resolution.encodings)
            require(encoding->pmu->class != PMU_NONE);
        resolution_clear(&resolution);
    }
    strings_clear(&words);
}

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
    char *text = fuzz_text(data, size);
    struct resolver *resolver = resolver_new(fuzz_machine(text), &(struct strings){0});
    struct strings lines = {0};

    strings_split(&lines, text, "\n");
    array_each (line, &lines)
        if (**line != '#')
            resolve(resolver, *line, (line - lines.at) % 2);
    strings_clear(&lines);
    resolver_free(resolver);
    free(text);
    return 0;
}
