#include "event/generic.h"

#include "event/boxes.h"
#include "event/filter.h"
#include "event/terms.h"

#include <ctype.h>
#include <errno.h>
#include <linux/perf_event.h>
#include <stdio.h>
#include <string.h>
#include <strings.h>

struct generic {
    const char *name; /* as in sysfs, where the driver lists it */
    const char *alias;
    const char *constant; /* libpfm also takes the name in perf_event.h */
    const char *arm_name; /* the architected event that Arm's driver maps it to */
    const char *description;
    uint32_t type;
    uint32_t config;
};

#define HARDWARE(id, ...)                                                                          \
    {                                                                                              \
        .type = PERF_TYPE_HARDWARE, .config = PERF_COUNT_HW_##id,                                  \
        .constant = "PERF_COUNT_HW_" #id, __VA_ARGS__                                              \
    }
#define SOFTWARE(id, ...)                                                                          \
    {                                                                                              \
        .type = PERF_TYPE_SOFTWARE, .config = PERF_COUNT_SW_##id,                                  \
        .constant = "PERF_COUNT_SW_" #id, __VA_ARGS__                                              \
    }

static const struct generic generics[] = {
    HARDWARE(CPU_CYCLES, .name = "cpu-cycles", .alias = "cycles", .arm_name = "cpu_cycles",
             .description = "Core clock cycles while not halted"),
    HARDWARE(INSTRUCTIONS, .name = "instructions", .arm_name = "inst_retired",
             .description = "Instructions retired"),
    HARDWARE(CACHE_REFERENCES, .name = "cache-references", .arm_name = "l1d_cache",
             .description = "Cache accesses: last level on Intel, L2 on Zen, L1D on POWER and Arm"),
    HARDWARE(CACHE_MISSES, .name = "cache-misses", .arm_name = "l1d_cache_refill",
             .description = "Cache misses: last level on Intel, L2 on Zen, L1D on POWER and Arm"),
    HARDWARE(BRANCH_INSTRUCTIONS, .name = "branch-instructions", .alias = "branches",
             .description = "Branch instructions retired"),
    HARDWARE(BRANCH_MISSES, .name = "branch-misses", .arm_name = "br_mis_pred",
             .description = "Mispredicted branches"),
    HARDWARE(BUS_CYCLES, .name = "bus-cycles", .arm_name = "bus_cycles",
             .description = "Bus clock cycles"),
    HARDWARE(STALLED_CYCLES_FRONTEND, .name = "stalled-cycles-frontend",
             .alias = "idle-cycles-frontend", .arm_name = "stall_frontend",
             .description = "Cycles in which the front end delivered nothing"),
    HARDWARE(STALLED_CYCLES_BACKEND, .name = "stalled-cycles-backend",
             .alias = "idle-cycles-backend", .arm_name = "stall_backend",
             .description = "Cycles in which the back end accepted nothing"),
    HARDWARE(REF_CPU_CYCLES, .name = "ref-cycles",
             .description =
                 "Cycles while not halted, at a rate that frequency scaling leaves alone"),
    SOFTWARE(CPU_CLOCK, .name = "cpu-clock", .description = "Nanoseconds of the CPU's clock"),
    SOFTWARE(TASK_CLOCK, .name = "task-clock", .description = "Nanoseconds of the tasks' clock"),
    SOFTWARE(PAGE_FAULTS, .name = "page-faults", .alias = "faults", .description = "Page faults"),
    SOFTWARE(CONTEXT_SWITCHES, .name = "context-switches", .alias = "cs",
             .description = "Context switches"),
    SOFTWARE(CPU_MIGRATIONS, .name = "cpu-migrations", .alias = "migrations",
             .description = "Tasks that moved to this CPU"),
    SOFTWARE(PAGE_FAULTS_MIN, .name = "minor-faults",
             .description = "Page faults that needed no I/O"),
    SOFTWARE(PAGE_FAULTS_MAJ, .name = "major-faults", .description = "Page faults that needed I/O"),
    SOFTWARE(ALIGNMENT_FAULTS, .name = "alignment-faults",
             .description = "Unaligned accesses that the kernel fixed up"),
    SOFTWARE(EMULATION_FAULTS, .name = "emulation-faults",
             .description = "Instructions that the kernel emulated"),
    /* By number, because headers before Linux 5.13 lack it. */
    {.type = PERF_TYPE_SOFTWARE,
     .config = 11,
     .constant = "PERF_COUNT_SW_CGROUP_SWITCHES",
     .name = "cgroup-switches",
     .description = "Context switches to a task of another cgroup"},
};

enum {
    READS = 1 << PERF_COUNT_HW_CACHE_OP_READ,
    WRITES = 1 << PERF_COUNT_HW_CACHE_OP_WRITE,
    PREFETCHES = 1 << PERF_COUNT_HW_CACHE_OP_PREFETCH,
    CACHE_NAME_MAX = 32,
};

/* Indexed by the kernel's numbers, as are the operations. */
static const struct {
    const char *name;
    const char *constant;
    const char *description;
    unsigned operations;
} caches[] = {
    {"L1-dcache", "L1D", "Level 1 data cache", READS | WRITES | PREFETCHES},
    {"L1-icache", "L1I", "Level 1 instruction cache", READS | PREFETCHES},
    {"LLC", "LL", "Last-level cache", READS | WRITES | PREFETCHES},
    {"dTLB", "DTLB", "Data TLB", READS | WRITES | PREFETCHES},
    {"iTLB", "ITLB", "Instruction TLB", READS},
    {"branch", "BPU", "Branch predictor", READS},
    {"node", "NODE", "Local memory", READS | WRITES | PREFETCHES},
};

static const struct {
    const char *results[2]; /* accesses, misses */
    const char *mask;
} operations[] = {
    {{"loads", "load-misses"}, "READ"},
    {{"stores", "store-misses"}, "WRITE"},
    {{"prefetches", "prefetch-misses"}, "PREFETCH"},
};

struct cache_event {
    size_t cache;
    size_t operation;
    size_t miss;
};

enum {
    CACHE_EVENTS = COUNT_OF(caches) * COUNT_OF(operations) * 2
};

/* Gives the cache event of a number below CACHE_EVENTS. False if that combination is none. */
static bool cache_event_at(size_t number, struct cache_event *event)
{
    *event = (struct cache_event){number / 2 / COUNT_OF(operations),
                                  number / 2 % COUNT_OF(operations), number % 2};
    return caches[event->cache].operations & 1U << event->operation;
}

static const char *cache_name(const struct cache_event *event, char name[CACHE_NAME_MAX])
{
    snprintf(name, CACHE_NAME_MAX, "%s-%s", caches[event->cache].name,
             operations[event->operation].results[event->miss]);
    return name;
}

static char *cache_description(const struct cache_event *event)
{
    return text_format("%s %s, if the driver maps them", caches[event->cache].description,
                       operations[event->operation].results[event->miss]);
}

static const struct generic *find(const char *text, size_t length)
{
    for (const struct generic *g = generics; g < generics + COUNT_OF(generics); g++)
        if (query_word_is(text, length, g->name) || query_word_is(text, length, g->constant) ||
            (g->alias && query_word_is(text, length, g->alias)))
            return g;
    return NULL;
}

static const struct pmu_event *listed(const struct pmu *pmu, const struct generic *generic)
{
    const struct pmu_event *event = pmu_event(pmu, generic->name);

    return event || !generic->arm_name ? event : pmu_event(pmu, generic->arm_name);
}

static bool listed_code(const struct query *query, const struct pmu *pmu,
                        const struct generic *generic, uint64_t *code)
{
    const struct pmu_event *event = listed(pmu, generic);
    struct resolution scratch = {0};
    struct query aside = {.machine = query->machine, .resolution = &scratch};
    struct fields fields = {0};
    bool known = event && terms_set_list(&aside, pmu, event->terms, &fields) == 0;

    free(scratch.why);
    *code = known ? fields.config[0] : 0;
    return known;
}

static int add_hardware(struct query *query, const struct generic *generic)
{
    size_t cores = machine_core_pmu_count(query->machine);

    array_each (pmu, &query->machine->pmus) {
        if (pmu->class != PMU_CORE)
            continue;
        /* Where there are several core PMUs, the upper half of config names one. */
        uint64_t config[4] = {generic->config | (cores > 1 ? (uint64_t)pmu->type << 32 : 0)};
        struct encoding *encoding = query_add(query, pmu, config, 0);

        encoding->attr.type = generic->type;
        encoding->has_code = listed_code(query, pmu, generic, &encoding->code);
        /* Arm's driver refuses that form in Linux 6.1, and its own code does as well. */
        if (cores > 1 && encoding->has_code && machine_trait(query->machine, "implementer")) {
            encoding->attr.type = pmu->type;
            encoding->attr.config[0] = encoding->code;
        }
    }
    return cores ? 0 : query_no_core(query);
}

static int add(struct query *query, const struct generic *generic, const char *modifiers)
{
    const struct pmu *software = machine_pmu(query->machine, "software");
    struct filter filter;
    int error = filter_parse(query, modifiers, &filter);

    if (error)
        return error;
    if (generic->type != PERF_TYPE_SOFTWARE)
        error = add_hardware(query, generic);
    else if (software)
        query_add(query, software, (uint64_t[4]){generic->config}, 0);
    else
        error = query_fail(query, -ENODEV,
                           "the kernel shows no software PMU; it needs CONFIG_PERF_EVENTS, and "
                           "sysfs must be mounted");
    query->resolution->description = text_copy(generic->description);
    return error ? error : filter_apply(query, &filter, FILTER_STOCK);
}

static int add_cache(struct query *query, const struct cache_event *event, const char *modifiers)
{
    char name[CACHE_NAME_MAX];
    char *description = cache_description(event);
    struct generic generic = {
        .name = cache_name(event, name),
        .description = description,
        .type = PERF_TYPE_HW_CACHE,
        .config = (uint32_t)(event->cache | event->operation << 8 | event->miss << 16),
    };
    int error = add(query, &generic, modifiers);

    free(description);
    return error;
}

/* libpfm's form, in which masks give the operation and the result, by default read misses. */
static int add_cache_by_masks(struct query *query, size_t cache, const char *masks)
{
    struct cache_event event = {.cache = cache, .miss = 1};
    struct strings words = {0};
    char *modifiers = text_copy("");
    unsigned chosen = 0;
    int error;

    strings_split(&words, masks, ":.");
    array_each (word, &words) {
        size_t at = 0;

        while (at < COUNT_OF(operations) && strcasecmp(*word, operations[at].mask) != 0)
            at++;
        if (at < COUNT_OF(operations)) {
            chosen |= 1U << at;
            event.operation = at;
        } else if (strcasecmp(*word, "ACCESS") == 0) {
            event.miss = 0;
        } else if (strcasecmp(*word, "MISS") != 0) {
            text_append(&modifiers, ":%s", *word);
        }
    }
    if ((chosen & (chosen - 1)) || (chosen & ~caches[cache].operations) ||
        (!event.miss && strings_have(&words, "MISS")))
        error = query_fail(query, -EINVAL,
                           "a cache event takes one operation that the cache has (READ, WRITE or "
                           "PREFETCH) and one result (ACCESS or MISS)");
    else
        error = add_cache(query, &event, modifiers);
    strings_clear(&words);
    free(modifiers);
    return error;
}

int generic_resolve(struct query *query, const char *text)
{
    size_t length = strcspn(text, ":.");
    const struct generic *generic = find(text, length);
    const char *constant = query_after(text, "PERF_COUNT_HW_CACHE_");
    struct cache_event event;

    if (generic)
        return add(query, generic, text + length);
    for (size_t i = 0; constant && i < COUNT_OF(caches); i++)
        if (query_word_is(constant, strcspn(constant, ":."), caches[i].constant))
            return add_cache_by_masks(query, i, text + length);
    for (size_t i = 0; memchr(text, '-', length) && i < CACHE_EVENTS; i++) {
        const char *rest =
            cache_event_at(i, &event) ? query_after(text, caches[event.cache].name) : NULL;

        if (rest && *rest++ == '-' &&
            query_word_is(rest, strcspn(rest, ":."),
                          operations[event.operation].results[event.miss]))
            return add_cache(query, &event, text + length);
    }
    return QUERY_PASS;
}

static int add_raw(struct query *query, uint64_t code, const char *modifiers)
{
    const struct pmu *core = machine_core_pmu(query->machine);
    struct filter filter;
    int error = filter_parse(query, modifiers, &filter);

    if (error)
        return error;
    if (!core)
        return boxes_explain(query, "cpu");
    query_add(query, core, (uint64_t[4]){code}, 0);
    return filter_apply(query, &filter, FILTER_STOCK);
}

int generic_resolve_raw(struct query *query, const char *text)
{
    uint64_t code;

    if (query_after(text, "RAW:")) {
        const char *given = query_parameter(query, "rawcode");

        if (!given || !text_to_u64(given, &code))
            return query_fail(query, -EINVAL, "a RAW: event needs its code, as in rawcode=0x1e");
        return add_raw(query, code, "");
    }
    if (tolower((unsigned char)*text) != 'r' || !isxdigit((unsigned char)text[1]))
        return QUERY_PASS;
    char *end;
    errno = 0;
    code = strtoull(text + 1, &end, 16);
    if (*end && *end != ':' && *end != '.')
        return QUERY_PASS;
    if (errno)
        return query_fail(query, -EINVAL, "a raw code has at most 64 bits");
    return add_raw(query, code, end);
}

const char *generic_software(const char *name, uint64_t *config)
{
    char *dashed = text_copy(name);

    for (char *at = dashed; (at = strchr(at, '_'));)
        *at = '-';
    const struct generic *generic = find(dashed, strlen(dashed));
    free(dashed);
    if (!generic || generic->type != PERF_TYPE_SOFTWARE)
        return NULL;
    *config = generic->config;
    return generic->description;
}

const char *generic_sysfs_name(const char *name)
{
    const struct generic *generic = find(name, strlen(name));

    return generic && generic->type == PERF_TYPE_HARDWARE ? generic->name : NULL;
}

void generic_dynamic_names(struct strings *spellings)
{
    for (const struct generic *g = generics; g < generics + COUNT_OF(generics); g++)
        if (g->type == PERF_TYPE_SOFTWARE && g->config <= PERF_COUNT_SW_EMULATION_FAULTS)
            array_add(spellings, text_format("software.%s", g->name));
}

void generic_suggest(struct nearest *nearest)
{
    struct cache_event event;
    char name[CACHE_NAME_MAX];

    for (const struct generic *g = generics; g < generics + COUNT_OF(generics); g++) {
        nearest_offer(nearest, g->name);
        if (g->alias)
            nearest_offer(nearest, g->alias);
        if (query_after(nearest->wrong, "PERF_COUNT"))
            nearest_offer(nearest, g->constant);
    }
    for (size_t i = 0; i < CACHE_EVENTS; i++)
        if (cache_event_at(i, &event))
            nearest_offer(nearest, cache_name(&event, name));
    /* perf takes CACHE-misses for the misses of loads. */
    for (size_t i = 0; i < COUNT_OF(caches); i++) {
        char brief[CACHE_NAME_MAX];

        event = (struct cache_event){.cache = i, .miss = 1};
        snprintf(brief, sizeof(brief), "%s-misses", caches[i].name);
        if (!find(brief, strlen(brief)))
            nearest_offer_as(nearest, brief, cache_name(&event, name));
    }
}

void generic_suggest_software(struct nearest *nearest, const char *prefix, const char *suffix)
{
    for (const struct generic *g = generics; g < generics + COUNT_OF(generics); g++) {
        char *spelling = text_format("%s%s%s", prefix, g->name, suffix);

        if (g->type == PERF_TYPE_SOFTWARE)
            nearest_offer_as(nearest, g->name, spelling);
        free(spelling);
    }
}

/* The x86 and POWER drivers list, beside cpu-cycles, every hardware event that they map. */
static const char *why_not(const struct machine *machine, const struct generic *generic)
{
    if (generic->type == PERF_TYPE_SOFTWARE)
        return NULL;
    if (!machine_core_pmu_count(machine))
        return machine_why_no_pmu(machine);
    array_each (pmu, &machine->pmus)
        if (pmu->class == PMU_CORE && (!pmu_event(pmu, "cpu-cycles") || listed(pmu, generic)))
            return NULL;
    return "this CPU's driver has no event for it";
}

void generic_walk(const struct machine *machine, const struct catalog_visitor *visitor)
{
    struct catalog_source source = {"perf", "the kernel's generic events", NULL};
    struct cache_event cache;
    char name[CACHE_NAME_MAX];

    visitor->source(visitor->context, &source);
    for (const struct generic *g = generics; g < generics + COUNT_OF(generics); g++) {
        struct catalog_event event = {
            .spelling = g->name,
            .description = g->description,
            .why_not = why_not(machine, g),
            .pmu = g->type == PERF_TYPE_SOFTWARE ? "software" : NULL,
        };

        visitor->event(visitor->context, &event);
        event.spelling = g->alias;
        if (g->alias)
            visitor->event(visitor->context, &event);
    }
    for (size_t i = 0; i < CACHE_EVENTS; i++) {
        if (!cache_event_at(i, &cache))
            continue;
        char *description = cache_description(&cache);
        struct catalog_event event = {
            .spelling = cache_name(&cache, name),
            .description = description,
            .why_not = machine_core_pmu_count(machine) ? NULL : machine_why_no_pmu(machine),
        };

        visitor->event(visitor->context, &event);
        free(description);
    }
}
