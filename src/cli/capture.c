/* --capture: the files that make up a machine, as one text that --machine reads back. */
#include "cli/common.h"
#include "event/tables.h"

#include <string.h>

#define CPU_DIRECTORY "/sys/devices/system/cpu"
#define NODE_DIRECTORY "/sys/devices/system/node"
#define POWERCAP_DIRECTORY "/sys/class/powercap"

struct capture {
    const struct sysfs *sysfs;
    json_t *files; /* by path; NULL when writing text */
};

/* The CPU's model and nothing else: the other lines change by the second, or hold serial numbers.
 */
static const char *const identity_fields[] = {
    "vendor_id", "cpu family", "model",    "model name",      "stepping",
    "cpu",       "revision",   "platform", "CPU implementer", "CPU part",
};

static void put(const struct capture *capture, const char *path, const char *text)
{
    if (capture->files) {
        json_object_set_new(capture->files, path, cli_json_text(text));
        return;
    }
    do {
        int length = (int)strcspn(text, "\n");

        printf("%s:%s%.*s\n", path, length ? " " : "", length, text);
        text += length;
    } while (*text++);
}

/* Copies those of the blank-separated files that exist. Returns how many did. */
static size_t copy_files(const struct capture *capture, const char *directory, const char *files)
{
    struct strings names = {0};
    size_t copied = 0;

    strings_split(&names, files, " ");
    array_each (name, &names) {
        char *path = text_format("%s/%s", directory, *name);
        char *text = sysfs_read(capture->sysfs, "%s", path);

        if (text)
            put(capture, path, text);
        copied += text != NULL;
        free(text);
        free(path);
    }
    strings_clear(&names);
    return copied;
}

static void copy_directory(const struct capture *capture, const char *parent, const char *name)
{
    char *directory = text_format("%s/%s", parent, name);
    struct strings names = {0};

    sysfs_list(capture->sysfs, &names, "%s", directory);
    array_each (file, &names)
        copy_files(capture, directory, *file);
    strings_clear(&names);
    free(directory);
}

static void copy_identity(const struct capture *capture)
{
    char *cpuinfo = sysfs_read_head(capture->sysfs, "/proc/cpuinfo");
    struct strings lines = {0};
    struct strings seen = {0};
    struct strings kept = {0};

    strings_split(&lines, cpuinfo ? cpuinfo : "", "\n");
    array_each (line, &lines) {
        char *field = text_copy_n(*line, strcspn(*line, ":"));
        const char *name = text_trim(field);

        for (size_t i = 0; i < COUNT_OF(identity_fields) && !strings_have(&seen, name); i++)
            if (strcmp(name, identity_fields[i]) == 0)
                strings_add(&kept, *line);
        if (strcmp(name, "flags") == 0 && !strings_have(&seen, name))
            strings_add(&kept, strstr(*line, " hypervisor") ? "flags\t: hypervisor" : "flags\t:");
        strings_add_once(&seen, name);
        free(field);
    }
    char *text = strings_join(&kept, "\n");
    put(capture, "/proc/cpuinfo", text);
    free(text);
    strings_clear(&kept);
    strings_clear(&seen);
    strings_clear(&lines);
    free(cpuinfo);
}

/* One CPU speaks for its package. */
static void copy_packages(const struct capture *capture)
{
    char *list = sysfs_read(capture->sysfs, CPU_DIRECTORY "/online");
    struct cpuset online = {0};
    struct cpuset covered = {0};

    cpuset_parse(&online, list ? list : "");
    free(list);
    cpuset_each (cpu, &online) {
        if (cpuset_has(&covered, cpu))
            continue;
        char *directory = text_format(CPU_DIRECTORY "/cpu%d/topology", cpu);
        const char *file = "package_cpus_list";

        if (!copy_files(capture, directory, file))
            copy_files(capture, directory, file = "core_siblings_list");
        copy_files(capture, directory, "physical_package_id");
        list = sysfs_read(capture->sysfs, "%s/%s", directory, file);
        cpuset_parse(&covered, list ? list : "");
        free(list);
        free(directory);
    }
    cpuset_clear(&covered);
    cpuset_clear(&online);
}

/* Copies files, then whole subdirectories, from each entry whose name starts with the prefix. */
static void copy_entries(const struct capture *capture, const char *parent, const char *prefix,
                         const char *files, const char *const *subdirectories)
{
    struct strings names = {0};

    sysfs_list(capture->sysfs, &names, "%s", parent);
    array_each (name, &names) {
        if (!text_starts(*name, prefix))
            continue;
        char *directory = text_format("%s/%s", parent, *name);

        copy_files(capture, directory, files);
        for (const char *const *sub = subdirectories; sub && *sub; sub++)
            copy_directory(capture, directory, *sub);
        free(directory);
    }
    strings_clear(&names);
}

static void copy_tables(const struct capture *capture)
{
    struct strings names = {0};

    tables_detected(capture->sysfs, &names);
    char *text = strings_join(&names, " ");
    put(capture, "/libpfm/tables", text);
    free(text);
    strings_clear(&names);
}

static void copy_machine(const struct capture *capture)
{
    copy_identity(capture);
    copy_files(capture, "/proc/sys/kernel", "arch nmi_watchdog osrelease perf_event_paranoid");
    copy_files(capture, CPU_DIRECTORY, "online possible present smt/active");
    copy_packages(capture);
    copy_entries(capture, NODE_DIRECTORY, "node", "cpulist", NULL);
    copy_entries(capture, PMU_DIRECTORY, "",
                 "type cpumask cpus associated_cpus perf_event_mux_interval_ms caps/pmu_name",
                 (const char *const[]){"format", "events", NULL});
    copy_entries(capture, POWERCAP_DIRECTORY, "intel-rapl:",
                 "name max_energy_range_uj constraint_0_max_power_uw constraint_1_max_power_uw",
                 NULL);
    copy_tables(capture);
}

int command_capture(const struct command_options *options)
{
    struct sysfs *sysfs = cli_open_machine(options);
    struct capture capture = {.sysfs = sysfs};

    if (!sysfs)
        return EXIT_USAGE;
    if (options->json)
        capture.files = alloc_check(json_object());
    else
        printf("# %s by pmdaperfevent %s. --machine reads this file.\n",
               sysfs_is_live(sysfs) ? "Captured" : "Copied from a machine file", PERFEVENT_VERSION);
    copy_machine(&capture);
    if (options->json)
        cli_json_print(json_pack("{s:s, s:b, s:o}", "version", PERFEVENT_VERSION, "captured",
                                 sysfs_is_live(sysfs), "files", capture.files));
    sysfs_free(sysfs);
    return cli_finish(EXIT_SUCCESS);
}
