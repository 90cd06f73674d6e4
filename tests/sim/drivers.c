/* What each PMU accepts, and on which counters: the rules of Linux 6.12's drivers. */
#include "tests/sim/model.h"

#include <errno.h>
#include <fnmatch.h>
#include <string.h>

#define BIT(n) (UINT64_C(1) << (n))
#define INTEL_FIXED(n) BIT(32 + (n))
#define INTEL_METRIC(n) BIT(48 + (n))
#define INTEL_SLOTS 0x400
/* event, umask, edge, inv and cmask; the any-thread bit does not bar a fixed counter. */
#define INTEL_CODE_BITS UINT64_C(0xff84ffff)
#define ARM_CYCLE_COUNTER BIT(31)

static const char *cpuinfo(const struct sim *sim, const char *key)
{
    size_t length = strlen(key);

    array_each (line, &sim->lines)
        if (strcmp(line->path, "/proc/cpuinfo") == 0 && text_starts(line->value, key) &&
            line->value[length + strspn(line->value + length, " \t")] == ':')
            return strchr(line->value, ':') + 1;
    return "";
}

static enum core intel_core(int model)
{
    switch (model) {
    case 60:
    case 63:
        return CORE_HASWELL;
    case 61:
    case 79:
        return CORE_BROADWELL;
    case 85:
    case 94:
        return CORE_SKYLAKE;
    case 106:
    case 140:
        return CORE_ICELAKE;
    default:
        return CORE_GOLDEN_COVE;
    }
}

static enum core amd_core(int family, int model)
{
    if (family == 0x17)
        return model < 0x30 ? CORE_ZEN1 : CORE_ZEN2;
    if (family == 0x19)
        return (model >= 0x10 && model < 0x20) || model >= 0x60 ? CORE_ZEN4 : CORE_ZEN3;
    return CORE_ZEN5;
}

void driver_identify(struct sim *sim)
{
    const char *pvr = strstr(cpuinfo(sim, "revision"), "(pvr ");
    int model = host_number(cpuinfo(sim, "model"));

    if (strstr(cpuinfo(sim, "vendor_id"), "Intel")) {
        sim->core = intel_core(model);
        sim->two_subchannels = model == 173 || model == 174;
    } else if (strstr(cpuinfo(sim, "vendor_id"), "AMD")) {
        sim->core = amd_core(host_number(cpuinfo(sim, "cpu family")), model);
    } else if (pvr) {
        long version = strtol(pvr + strlen("(pvr "), NULL, 16);
        sim->core = version < 0x4e ? CORE_POWER8 : version == 0x4e ? CORE_POWER9 : CORE_POWER10;
    } else {
        sim->core = CORE_NEOVERSE;
    }
    sim->hybrid = host_value(sim, "/sys/bus/event_source/devices/cpu_atom/type");
}

static const struct {
    const char *pattern;
    enum driver driver;
    int general;
} drivers[] = {
    {"software", DRIVER_SOFTWARE, 0}, {"tracepoint", DRIVER_TRACEPOINT, 0},
    {"msr", DRIVER_MSR, 0},           {"cpu", DRIVER_CORE, 0},
    {"cpu_*", DRIVER_CORE, 0},        {"armv[89]_*", DRIVER_CORE, 0},
    {"power", DRIVER_RAPL, 0},        {"powercap", DRIVER_POWERCAP, 0},
    {"hv_24x7", DRIVER_HV_24X7, 0},   {"hv_gpci", DRIVER_HV_GPCI, 0},
    {"cstate_*", DRIVER_FREE, 0},     {"*_free_running*", DRIVER_FREE, 0},
    {"core_imc", DRIVER_FREE, 0},     {"nest_*", DRIVER_FREE, 0},
    {"amd_l3", DRIVER_BOX, 6},        {"amd_df", DRIVER_BOX, 4},
    {"amd_umc*", DRIVER_BOX, 4},      {"uncore_*", DRIVER_BOX, 4},
    {"*", DRIVER_OTHER, 0},
};

static int general_counters(enum core core, bool smt)
{
    if (core <= CORE_SKYLAKE)
        return smt ? 4 : 8;
    if (core <= CORE_GOLDEN_COVE)
        return 8;
    return IS_POWER(core) ? 4 : 6;
}

void driver_describe(const struct sim *sim, struct sim_pmu *pmu)
{
    size_t at = 0;

    while (fnmatch(drivers[at].pattern, pmu->name, 0) != 0)
        at++;
    pmu->driver = drivers[at].driver;
    pmu->general = drivers[at].general;
    if (pmu->driver == DRIVER_CORE) {
        pmu->core = strcmp(pmu->name, "cpu_atom") == 0 ? CORE_GRACEMONT : sim->core;
        pmu->general = general_counters(pmu->core, sim->smt);
    }
}

bool driver_is_software(const struct sim_pmu *pmu)
{
    return pmu->driver <= DRIVER_MSR;
}

/* A range of event selectors, with one unit mask or any, that only some counters can take. */
struct intel_rule {
    enum core core;
    unsigned first, last;
    int umask;
    uint64_t counters;
};

/* From arch/x86/events/intel/core.c. The first that fits decides. */
static const struct intel_rule intel_rules[] = {
    {CORE_HASWELL, 0x48, 0x48, 0x01, 0x4},     {CORE_HASWELL, 0xc0, 0xc0, 0x01, 0x2},
    {CORE_HASWELL, 0xcd, 0xcd, -1, 0x8},       {CORE_HASWELL, 0xa3, 0xa3, 0x08, 0x4},
    {CORE_HASWELL, 0xa3, 0xa3, 0x0c, 0x4},     {CORE_HASWELL, 0xa3, 0xa3, 0x04, 0xf},
    {CORE_HASWELL, 0xd0, 0xd3, -1, 0xf},       {CORE_BROADWELL, 0x48, 0x48, 0x01, 0x4},
    {CORE_BROADWELL, 0xa3, 0xa3, 0x08, 0x4},   {CORE_BROADWELL, 0xd0, 0xd2, -1, 0xf},
    {CORE_BROADWELL, 0xcd, 0xcd, -1, 0xf},     {CORE_SKYLAKE, 0xc0, 0xc0, 0x01, 0x2},
    {CORE_SKYLAKE, 0xd0, 0xd2, -1, 0xf},       {CORE_SKYLAKE, 0xcd, 0xcd, -1, 0xf},
    {CORE_SKYLAKE, 0xc6, 0xc6, -1, 0xf},       {CORE_ICELAKE, 0x03, 0x0a, -1, 0xf},
    {CORE_ICELAKE, 0x1f, 0x28, -1, 0xf},       {CORE_ICELAKE, 0x32, 0x32, -1, 0xf},
    {CORE_ICELAKE, 0x48, 0x56, -1, 0xf},       {CORE_ICELAKE, 0x60, 0x8b, -1, 0xf},
    {CORE_ICELAKE, 0xa3, 0xa3, 0x04, 0xff},    {CORE_ICELAKE, 0xa3, 0xa3, 0x10, 0xff},
    {CORE_ICELAKE, 0xa3, 0xa3, 0x14, 0xff},    {CORE_ICELAKE, 0xa3, 0xa3, -1, 0xf},
    {CORE_ICELAKE, 0xa8, 0xb0, -1, 0xf},       {CORE_ICELAKE, 0xb7, 0xbd, -1, 0xf},
    {CORE_ICELAKE, 0xd0, 0xe6, -1, 0xf},       {CORE_ICELAKE, 0xef, 0xf4, -1, 0xf},
    {CORE_GOLDEN_COVE, 0x2e, 0x2e, -1, 0xff},  {CORE_GOLDEN_COVE, 0x3c, 0x3c, -1, 0xff},
    {CORE_GOLDEN_COVE, 0x01, 0x8f, -1, 0xf},   {CORE_GOLDEN_COVE, 0xa3, 0xa3, 0x01, 0xf},
    {CORE_GOLDEN_COVE, 0xa3, 0xa3, 0x02, 0xf}, {CORE_GOLDEN_COVE, 0xa3, 0xa3, 0x08, 0xf},
    {CORE_GOLDEN_COVE, 0xa4, 0xa4, 0x04, 0x1}, {CORE_GOLDEN_COVE, 0xa4, 0xa4, 0x08, 0x1},
    {CORE_GOLDEN_COVE, 0xcd, 0xcd, 0x02, 0x1}, {CORE_GOLDEN_COVE, 0xce, 0xce, -1, 0x1},
    {CORE_GOLDEN_COVE, 0xd0, 0xdf, -1, 0xf},
};

static bool has_slots(enum core core)
{
    return core == CORE_ICELAKE || core == CORE_GOLDEN_COVE;
}

bool driver_is_metric(const struct event *event)
{
    enum core core = event->pmu->core;

    return has_slots(core) && (event->code & (core == CORE_ICELAKE ? 0xfcff : 0xf8ff)) == 0x8000;
}

static uint64_t intel_counters(const struct event *event, uint64_t general)
{
    enum core core = event->pmu->core;
    uint64_t code = event->code & INTEL_CODE_BITS;
    unsigned selector = code & 0xff;
    int umask = (code >> 8) & 0xff;

    if (driver_is_metric(event))
        return INTEL_METRIC(umask & 7);
    if (code == 0xc0 || (code == 0x1c0 && core == CORE_ICELAKE))
        return general | INTEL_FIXED(0);
    if (code == 0x3c)
        return general | INTEL_FIXED(1);
    if (code == 0x13c && core >= CORE_GOLDEN_COVE)
        return general | INTEL_FIXED(2);
    if (code == 0x300 || (has_slots(core) && (code == 0x100 || code == INTEL_SLOTS)))
        return INTEL_FIXED(umask == 1 ? 0 : umask - 1);
    for (const struct intel_rule *rule = intel_rules; rule < intel_rules + COUNT_OF(intel_rules);
         rule++)
        if (rule->core == core && selector >= rule->first && selector <= rule->last &&
            (rule->umask < 0 || rule->umask == umask))
            return rule->counters & general;
    return general;
}

/* Codes that count the same thing, and whether the driver knows it and swaps them by itself. */
static const struct {
    enum core first, last;
    uint64_t code, other;
    bool swapped;
} power_pairs[] = {
    {CORE_POWER8, CORE_POWER9, 0x600f4, 0x200f4, true},
    {CORE_POWER8, CORE_POWER9, 0x500fa, 0x400fa, true},
    {CORE_POWER8, CORE_POWER9, 0x3e054, 0x400f0, true},
    {CORE_POWER8, CORE_POWER9, 0x20036, 0x40036, true},
    {CORE_POWER8, CORE_POWER9, 0x200f2, 0x300f2, true},
    {CORE_POWER8, CORE_POWER8, 0x4000a, 0x1e054, true},
    {CORE_POWER8, CORE_POWER9, 0x1e, 0x100f0, false},
    {CORE_POWER10, CORE_POWER10, 0x600f4, 0x1e, true},
    {CORE_POWER10, CORE_POWER10, 0x500fa, 0x2, true},
    {CORE_POWER10, CORE_POWER10, 0x600f4, 0x100f0, false},
    {CORE_POWER10, CORE_POWER10, 0x500fa, 0x100fe, false},
};

uint64_t driver_power_meaning(enum core core, uint64_t code)
{
    uint64_t anywhere = code & ~UINT64_C(0x70000);

    if (anywhere == 0x1e || anywhere == 0x2)
        code = anywhere;
    for (size_t i = 0; i < COUNT_OF(power_pairs); i++)
        if (core >= power_pairs[i].first && core <= power_pairs[i].last &&
            code == power_pairs[i].other)
            return power_pairs[i].code;
    return code;
}

static uint64_t power_pmcs(uint64_t code)
{
    unsigned pmc = (code >> 16) & 0xf;

    if (pmc > 4 && code != 0x500fa && code != 0x600f4)
        return 0;
    return pmc ? BIT(pmc - 1) : 0xf;
}

static uint64_t power_counters(enum core core, uint64_t code)
{
    uint64_t counters = power_pmcs(code);

    for (size_t i = 0; i < COUNT_OF(power_pairs); i++)
        if (power_pairs[i].swapped && core >= power_pairs[i].first && core <= power_pairs[i].last &&
            (code == power_pairs[i].code || code == power_pairs[i].other))
            counters |= power_pmcs(power_pairs[i].code) | power_pmcs(power_pairs[i].other);
    return counters;
}

/* By PERF_COUNT_HW_*; 0 where the driver maps nothing. */
static const struct {
    enum core last;
    uint64_t codes[PERF_COUNT_HW_MAX];
} generic_codes[] = {
    {CORE_GRACEMONT, {0x3c, 0xc0, 0x4f2e, 0x412e, 0xc4, 0xc5, 0x13c, 0, 0, 0x300}},
    {CORE_ZEN3, {0x76, 0xc0, 0xff60, 0x964, 0xc2, 0xc3, 0, 0xa9}},
    {CORE_ZEN5, {0x76, 0xc0, 0xff60, 0x964, 0xc2, 0xc3, 0, 0xa9, 0, 0x100000120}},
    {CORE_POWER8, {0x1e, 0x2, 0x100ee, 0x3e054, 0x10068, 0x400f6, 0, 0x100f8, 0x4000a}},
    {CORE_POWER9, {0x1e, 0x2, 0x100fc, 0x2c04e, 0x4d05e, 0x400f6, 0, 0x100f8, 0x1e054}},
    {CORE_POWER10, {0x600f4, 0x500fa, 0x100fc, 0x3e054, 0x4d05e, 0x3e098}},
    {CORE_NEOVERSE, {0x11, 0x08, 0x04, 0x03, 0x21, 0x10, 0x1d, 0x23, 0x24}},
};

static int map_generic(struct event *event)
{
    uint32_t id = (uint32_t)event->attr.config[0];
    size_t at = 0;

    while (generic_codes[at].last < event->pmu->core)
        at++;
    if (event->attr.type == PERF_TYPE_HW_CACHE)
        event->code = (uint64_t)(id + 1) << 40 | SIM_ANY_COUNTER;
    else if (id < PERF_COUNT_HW_MAX)
        event->code = generic_codes[at].codes[id];
    else
        return -EINVAL;
    if (event->code)
        return 0;
    return IS_POWER(event->pmu->core) ? -EOPNOTSUPP : -ENOENT;
}

static int init_core(struct event *event, uint64_t general)
{
    enum core core = event->pmu->core;
    bool generic = event->attr.type == PERF_TYPE_HARDWARE || event->attr.type == PERF_TYPE_HW_CACHE;
    int error = generic ? map_generic(event) : 0;

    if (error)
        return error;
    if (IS_INTEL(core)) {
        event->need.first = intel_counters(event, general);
    } else if (IS_ZEN(core) && (event->code & UINT64_C(0xf000000ff)) == 0x03) {
        event->need = (struct need){0x15, 0x2a};
    } else if (IS_POWER(core)) {
        event->need.first = power_counters(core, event->code);
    } else if (core == CORE_NEOVERSE) {
        if (event->attr.exclude & EXCLUDE_IDLE)
            return -EOPNOTSUPP;
        if ((event->code & 0xffff) == 0x11)
            event->need.first |= ARM_CYCLE_COUNTER;
    }
    return event->need.first ? 0 : -EINVAL;
}

static struct sim_pmu *find_pmu(const struct sim *sim, const struct event_attr *attr, int cpu)
{
    uint32_t type = attr->type;

    if (type == PERF_TYPE_HARDWARE || type == PERF_TYPE_HW_CACHE) {
        type = (uint32_t)(attr->config[0] >> 32);
        if (!type)
            return host_core_pmu(sim, cpu);
    }
    if (type == PERF_TYPE_RAW && !sim->hybrid)
        return host_core_pmu(sim, cpu);
    array_each (pmu, &sim->pmus)
        if (pmu->type == type && pmu->loaded)
            return pmu;
    return NULL;
}

int driver_init(const struct sim *sim, struct event *event, int cpu, bool in_cgroup)
{
    struct sim_pmu *pmu = find_pmu(sim, &event->attr, cpu);

    if (!pmu || pmu->driver == DRIVER_OTHER)
        return -ENOENT;
    event->pmu = pmu;
    event->code = event->attr.config[0];
    event->need.first = BIT(pmu->general) - 1;
    if (host_place(sim, pmu, cpu) < 0)
        return pmu->shared ? -ENODEV : -ENOENT;
    if (pmu->driver == DRIVER_CORE)
        return init_core(event, event->need.first);
    if (pmu->driver == DRIVER_SOFTWARE)
        return event->code < PERF_COUNT_SW_MAX ? 0 : -ENOENT;
    if (pmu->driver == DRIVER_TRACEPOINT)
        return 0;
    if (event->attr.exclude || (in_cgroup && pmu->driver != DRIVER_MSR))
        return -EINVAL;
    if (pmu->driver == DRIVER_RAPL && (event->code < 1 || event->code > 5))
        return -EINVAL;
    if (pmu->driver == DRIVER_HV_24X7 && ((event->code & 0xf) < 1 || (event->code & 0xf) > 6))
        return -EINVAL;
    return 0;
}

static bool is_power9_l2(const struct event *event)
{
    unsigned unit = (event->code >> 12) & 0xf;

    return event->pmu->core == CORE_POWER9 && unit >= 6 && unit <= 9;
}

/* On POWER9 the L2 and L3 events of a group share a selection that only PMC4's event makes. */
static bool lacks_l2_selection(const struct group *group, const struct event *event)
{
    if (!is_power9_l2(event) || ((event->code >> 16) & 0xf) == 4)
        return false;
    array_each (member, &group->events)
        if (is_power9_l2(*member) && (((*member)->code >> 16) & 0xf) == 4)
            return false;
    return true;
}

int driver_validate(const struct group *group, const struct event *event)
{
    struct assignment assignment = {0};

    if (driver_is_software(event->pmu))
        return 0;
    if (group->events.count && !driver_is_software(group->pmu) && group->pmu != event->pmu)
        return -EINVAL;
    if (driver_is_metric(event) &&
        (!group->events.count || group->events.at[0]->pmu != event->pmu ||
         group->events.at[0]->code != INTEL_SLOTS || event->code > 0xffff ||
         event->attr.config[1] || event->attr.config[2]))
        return -EINVAL;
    if (lacks_l2_selection(group, event))
        return -EINVAL;
    /* The leader is still disabled, and Arm's driver leaves disabled events out of this check. */
    for (size_t i = event->pmu->core == CORE_NEOVERSE; i < group->events.count; i++)
        assignment_add(&assignment, group->events.at[i]->need);
    return assignment_add(&assignment, event->need) ? 0 : -EINVAL;
}
