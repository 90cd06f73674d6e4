/* The simulated machine's topology and PMUs: read from a machine file, and shown as one. */
#include "base/file.h"
#include "machine/machine.h"
#include "tests/sim/model.h"

#include <err.h>
#include <fnmatch.h>
#include <stdio.h>
#include <string.h>

#define CPUS "/sys/devices/system/cpu/"
#define NODES "/sys/devices/system/node/"
#define DEVICES "/sys/bus/event_source/devices/"

enum {
    MACHINE_FILE_LIMIT = 1 << 24
};

static struct sim_line *find_line(const struct sim *sim, const char *path, const char *value)
{
    /* /proc/cpuinfo has several lines, told apart by the key before their colon. */
    size_t key = value && strcmp(path, "/proc/cpuinfo") == 0 ? strcspn(value, ":") : 0;

    array_each (line, &sim->lines)
        if (strcmp(line->path, path) == 0 && (!key || strncmp(line->value, value, key) == 0))
            return line;
    return NULL;
}

static void add_lines(struct sim *sim, const char *text, bool replace)
{
    struct strings lines = {0};

    strings_split(&lines, text, "\n");
    array_each (line, &lines) {
        char *colon = strstr(*line, ": ") ?: strrchr(*line, ':');
        if (**line != '/' || !colon)
            continue;
        *colon = '\0';
        char *value = text_copy(text_trim(colon + 1));
        struct sim_line *old = replace ? find_line(sim, *line, value) : NULL;
        if (old) {
            free(old->value);
            old->value = value;
        } else {
            array_add(&sim->lines, (struct sim_line){text_copy(*line), value});
        }
    }
    strings_clear(&lines);
}

const char *host_value(const struct sim *sim, const char *path_format, ...)
{
    va_list args;

    va_start(args, path_format);
    char *path = text_vformat(path_format, args);
    va_end(args);
    const struct sim_line *line = find_line(sim, path, NULL);
    free(path);
    return line ? line->value : NULL;
}

int host_number(const char *text)
{
    return text ? (int)strtol(text, NULL, 10) : 0;
}

/* The number after a path's prefix, or -1 if the path has another. */
static int path_number(const char *path, const char *prefix)
{
    return text_starts(path, prefix) ? host_number(path + strlen(prefix)) : -1;
}

static struct cpuset parse_cpus(const char *list)
{
    struct cpuset set = {0};

    if (list && *list && cpuset_parse(&set, list) < 0)
        errx(2, "sim: '%s' is not a list of CPUs", list);
    return set;
}

/* Where a socket's list has two runs, the second holds the other thread of each core. */
static void read_socket(struct sim *sim, int socket, const char *list)
{
    struct cpuset set = parse_cpus(list);
    size_t half = set.count / 2;
    bool two_runs = half && set.at[half] != set.at[half - 1] + 1;

    for (size_t i = 0; i < set.count; i++) {
        sim->cpus.at[set.at[i]].socket = socket;
        sim->cpus.at[set.at[i]].first_thread = set.at[two_runs ? i % half : i];
    }
    if (socket >= sim->sockets)
        sim->sockets = socket + 1;
    cpuset_clear(&set);
}

static void read_topology(struct sim *sim)
{
    struct cpuset present = parse_cpus(host_value(sim, CPUS "present"));
    struct cpuset online = parse_cpus(host_value(sim, CPUS "online"));

    for (int cpu = 0; present.count && cpu <= present.at[present.count - 1]; cpu++)
        array_add(&sim->cpus, (struct sim_cpu){.online = cpuset_has(&online, cpu)});
    array_each (line, &sim->lines) {
        int node = path_number(line->path, NODES "node");
        if (fnmatch("*/package_cpus_list", line->path, 0) == 0) {
            int number = path_number(line->path, CPUS "cpu");
            const char *id = host_value(sim, CPUS "cpu%d/topology/physical_package_id", number);
            read_socket(sim, id && *id != '-' ? host_number(id) : sim->sockets, line->value);
        } else if (node >= 0) {
            struct cpuset set = parse_cpus(line->value);
            cpuset_each (cpu, &set)
                sim->cpus.at[cpu].node = node;
            cpuset_clear(&set);
        }
    }
    cpuset_clear(&present);
    cpuset_clear(&online);
}

static void read_pmu(struct sim *sim, const char *name, uint32_t type)
{
    const char *cpumask = host_value(sim, DEVICES "%s/cpumask", name);
    const char *cpus = host_value(sim, DEVICES "%s/cpus", name);
    const char *rotation = host_value(sim, DEVICES "%s/perf_event_mux_interval_ms", name);
    struct sim_pmu pmu = {
        .name = text_copy(name),
        .type = type,
        .rotation_ns = (uint64_t)(rotation ? host_number(rotation) : 4) * MILLISECOND_NS,
        .loaded = true,
        .shared = cpumask,
        .lists_cpus = cpus,
        .cpus = parse_cpus(cpumask ?: cpus),
    };

    driver_describe(sim, &pmu);
    array_add(&sim->pmus, pmu);
}

static void resize(struct sim *sim, int cpus)
{
    int each = cpus / sim->sockets;

    if (sim->hybrid || cpus % sim->sockets)
        errx(2, "sim: this machine cannot have %d CPUs", cpus);
    array_each (pmu, &sim->pmus) {
        struct cpuset homes = {0};
        cpuset_each (cpu, &pmu->cpus)
            if (pmu->shared)
                cpuset_add(&homes, sim->cpus.at[cpu].socket * each);
        cpuset_clear(&pmu->cpus);
        pmu->cpus = homes;
    }
    sim->cpus.count = 0;
    for (int cpu = 0; cpu < cpus; cpu++)
        array_add(&sim->cpus, (struct sim_cpu){.online = true,
                                               .socket = cpu / each,
                                               .node = cpu / each,
                                               .first_thread = cpu});
}

void host_load(struct sim *sim, const struct sim_options *options)
{
    const char *name = options->machine;
    char *path = strchr(name, '/') ? text_copy(name) : text_format("tests/machines/%s.txt", name);
    char *text;

    if (file_read(path, MACHINE_FILE_LIMIT, NULL, &text, NULL) < 0)
        errx(2, "sim: cannot read %s", path);
    add_lines(sim, text, false);
    free(text);
    free(path);
    driver_identify(sim);
    add_lines(sim, options->edits ?: "", true);
    sim->smt = host_number(host_value(sim, CPUS "smt/active"));
    sim->watchdog = host_number(host_value(sim, "/proc/sys/kernel/nmi_watchdog"));
    read_topology(sim);
    array_each (line, &sim->lines) {
        char pmu[128];
        if (fnmatch(DEVICES "*/type", line->path, FNM_PATHNAME) == 0 &&
            sscanf(line->path, DEVICES "%127[^/]", pmu) == 1)
            read_pmu(sim, pmu, (uint32_t)host_number(line->value));
    }
    read_pmu(sim, "powercap", PMU_TYPE_POWERCAP);
    if (options->cpus)
        resize(sim, options->cpus);
    array_each (pmu, &sim->pmus) {
        if (!pmu->cpus.count)
            for (int cpu = 0; cpu < sim_cpus(sim); cpu++)
                cpuset_add(&pmu->cpus, cpu);
        if (pmu->general)
            pmu->places = alloc_zero(pmu->cpus.count, sizeof(*pmu->places));
        if (pmu->shared)
            pmu->readers = alloc_copy(pmu->cpus.at, pmu->cpus.count, sizeof(int));
    }
}

void host_free(struct sim *sim)
{
    array_each (line, &sim->lines) {
        free(line->path);
        free(line->value);
    }
    array_each (pmu, &sim->pmus) {
        for (size_t i = 0; pmu->places && i < pmu->cpus.count; i++)
            free(pmu->places[i].pinned.at);
        free(pmu->places);
        free(pmu->readers);
        free(pmu->name);
        cpuset_clear(&pmu->cpus);
    }
    free(sim->lines.at);
    free(sim->pmus.at);
    free(sim->cpus.at);
}

int host_place(const struct sim *sim, const struct sim_pmu *pmu, int cpu)
{
    const struct sim_cpu *asked = &sim->cpus.at[cpu];
    int place = -1;

    if (!pmu->shared)
        return cpuset_find(&pmu->cpus, cpu);
    if (pmu->driver == DRIVER_HV_24X7 || pmu->driver == DRIVER_HV_GPCI)
        return 0;
    for (size_t i = 0; i < pmu->cpus.count && pmu->cpus.at[i] <= asked->first_thread; i++)
        if (sim->cpus.at[pmu->cpus.at[i]].socket == asked->socket)
            place = (int)i;
    return place;
}

struct sim_pmu *host_core_pmu(const struct sim *sim, int cpu)
{
    array_each (pmu, &sim->pmus)
        if (pmu->driver == DRIVER_CORE && pmu->loaded && cpuset_has(&pmu->cpus, cpu))
            return pmu;
    return NULL;
}

/* Writes a list of CPUs as one line, and empties it. */
static void show_cpus(FILE *out, const char *path, struct cpuset *set)
{
    char *list = cpuset_format(set);

    fprintf(out, "%s: %s\n", path, list);
    free(list);
    cpuset_clear(set);
}

static void show_topology(FILE *out, const struct sim *sim)
{
    struct cpuset set = {0};
    char path[128];

    fprintf(out, CPUS "present: 0-%1$d\n" CPUS "possible: 0-%1$d\n", sim_cpus(sim) - 1);
    for (int cpu = 0; cpu < sim_cpus(sim); cpu++)
        if (sim->cpus.at[cpu].online)
            cpuset_add(&set, cpu);
    show_cpus(out, CPUS "online", &set);
    for (int socket = 0; socket < sim->sockets; socket++) {
        for (int cpu = 0; cpu < sim_cpus(sim); cpu++)
            if (sim->cpus.at[cpu].online && sim->cpus.at[cpu].socket == socket)
                cpuset_add(&set, cpu);
        char *list = cpuset_format(&set);
        cpuset_each (cpu, &set) {
            fprintf(out, CPUS "cpu%d/topology/package_cpus_list: %s\n", cpu, list);
            fprintf(out, CPUS "cpu%d/topology/physical_package_id: %d\n", cpu, socket);
        }
        free(list);
        cpuset_clear(&set);
    }
    array_each (line, &sim->lines) {
        int node = path_number(line->path, NODES "node");
        if (node < 0)
            continue;
        for (int cpu = 0; cpu < sim_cpus(sim); cpu++)
            if (sim->cpus.at[cpu].online && sim->cpus.at[cpu].node == node)
                cpuset_add(&set, cpu);
        snprintf(path, sizeof(path), NODES "node%d/cpulist", node);
        show_cpus(out, path, &set);
    }
}

static void show_pmu_line(FILE *out, const struct sim *sim, const struct sim_line *line)
{
    const char *name = line->path + strlen(DEVICES);
    const char *file = strchrnul(name, '/');
    size_t length = (size_t)(file - name);
    struct cpuset set = {0};

    array_each (pmu, &sim->pmus) {
        if (!pmu->loaded || strncmp(pmu->name, name, length) != 0 || pmu->name[length])
            continue;
        if (strcmp(file, "/cpumask") != 0 && strcmp(file, "/cpus") != 0) {
            fprintf(out, "%s: %s\n", line->path, line->value);
            return;
        }
        /* Intel's hybrid PMUs list only their online CPUs; Arm's list them all. */
        for (size_t i = 0; i < pmu->cpus.count; i++) {
            int cpu = pmu->shared ? pmu->readers[i] : pmu->cpus.at[i];
            if (cpu >= 0 && (sim->cpus.at[cpu].online || pmu->core == CORE_NEOVERSE))
                cpuset_add(&set, cpu);
        }
        show_cpus(out, line->path, &set);
    }
}

char *sim_machine_text(const struct sim *sim)
{
    char *text;
    size_t size;
    FILE *out = alloc_check(open_memstream(&text, &size));

    fputs("# Modelled.\n", out);
    show_topology(out, sim);
    array_each (line, &sim->lines) {
        if (text_starts(line->path, DEVICES))
            show_pmu_line(out, sim, line);
        else if (!text_starts(line->path, "/sys/devices/system/") || strstr(line->path, "/smt/"))
            fprintf(out, "%s: %s\n", line->path, line->value);
    }
    fclose(out);
    return text;
}

int sim_cpus(const struct sim *sim)
{
    return (int)sim->cpus.count;
}

int sim_socket_of(const struct sim *sim, int cpu)
{
    return sim->cpus.at[cpu].socket;
}

bool sim_is_online(const struct sim *sim, int cpu)
{
    return sim->cpus.at[cpu].online;
}

void sim_set_loaded(struct sim *sim, const char *pattern, bool loaded)
{
    array_each (pmu, &sim->pmus)
        if (fnmatch(pattern, pmu->name, 0) == 0)
            pmu->loaded = loaded;
}

struct event_attr sim_event(const struct sim *sim, const char *name, int cpu, uint64_t code)
{
    const struct sim_pmu *core = name ? NULL : host_core_pmu(sim, cpu);

    array_each (pmu, &sim->pmus)
        if (name ? strcmp(pmu->name, name) == 0 : pmu == core)
            return (struct event_attr){.type = pmu->type, .config = {code}};
    errx(2, "sim: there is no %s PMU", name ?: "core");
}

int sim_general_counters(const struct sim *sim, int cpu)
{
    const struct sim_pmu *core = host_core_pmu(sim, cpu);

    return core ? core->general : 0;
}
