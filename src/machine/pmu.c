/* The kernel's PMUs, with their formats and events. */
#include "machine/parts.h"

#include <fnmatch.h>
#include <string.h>

/* PMUs whose files do not show their class. */
static const struct {
    const char *pattern;
    enum pmu_class class;
} classes[] = {
    {"software", PMU_SOFTWARE}, {"tracepoint", PMU_TRACEPOINT}, {"cpu", PMU_CORE},
    {"armv[0-9]*", PMU_CORE},   {"breakpoint", PMU_NONE},       {"[ku]probe", PMU_NONE},
    {"arm_spe*", PMU_NONE},     {"cs_etm", PMU_NONE},           {"hisi_ptt*", PMU_NONE},
    {"ibs_*", PMU_NONE},        {"intel_bts", PMU_NONE},        {"intel_pt", PMU_NONE},
    {"thread_imc", PMU_NONE},   {"trace_imc", PMU_NONE},        {"vpa_dtl", PMU_NONE},
    {"cpum_sf", PMU_NONE},
};

static char *read_attribute(const struct machine *machine, const char *pmu, const char *name)
{
    return sysfs_read(machine->sysfs, PMU_DIRECTORY "/%s/%s", pmu, name);
}

static char *kind_of(const char *name)
{
    const char *last = strrchr(name, '_');
    bool numbered = last && last > name && last[1] && !last[1 + strspn(last + 1, "0123456789")];

    return text_copy_n(name, numbered ? (size_t)(last - name) : strlen(name));
}

/* A cpumask outranks a list of CPUs: to open on each CPU of the list would count many times over.
 */
static enum pmu_class classify(const char *name, bool has_mask, bool has_cpus)
{
    for (size_t i = 0; i < COUNT_OF(classes); i++)
        if (fnmatch(classes[i].pattern, name, 0) == 0)
            return classes[i].class;
    return has_mask ? PMU_SHARED : has_cpus ? PMU_CORE : PMU_PER_CPU;
}

bool pmu_name_counts(const char *name)
{
    return classify(name, false, false) != PMU_NONE;
}

static void keep_one_per_socket(struct cpuset *mask, const struct machine *machine)
{
    struct cpuset firsts = {0};

    cpuset_each (cpu, mask)
        cpuset_add(&firsts, first_in_socket(machine, mask, machine->cpus[cpu].socket));
    cpuset_clear(mask);
    *mask = firsts;
}

static void read_placement(struct pmu *pmu, const struct machine *machine,
                           const struct pmu *earlier)
{
    struct cpuset mask = {0};
    struct cpuset listed = {0};
    bool has_mask = take_cpus(read_attribute(machine, pmu->name, "cpumask"), &mask);
    bool has_cpus = take_cpus(read_attribute(machine, pmu->name, "cpus"), &listed);

    pmu->class = classify(pmu->name, has_mask, has_cpus);
    if (earlier && earlier->class != pmu->class)
        earlier = NULL;
    if (pmu->class == PMU_SHARED) {
        take_cpus(read_attribute(machine, pmu->name, "associated_cpus"), &pmu->associated);
        cpuset_add_all(&pmu->associated, &listed);
        if (earlier)
            cpuset_add_all(&pmu->associated, &earlier->associated);
        cpuset_keep(&mask, &machine->present);
        if (strcmp(pmu->name, "power") == 0 && dies_share_energy(machine))
            keep_one_per_socket(&mask, machine);
        pmu_settle_homes(pmu, machine, &mask, earlier);
    } else if (pmu->class != PMU_NONE) {
        /* On a hybrid x86, `cpus` loses a CPU while that is offline. */
        if (has_cpus && earlier)
            cpuset_add_all(&listed, &earlier->cpus);
        cpuset_keep(&listed, &machine->present);
        cpuset_add_all(&pmu->cpus, has_cpus ? &listed : &machine->present);
        /* The kernel registers cpu_atom even on an Alder Lake or Raptor Lake without E-cores. */
        if (pmu->class == PMU_CORE && !pmu->cpus.count)
            pmu->class = PMU_NONE;
    }
    cpuset_clear(&mask);
    cpuset_clear(&listed);
}

static void read_formats(struct pmu *pmu, const struct sysfs *sysfs)
{
    struct strings names = {0};

    sysfs_list(sysfs, &names, PMU_DIRECTORY "/%s/format", pmu->name);
    array_each (name, &names) {
        char *bits = sysfs_read(sysfs, PMU_DIRECTORY "/%s/format/%s", pmu->name, *name);

        if (bits)
            array_add(&pmu->formats, (struct pmu_format){text_copy(*name), bits});
    }
    strings_clear(&names);
}

/* The suffix of a file that describes an event and is not one, or NULL. */
static char *detail_suffix(char *name)
{
    static const char *const suffixes[] = {".scale", ".unit", ".snapshot", ".per-pkg"};
    char *dot = strrchr(name, '.');

    for (size_t i = 0; dot && i < COUNT_OF(suffixes); i++)
        if (strcmp(dot, suffixes[i]) == 0)
            return dot;
    return NULL;
}

static void add_detail(struct pmu_event *event, const char *detail, const char *text)
{
    double scale;

    if (strcmp(detail, "scale") == 0 && text_to_double(text, &scale) && scale > 0)
        event->scale = scale;
    else if (strcmp(detail, "unit") == 0 && *text)
        event->unit = text_copy(text);
    else if (strcmp(detail, "snapshot") == 0)
        event->snapshot = strcmp(text, "0") != 0;
}

static void read_events(struct pmu *pmu, const struct sysfs *sysfs)
{
    struct strings names = {0};

    sysfs_list(sysfs, &names, PMU_DIRECTORY "/%s/events", pmu->name);
    /* An event's file sorts before those that describe it. */
    array_each (name, &names) {
        char *text = sysfs_read(sysfs, PMU_DIRECTORY "/%s/events/%s", pmu->name, *name);
        char *suffix = detail_suffix(*name);

        if (text && suffix) {
            *suffix = '\0';
            const struct pmu_event *event = pmu_event(pmu, *name);
            if (event)
                add_detail(&pmu->events.at[event - pmu->events.at], suffix + 1, text);
        } else if (text && *text) {
            array_add(&pmu->events,
                      (struct pmu_event){.name = text_copy(*name), .terms = text_copy(text)});
        }
        free(text);
    }
    strings_clear(&names);
}

void pmus_read(struct machine *machine, const struct machine *earlier)
{
    struct strings names = {0};

    sysfs_list(machine->sysfs, &names, PMU_DIRECTORY);
    array_each (name, &names) {
        int64_t type = take_number(read_attribute(machine, *name, "type"), -1);

        if (type < 0 || type >= PMU_TYPE_POWERCAP)
            continue;
        int64_t rotation_ms =
            take_number(read_attribute(machine, *name, "perf_event_mux_interval_ms"), 0);
        struct pmu pmu = {
            .name = text_copy(*name),
            .kind = kind_of(*name),
            .type = (uint32_t)type,
            .rotation_ms = rotation_ms > 0 ? (unsigned)rotation_ms : 0,
        };
        read_placement(&pmu, machine, pmus_find(earlier, *name));
        if (pmu.class != PMU_NONE) {
            read_formats(&pmu, machine->sysfs);
            read_events(&pmu, machine->sysfs);
        }
        array_add(&machine->pmus, pmu);
    }
    strings_clear(&names);
}

void pmu_clear(struct pmu *pmu)
{
    array_each (format, &pmu->formats) {
        free(format->name);
        free(format->bits);
    }
    array_each (event, &pmu->events) {
        free(event->name);
        free(event->terms);
        free(event->unit);
    }
    cpuset_clear(&pmu->cpus);
    cpuset_clear(&pmu->associated);
    free(pmu->formats.at);
    free(pmu->events.at);
    free(pmu->readers);
    free(pmu->name);
    free(pmu->kind);
}

static int compare_pmu(const void *name, const void *pmu)
{
    return strverscmp(name, ((const struct pmu *)pmu)->name);
}

const struct pmu *pmus_find(const struct machine *machine, const char *name)
{
    if (!machine || !machine->pmus.count)
        return NULL;
    return bsearch(name, machine->pmus.at, machine->pmus.count, sizeof(struct pmu), compare_pmu);
}

static int compare_event(const void *name, const void *event)
{
    return strverscmp(name, ((const struct pmu_event *)event)->name);
}

const struct pmu_event *pmu_event(const struct pmu *pmu, const char *name)
{
    if (!pmu->events.count)
        return NULL;
    return bsearch(name, pmu->events.at, pmu->events.count, sizeof(struct pmu_event),
                   compare_event);
}
