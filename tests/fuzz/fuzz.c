#include "tests/fuzz/fuzz.h"

#include "agent/report.h"
#include "cli/outline.h"

#include <ctype.h>
#include <errno.h>

static const char *const machine_names[] = {"adl",         "zen2",        "skx",
                                            "power9-lpar", "neoverse-n1", "vm"};
static const struct machine *machines[COUNT_OF(machine_names)];
static const void *served;
static size_t served_size;

void fuzz_fail(const char *condition, const char *file, int line)
{
    fprintf(stderr, "%s:%d: does not hold: %s\n", file, line, condition);
    abort();
}

char *fuzz_text(const uint8_t *data, size_t size)
{
    char *text = alloc_zero(size + 1, 1);

    return size ? memcpy(text, data, size) : text;
}

void fuzz_serve(const void *data, size_t size)
{
    served = data;
    served_size = size;
}

/* The linker sends the product's calls of file_read() here. */
int serve_file(const char *path, size_t limit, const struct file_opener *opener, char **text,
               size_t *size) __asm__("__wrap_file_read");
int real_file_read(const char *path, size_t limit, const struct file_opener *opener, char **text,
                   size_t *size) __asm__("__real_file_read");

int serve_file(const char *path, size_t limit, const struct file_opener *opener, char **text,
               size_t *size)
{
    (void)path, (void)opener;
    *text = NULL;
    if (!served || served_size > limit)
        return served ? -EFBIG : -ENOENT;
    *text = fuzz_text(served, served_size);
    if (size)
        *size = served_size;
    return 0;
}

const struct machine *fuzz_machine(const char *text)
{
    size_t at = COUNT_OF(machine_names) - 1;

    while (at && !(*text == '#' && text_starts(text + 1, machine_names[at])))
        at--;
    if (!machines[at]) {
        char *path = text_format("tests/machines/%s.txt", machine_names[at]);
        struct diags diags = {0};
        char *file;

        require(real_file_read(path, 1 << 20, NULL, &file, NULL) == 0);
        machines[at] = machine_new(sysfs_parse(path, file, &diags), NULL);
        free(file);
        free(path);
    }
    return machines[at];
}

static void check_layout(const struct layout *layout, bool in_cgroup)
{
    struct outline outline;

    outline_init(&outline, layout, in_cgroup);
    array_each (entry, &outline.entries)
        require(!entry->series->terms.count || entry->rows.count);
    array_each (bundle, &layout->bundles)
        require(bundle->limit > 0 && bundle->cpus->count > 0);
    outline_clear(&outline);
}

void fuzz_plan(struct config *config, const struct machine *machine, struct diags *diags)
{
    struct agent agent = {
        .options.config_path = "fuzz.conf",
        .config = config,
        .machine = (struct machine *)machine,
        .config_diags = *diags,
    };
    char *text;
    size_t size;
    FILE *out = alloc_check(open_memstream(&text, &size));

    agent.plan =
        plan_new(config, machine, &(struct plan_options){.file_limit = 4096}, &agent.plan_diags);
    check_layout(&agent.plan->system, false);
    array_each (cgroups, &agent.plan->cgroups)
        check_layout(&cgroups->layout, true);
    report_summary(out, &agent);
    fclose(out);
    for (size_t i = 0; i < size; i++)
        require(text[i] == '\n' || !iscntrl((unsigned char)text[i]));
    free(text);
    plan_free(agent.plan);
    diags_clear(&agent.plan_diags);
}
