/*
 * What truly happens on the simulated machine, and what each event code sees of it. The meanings
 * of the codes are those of the vendors' tables in Linux's tools/perf/pmu-events.
 */
#include "base/map.h"
#include "machine/machine.h"
#include "tests/sim/model.h"

#include <err.h>
#include <math.h>
#include <string.h>

#define TWO_TO_THE(n) ((double)(UINT64_C(1) << (n)))
#define LINE_BYTES 64
/* The energy register counts 2^-14 J in 32 bits; the driver's timer is sized for 200 W. */
#define RAPL_SHIFT 18
#define RAPL_TIMER_NS (655360 * MILLISECOND_NS)
/* What a hypervisor's counter held when the partition started. */
#define HV_START UINT64_C(1000000000000000)

/* Per second, at load 1, on a CPU or socket whose factor is 1. */
static const double rates[] = {
    [SIM_CLOCK] = 1e9,          [SIM_CONTEXT_SWITCHES] = 2e4, [SIM_CYCLES] = 3e9,
    [SIM_REF_CYCLES] = 2.1e9,   [SIM_INSTRUCTIONS] = 4.5e9,   [SIM_BRANCH_MISSES] = 9e6,
    [SIM_LLC_MISSES] = 5e6,     [SIM_READ_BYTES] = 20e9,      [SIM_WRITE_BYTES] = 7e9,
    [SIM_PACKAGE_JOULES] = 250, [SIM_DRAM_JOULES] = 40,
};

/* In the order of Intel's PERF_METRICS register: level 1, then one child of each. */
static const double slot_shares[] = {0.30, 0.08, 0.22, 0.40, 0.05, 0.06, 0.13, 0.27};
/* On AMD, this much of what would be backend bound goes to the sibling thread. */
#define SMT_SHARE 0.10

/* Floating-point instructions, by bit of the unit mask of Intel's FP_ARITH_INST_RETIRED. */
static const struct {
    double per_second;
    int operations;
} fp_kinds[] = {
    {9e7, 1}, {7e7, 1}, {5e7, 2}, {4e7, 4}, {3e7, 4}, {2e7, 8}, {1.3e7, 8}, {1.1e7, 16},
};

static double fp_instructions(const struct sim *sim, unsigned umask, int only_operations)
{
    double sum = 0;

    for (unsigned bit = 0; bit < (sim->hybrid || sim->core == CORE_BROADWELL ? 6 : 8); bit++)
        if (umask >> bit & 1 && (!only_operations || fp_kinds[bit].operations == only_operations))
            sum += fp_kinds[bit].per_second;
    return sum;
}

static double flops(const struct sim *sim)
{
    double sum = 0;

    /* POWER has no instruction of 16 operations. */
    for (int operations = 1; operations <= (IS_POWER(sim->core) ? 8 : 16); operations *= 2)
        sum += operations * fp_instructions(sim, 0xff, operations);
    return sum;
}

static double slots(enum core core)
{
    static const int widths[CORE_NEOVERSE + 1] = {
        [CORE_HASWELL] = 4,     [CORE_BROADWELL] = 4, [CORE_SKYLAKE] = 4, [CORE_ICELAKE] = 5,
        [CORE_GOLDEN_COVE] = 6, [CORE_GRACEMONT] = 5, [CORE_ZEN4] = 6,    [CORE_ZEN5] = 8,
    };

    return widths[core] * rates[SIM_CYCLES];
}

static double quantity_rate(const struct sim *sim, enum sim_quantity quantity, enum core core)
{
    if (quantity == SIM_FLOPS)
        return flops(sim);
    if (quantity == SIM_SLOTS)
        return slots(core);
    if (quantity < SIM_RETIRING || quantity > SIM_BACKEND_BOUND)
        return rates[quantity];
    double lent = IS_ZEN(core) && quantity == SIM_BACKEND_BOUND ? SMT_SHARE : 0;
    return slots(core) * (slot_shares[quantity - SIM_RETIRING] - lent);
}

/* CPUs and sockets differ, so that a value served for the wrong one shows. */
static double cpu_factor(int cpu)
{
    return 1 + (cpu % 7) / 8.0;
}

static double socket_factor(const struct sim *sim, int cpu)
{
    return 1 + sim->cpus.at[cpu].socket / 4.0;
}

/* An event counts this much of a quantity. */
static const struct meaning {
    enum core first, last;
    uint64_t code;
    enum sim_quantity quantity;
    double share;
} meanings[] = {
    {CORE_HASWELL, CORE_GRACEMONT, 0x3c, SIM_CYCLES, 1},
    {CORE_HASWELL, CORE_GRACEMONT, 0xc0, SIM_INSTRUCTIONS, 1},
    {CORE_HASWELL, CORE_GRACEMONT, 0x300, SIM_REF_CYCLES, 1},
    {CORE_HASWELL, CORE_GRACEMONT, 0xc5, SIM_BRANCH_MISSES, 1},
    {CORE_HASWELL, CORE_GRACEMONT, 0x412e, SIM_LLC_MISSES, 1},
    {CORE_GOLDEN_COVE, CORE_GRACEMONT, 0x13c, SIM_REF_CYCLES, 1},
    /* Before Ice Lake: uops issued are those retired and 3/4 of bad speculation. */
    {CORE_HASWELL, CORE_SKYLAKE, 0x20003c, SIM_CYCLES, 2},
    {CORE_HASWELL, CORE_SKYLAKE, 0x2c2, SIM_RETIRING, 1},
    {CORE_HASWELL, CORE_SKYLAKE, 0x19c, SIM_FRONTEND_BOUND, 1},
    {CORE_HASWELL, CORE_SKYLAKE, 0x10e, SIM_SLOTS, 0.30 + 0.06},
    {CORE_HASWELL, CORE_BROADWELL, 0x100030d, SIM_SLOTS, 0.02 / 4},
    {CORE_HASWELL, CORE_BROADWELL, 0x120030d, SIM_SLOTS, 0.02 / 2},
    {CORE_SKYLAKE, CORE_SKYLAKE, 0x100010d, SIM_SLOTS, 0.02 / 4},
    {CORE_SKYLAKE, CORE_SKYLAKE, 0x120010d, SIM_SLOTS, 0.02 / 2},
    {CORE_ICELAKE, CORE_GOLDEN_COVE, 0x400, SIM_SLOTS, 1},
    {CORE_GRACEMONT, CORE_GRACEMONT, 0xc2, SIM_RETIRING, 1},
    /* Of the machine clears, this one counts only the fast ones. */
    {CORE_GRACEMONT, CORE_GRACEMONT, 0x73, SIM_BAD_SPECULATION, 0.8},
    {CORE_GRACEMONT, CORE_GRACEMONT, 0x71, SIM_FRONTEND_BOUND, 1},
    {CORE_GRACEMONT, CORE_GRACEMONT, 0x74, SIM_BACKEND_BOUND, 1},
    {CORE_ZEN1, CORE_ZEN5, 0x76, SIM_CYCLES, 1},
    {CORE_ZEN1, CORE_ZEN5, 0xc0, SIM_INSTRUCTIONS, 1},
    {CORE_ZEN1, CORE_ZEN5, 0xc3, SIM_BRANCH_MISSES, 1},
    {CORE_ZEN1, CORE_ZEN1, 0xff03, SIM_FLOPS, 1},
    {CORE_ZEN2, CORE_ZEN3, 0xf03, SIM_FLOPS, 1},
    {CORE_ZEN4, CORE_ZEN4, 0x1f03, SIM_FLOPS, 1},
    {CORE_ZEN5, CORE_ZEN5, 0xf03, SIM_FLOPS, 1},
    {CORE_ZEN4, CORE_ZEN5, 0x100000120, SIM_REF_CYCLES, 1},
    {CORE_ZEN4, CORE_ZEN5, 0xc1, SIM_RETIRING, 1},
    {CORE_ZEN4, CORE_ZEN5, 0x1000001a0, SIM_FRONTEND_BOUND, 1},
    {CORE_ZEN4, CORE_ZEN5, 0x100001ea0, SIM_BACKEND_BOUND, 1},
    {CORE_ZEN4, CORE_ZEN5, 0x1000060a0, SIM_SLOTS, SMT_SHARE},
    {CORE_ZEN4, CORE_ZEN5, 0x7aa, SIM_SLOTS, 0.30 + 0.08},
    {CORE_POWER8, CORE_POWER10, 0x600f4, SIM_CYCLES, 1},
    {CORE_POWER8, CORE_POWER10, 0x500fa, SIM_INSTRUCTIONS, 1},
    {CORE_POWER8, CORE_POWER10, 0x400f6, SIM_BRANCH_MISSES, 1},
    {CORE_POWER8, CORE_POWER10, 0x300fe, SIM_LLC_MISSES, 1},
    /* These go on while the run latch is off, in the idle loop. */
    {CORE_POWER8, CORE_POWER9, 0x1e, SIM_CYCLES, 1.125},
    {CORE_POWER8, CORE_POWER9, 0x2, SIM_INSTRUCTIONS, 1.0625},
    {CORE_NEOVERSE, CORE_NEOVERSE, 0x11, SIM_CYCLES, 1},
    {CORE_NEOVERSE, CORE_NEOVERSE, 0x08, SIM_INSTRUCTIONS, 1},
    {CORE_NEOVERSE, CORE_NEOVERSE, 0x22, SIM_BRANCH_MISSES, 1},
    {CORE_NEOVERSE, CORE_NEOVERSE, 0x37, SIM_LLC_MISSES, 1},
    {CORE_NEOVERSE, CORE_NEOVERSE, 0x4004, SIM_REF_CYCLES, 1},
    {CORE_NEOVERSE, CORE_NEOVERSE, 0x80c0, SIM_FLOPS, 0.75},
    {CORE_NEOVERSE, CORE_NEOVERSE, 0x80c1, SIM_FLOPS, 0.25},
};

static double arbitrary_rate(uint64_t code, uint64_t more)
{
    uint64_t key[] = {code, more};

    return 1e7 * (1 + map_hash(key, sizeof(key)) % 97);
}

static double core_rate(const struct sim *sim, const struct event *event)
{
    static const uint64_t power_fp_codes[] = {0x45050, 0x4d052, 0x45052, 0x4d054};
    enum core core = event->pmu->core;
    uint64_t code = IS_POWER(core) ? driver_power_meaning(core, event->code) : event->code;

    for (const struct meaning *row = meanings; row < meanings + COUNT_OF(meanings); row++)
        if (row->code == code && core >= row->first && core <= row->last)
            return row->share * quantity_rate(sim, row->quantity, core);
    if (driver_is_metric(event))
        return slots(core) * slot_shares[code >> 8 & 7];
    if (core >= CORE_BROADWELL && core <= CORE_GOLDEN_COVE && (code & ~UINT64_C(0xff00)) == 0xc7)
        return fp_instructions(sim, code >> 8 & 0xff, 0);
    for (size_t i = 0; i < COUNT_OF(power_fp_codes); i++)
        if ((core == CORE_POWER9 || core == CORE_POWER10) && code == power_fp_codes[i])
            return fp_instructions(sim, 0xff, 1 << i);
    return arbitrary_rate(code, event->attr.config[1]);
}

/* Of all activity, 60% is the host's user code, 25% its kernel, and 15% its guests' user code. */
static double filter_share(uint32_t exclude)
{
    double host = (exclude & EXCLUDE_USER ? 0 : 0.60) + (exclude & EXCLUDE_KERNEL ? 0 : 0.25);

    return (exclude & EXCLUDE_HOST ? 0 : host) +
           (exclude & (EXCLUDE_GUEST | EXCLUDE_USER) ? 0 : 0.15);
}

/* How many boxes of this one's kind serve the CPU's socket. */
static int boxes(const struct sim *sim, const struct sim_pmu *box, int cpu)
{
    size_t length = strcspn(box->name, "0123456789");
    int count = 0;

    array_each (pmu, &sim->pmus)
        count += strncmp(pmu->name, box->name, length) == 0 &&
                 strcspn(pmu->name, "0123456789") == length && host_place(sim, pmu, cpu) >= 0;
    return count;
}

/* Which way a memory controller's event counts lines: 'r', 'w', or 0 for another event. */
static char memory_direction(const struct sim *sim, const char *pmu, uint64_t code)
{
    uint64_t reads = 0x304, writes = 0xc04;

    if (text_starts(pmu, "amd_umc"))
        reads = 0x10a, writes = 0x20a;
    else if (text_starts(pmu, "uncore_imc_free_running"))
        reads = 0x20ff, writes = 0x30ff;
    else if (!text_starts(pmu, "uncore_imc") || sim->hybrid)
        return 0;
    else if (sim->core == CORE_ICELAKE)
        reads = 0xf04, writes = 0x3004;
    else if (sim->core == CORE_GOLDEN_COVE)
        reads = 0xcf05, writes = 0xf005;
    if (sim->two_subchannels && (code & 0xff) == 0x06)
        code--;
    return code == reads ? 'r' : code == writes ? 'w' : 0;
}

/* The misses of every CPU that shares this CPU's L3. */
static double l3_misses(const struct sim *sim, const struct sim_pmu *pmu, int cpu)
{
    int place = host_place(sim, pmu, cpu);
    double sum = 0;

    for (int other = 0; other < sim_cpus(sim); other++)
        if (host_place(sim, pmu, other) == place)
            sum += rates[SIM_LLC_MISSES] * cpu_factor(other);
    return sum;
}

static double uncore_rate(const struct sim *sim, const struct event *event, int cpu)
{
    const char *name = event->pmu->name;
    char direction = memory_direction(sim, name, event->code);
    double lines = socket_factor(sim, cpu) / LINE_BYTES;

    if (direction)
        return rates[direction == 'r' ? SIM_READ_BYTES : SIM_WRITE_BYTES] * lines /
               (boxes(sim, event->pmu, cpu) * (sim->two_subchannels ? 2 : 1));
    /* Two controllers have two ports each, which count once for 256 lines. */
    if (text_starts(name, "nest_mcs"))
        return rates[(event->code - 0x118) & 0x10 ? SIM_WRITE_BYTES : SIM_READ_BYTES] * lines / 4 /
               256;
    if (strcmp(name, "amd_l3") == 0 && event->code == (sim->core <= CORE_ZEN2 ? 0x106 : 0x104))
        return l3_misses(sim, event->pmu, cpu);
    if (strcmp(name, "amd_df") == 0 && sim->core <= CORE_ZEN3 &&
        (event->code & ~UINT64_C(0x1000000c0)) == 0x3807)
        return (rates[SIM_READ_BYTES] + rates[SIM_WRITE_BYTES]) * lines / 8;
    return arbitrary_rate(event->code, event->attr.config[1]) * socket_factor(sim, cpu);
}

static const char *zone_file(const struct sim *sim, uint64_t zone, const char *file)
{
    unsigned package = (unsigned)(zone >> 8), part = zone & 0xff;
    const char *value =
        part ? host_value(sim, "/sys/class/powercap/intel-rapl:%u:%u/%s", package, part - 1, file)
             : host_value(sim, "/sys/class/powercap/intel-rapl:%u/%s", package, file);

    return value ?: "";
}

static double watts(const struct sim *sim, const struct event *event, int cpu)
{
    bool zoned = event->pmu->driver == DRIVER_POWERCAP;
    const char *zone = zoned ? zone_file(sim, event->code, "name") : "";
    double factor = zoned ? 1 + (double)(event->code >> 8) / 4 : socket_factor(sim, cpu);

    if (zoned ? text_starts(zone, "package") : event->code == 2)
        return rates[SIM_PACKAGE_JOULES] * factor;
    if (zoned ? strcmp(zone, "dram") == 0 : event->code == 3)
        return rates[SIM_DRAM_JOULES] * factor;
    return 15 * factor;
}

struct rate workload_rate(const struct sim *sim, const struct event *event, int cpu)
{
    static const double msr_rates[] = {2.4e9, 3e9, 2.1e9};
    uint64_t code = event->code;
    double factor = cpu_factor(cpu);

    switch (event->pmu->driver) {
    case DRIVER_SOFTWARE:
        if (code == PERF_COUNT_SW_CPU_CLOCK || code == PERF_COUNT_SW_TASK_CLOCK)
            return (struct rate){rates[SIM_CLOCK], true};
        if (code == PERF_COUNT_SW_CONTEXT_SWITCHES)
            return (struct rate){rates[SIM_CONTEXT_SWITCHES] * factor, false};
        return (struct rate){arbitrary_rate(code, 0) * factor / 1e3, false};
    case DRIVER_MSR:
        if (code < COUNT_OF(msr_rates))
            return (struct rate){msr_rates[code] * (code ? factor : 1), !code};
        return (struct rate){arbitrary_rate(code, 0) * factor, false};
    case DRIVER_TRACEPOINT:
        return (struct rate){arbitrary_rate(code, 0) * factor / 1e3, false};
    case DRIVER_CORE:
        return (struct rate){core_rate(sim, event) * factor * filter_share(event->attr.exclude),
                             false};
    case DRIVER_RAPL:
        return (struct rate){watts(sim, event, cpu) * TWO_TO_THE(32), true};
    case DRIVER_POWERCAP:
        return (struct rate){watts(sim, event, cpu) * 1e6, true};
    default:
        return (struct rate){uncore_rate(sim, event, cpu), false};
    }
}

double workload_at(const struct sim *sim, uint64_t time_ns)
{
    const struct sim_load *load = &sim->load;
    uint64_t elapsed_ns = time_ns - sim->load_ns;
    uint64_t burst_ns = 0;

    if (load->period_ns) {
        uint64_t phase_ns = elapsed_ns % load->period_ns;
        burst_ns = elapsed_ns / load->period_ns * load->burst_ns +
                   (phase_ns < load->burst_ns ? phase_ns : load->burst_ns);
    }
    return sim->load_work_s +
           load->level * ((double)(elapsed_ns - burst_ns) + load->burst * (double)burst_ns) / 1e9;
}

void sim_set_load(struct sim *sim, const struct sim_load *load)
{
    array_each (cpu, &sim->cpus)
        for (struct group *group = cpu->groups; group; group = group->cpu_next)
            schedule_settle(sim, group);
    sim->load_work_s = workload_at(sim, sim->now_ns);
    sim->load_ns = sim->now_ns;
    sim->load = *load;
}

double sim_truth(const struct sim *sim, enum sim_quantity quantity, int cpu)
{
    const struct sim_pmu *pmu = host_core_pmu(sim, cpu);
    double rate = quantity_rate(sim, quantity, pmu ? pmu->core : CORE_NONE);
    bool clock = quantity == SIM_CLOCK || quantity >= SIM_PACKAGE_JOULES;

    if (quantity != SIM_CLOCK)
        rate *= quantity >= SIM_READ_BYTES ? socket_factor(sim, cpu) : cpu_factor(cpu);
    return rate * (clock ? (double)sim->now_ns / 1e9 : workload_at(sim, sim->now_ns));
}

double sim_true_count(const struct sim *sim, const struct event_attr *attr, int cpu)
{
    struct event event = {.attr = *attr};

    if (driver_init(sim, &event, cpu, false) < 0)
        errx(2, "sim: CPU %d has no event of type %u with that code", cpu, attr->type);
    struct rate rate = workload_rate(sim, &event, cpu);
    return rate.per_second *
           (rate.clock ? (double)sim->now_ns / 1e9 : workload_at(sim, sim->now_ns));
}

/* Each read takes the share of the slots since the last one, as a fraction of 255. */
static uint64_t count_metric(struct event *event, double count)
{
    double share = slot_shares[event->code >> 8 & 7];

    event->count += (uint64_t)((count - event->seen) / share * round(share * 255) / 255);
    event->seen = count;
    return event->count;
}

/* The driver widens the register by a signed difference, at each read and on a slow timer. */
static void widen_energy(struct event *event, uint64_t running_ns)
{
    double units =
        floor(event->rate.per_second * (double)running_ns / 1e9 / TWO_TO_THE(RAPL_SHIFT));
    int32_t change = (int32_t)(uint32_t)(uint64_t)(units - event->seen);

    event->count += (uint64_t)(int64_t)change << RAPL_SHIFT;
    event->seen = units;
}

static uint64_t count_energy(struct event *event)
{
    for (; event->timer_ns + RAPL_TIMER_NS <= event->group->running_ns;
         event->timer_ns += RAPL_TIMER_NS)
        widen_energy(event, event->timer_ns + RAPL_TIMER_NS);
    widen_energy(event, event->group->running_ns);
    return event->count;
}

/* Whoever reads energy_uj can undo one wrap, and cannot know of more. */
static uint64_t count_zone(const struct sim *sim, struct event *event, double count)
{
    static const char *const files[] = {
        [POWERCAP_ENERGY_UJ] = "max_energy_range_uj",
        [POWERCAP_LONG_TERM_MAX_UW] = "constraint_0_max_power_uw",
        [POWERCAP_SHORT_TERM_MAX_UW] = "constraint_1_max_power_uw",
    };
    double limit = strtod(zone_file(sim, event->code, files[event->attr.config[1]]), NULL);

    if (event->attr.config[1] != POWERCAP_ENERGY_UJ)
        return (uint64_t)limit;
    event->count += (uint64_t)fmod(floor(count) - event->seen, limit);
    event->seen = floor(count);
    return event->count;
}

/* Linux 6.8 widens 48 bits by a signed difference, at reads only. A UMC stops at its top. */
static uint64_t count_amd_box(struct event *event, double count)
{
    if (text_starts(event->pmu->name, "amd_umc"))
        count = fmin(count, TWO_TO_THE(48) - 1);
    event->count += (uint64_t)(int64_t)remainder(floor(count) - event->seen, TWO_TO_THE(48));
    event->seen = floor(count);
    return event->count;
}

uint64_t workload_count(const struct sim *sim, struct event *event, bool hcall_fails)
{
    const struct group *group = event->group;
    double count = event->rate.per_second *
                   (event->rate.clock ? (double)group->running_ns / 1e9 : group->work_s);

    /* x86 starts a core counter at -2^47, so a register of 0 looks like that many counts. */
    if (event->wiped)
        return event->pmu->driver == DRIVER_CORE ? UINT64_C(1) << 47 : 0;
    if (driver_is_metric(event))
        return count_metric(event, count);
    if (event->pmu->driver == DRIVER_RAPL)
        return count_energy(event);
    if (event->pmu->driver == DRIVER_POWERCAP)
        return count_zone(sim, event, count);
    if (text_starts(event->pmu->name, "amd_"))
        return count_amd_box(event, count);
    /* The driver takes a failed call for a reading of 0, and subtracts the first reading. */
    return (hcall_fails ? 0 : HV_START + (uint64_t)count) - (event->started_blind ? 0 : HV_START);
}
