#include "cli/common.h"

#include "base/array.h"
#include "base/cpuset.h"

#include <errno.h>
#include <string.h>

/* No kernel lists such CPUs, but a machine file may. */
static bool has_too_many_cpus(const struct sysfs *sysfs, const char *list_name)
{
    char *list = sysfs_read(sysfs, "/sys/devices/system/cpu/%s", list_name);
    struct cpuset cpus = {0};
    bool too_many = list && cpuset_parse(&cpus, list) == -ERANGE;

    cpuset_clear(&cpus);
    free(list);
    return too_many;
}

struct sysfs *cli_open_machine(const struct command_options *options)
{
    struct diags diags = {0};
    struct sysfs *sysfs =
        options->machine_path ? sysfs_load(options->machine_path, &diags) : sysfs_new(NULL);

    if (sysfs && (has_too_many_cpus(sysfs, "present") || has_too_many_cpus(sysfs, "online"))) {
        diag_error(&diags, (struct place){.file = options->machine_path},
                   "a machine can have at most %d CPUs, numbered from 0", CPU_LIMIT);
        sysfs_free(sysfs);
        sysfs = NULL;
    }
    array_each (diag, &diags)
        fprintf(stderr, "pmdaperfevent: %s\n", diag->text);
    diags_clear(&diags);
    return sysfs;
}

/* The length of the character at the start of the text, by Jansson's own rules; or 0. */
static size_t character_length(const char *text)
{
    for (size_t length = 1; length <= 4 && text[length - 1]; length++) {
        json_t *character = json_stringn(text, length);

        json_decref(character);
        if (character)
            return length;
    }
    return 0;
}

json_t *cli_json_text(const char *text)
{
    if (!text)
        return json_null();

    json_t *string = json_string(text);
    if (string)
        return string;

    char *valid = alloc_zero(strlen(text) + 1, strlen("\ufffd"));
    for (char *out = valid; *text;) {
        size_t length = character_length(text);

        out = length ? mempcpy(out, text, length) : stpcpy(out, "\ufffd");
        text += length ?: 1;
    }
    string = alloc_check(json_string(valid));
    free(valid);
    return string;
}

json_t *cli_json_take(char *text)
{
    json_t *string = cli_json_text(text);

    free(text);
    return string;
}

json_t *cli_json_strings(const struct strings *strings)
{
    json_t *array = alloc_check(json_array());

    array_each (item, strings)
        json_array_append_new(array, cli_json_text(*item));
    return array;
}

void cli_json_print(json_t *document)
{
    json_dumpf(alloc_check(document), stdout, JSON_INDENT(2) | JSON_REAL_PRECISION(15));
    putchar('\n');
    json_decref(document);
}

int cli_finish(int status)
{
    if (fflush(stdout) == 0 && !ferror(stdout))
        return status;
    fprintf(stderr, "pmdaperfevent: cannot write the output: %s\n", strerror(errno));
    return EXIT_USAGE;
}
