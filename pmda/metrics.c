#include "pmda/metrics.h"

#include "pmda/getters.h"

#define COUNT_UNITS PMDA_PMUNITS(0, 0, 1, 0, 0, PM_COUNT_ONE)
#define NANOSECOND_UNITS PMDA_PMUNITS(0, 1, 0, 0, PM_TIME_NSEC, 0)

enum {
    SHAPED_ALL = SHAPED_TYPE | SHAPED_SEMANTICS | SHAPED_UNITS | SHAPED_INDOM,
    NUMBER_MASK = PMDA_PMID(0xfff, 0x3ff),
};

/*
 * Archives hold these numbers and descriptors, so they never change. What is added to an id starts
 * at 2, because the stock agent's archives have items 0 and 1 in any cluster.
 */
const struct metric metric_table[] = {
    {.name = "hwcounters.",
     .suffix = ".value",
     .kind = ID_EVENT,
     .number = 2,
     .shaped = SHAPED_ALL,
     .type = PM_TYPE_64,
     .semantics = PM_SEM_COUNTER,
     .help = "While the event takes turns on the hardware, this is an estimate, scaled "
             "interval by interval. It has no value while the event is not counting, and "
             "perfevent.status.event.reason says why.",
     .get = get_value},
    {.name = "hwcounters.",
     .suffix = ".dutycycle",
     .kind = ID_EVENT,
     .number = 3,
     .shaped = SHAPED_INDOM,
     .type = PM_TYPE_DOUBLE,
     .semantics = PM_SEM_INSTANT,
     .summary = "Share of time really counted",
     .help = "From 0 to 1, over the time since the event was first opened. Below 1, the "
             "event has taken turns on the hardware or has been interrupted.",
     .get = get_dutycycle},
    {.name = "raw.",
     .suffix = ".count",
     .kind = ID_EVENT,
     .scope = SCOPE_WANTED,
     .number = 4,
     .shaped = SHAPED_SEMANTICS | SHAPED_INDOM,
     .type = PM_TYPE_U64,
     .semantics = PM_SEM_COUNTER,
     .units = COUNT_UNITS,
     .summary = "Unscaled count",
     .help = "What the kernel counted, with no scaling for multiplexing or units.",
     .get = get_raw_count},
    {.name = "raw.",
     .suffix = ".enabled",
     .kind = ID_EVENT,
     .scope = SCOPE_WANTED,
     .number = 5,
     .shaped = SHAPED_INDOM,
     .type = PM_TYPE_U64,
     .semantics = PM_SEM_COUNTER,
     .units = NANOSECOND_UNITS,
     .summary = "Time enabled",
     .help = "The time for which the kernel was asked to count the event.",
     .get = get_raw_enabled},
    {.name = "raw.",
     .suffix = ".running",
     .kind = ID_EVENT,
     .scope = SCOPE_WANTED,
     .number = 6,
     .shaped = SHAPED_INDOM,
     .type = PM_TYPE_U64,
     .semantics = PM_SEM_COUNTER,
     .units = NANOSECOND_UNITS,
     .summary = "Time running",
     .help = "The part of the enabled time in which the event was on the hardware.",
     .get = get_raw_running},
    {.name = "derived.",
     .suffix = ".value",
     .kind = ID_DERIVED,
     .number = 2,
     .shaped = SHAPED_ALL,
     .type = PM_TYPE_DOUBLE,
     .semantics = PM_SEM_COUNTER,
     .help = "A weighted sum of events, defined by a :derived section. It has no value while"
             " one of them has none.",
     .get = get_value},
    {.name = "cpu.",
     .suffix = "",
     .kind = ID_PORTABLE,
     .scope = SCOPE_PER_CPU,
     .number = 2,
     .shaped = SHAPED_ALL,
     .type = PM_TYPE_U64,
     .semantics = PM_SEM_COUNTER,
     .help = "For each CPU, in user, kernel and guest time.",
     .get = get_cpu},
    {.name = "socket.",
     .suffix = "",
     .kind = ID_PORTABLE,
     .number = 3,
     .shaped = SHAPED_TYPE | SHAPED_UNITS,
     .type = PM_TYPE_U64,
     .semantics = PM_SEM_COUNTER,
     .indom = INDOM_SOCKET,
     .help = "The sum for each socket. It has no value while an online part has none.",
     .get = get_socket},
    {.name = "host.",
     .suffix = "",
     .kind = ID_PORTABLE,
     .number = 4,
     .shaped = SHAPED_TYPE | SHAPED_UNITS,
     .type = PM_TYPE_U64,
     .semantics = PM_SEM_COUNTER,
     .help = "The sum for the whole machine. It has no value while an online part has none.",
     .get = get_host},
    {.name = "cgroup.",
     .suffix = "",
     .kind = ID_PORTABLE,
     .scope = SCOPE_PER_CPU,
     .number = 5,
     .shaped = SHAPED_TYPE | SHAPED_UNITS,
     .type = PM_TYPE_U64,
     .semantics = PM_SEM_COUNTER,
     .indom = INDOM_CGROUP,
     .help = "For each cgroup whose [cgroups] section uses a set with this metric: the sum "
             "over all CPUs, with its descendants, since the agent found it.",
     .get = get_cgroup},
    {.name = "cgroup.events.",
     .suffix = "",
     .kind = ID_CGROUP_EVENT,
     .number = 2,
     .shaped = SHAPED_ALL,
     .type = PM_TYPE_U64,
     .semantics = PM_SEM_COUNTER,
     .help = "For each cgroup whose [cgroups] section names this event: the sum over all "
             "CPUs, with its descendants, since the agent found it.",
     .get = get_cgroup},
    {.name = "version",
     .number = PMDA_PMID(0, 0),
     .type = PM_TYPE_STRING,
     .semantics = PM_SEM_DISCRETE,
     .summary = "Version of the agent",
     .get = get_version},
    {.name = "active",
     .number = PMDA_PMID(0, 1),
     .type = PM_TYPE_32,
     .semantics = PM_SEM_DISCRETE,
     .summary = "Number of (event, CPU) pairs that are counting",
     .help = "It is 0 during a reservation by perfalloc, and once more for each client that "
             "had made a request before the reservation ended.",
     .get = get_active},
    {.name = "derived.active",
     .number = PMDA_PMID(1, 0),
     .type = PM_TYPE_32,
     .semantics = PM_SEM_DISCRETE,
     .summary = "Number of derived metrics that are set up",
     .get = get_derived_active},
    {.name = "status.event.counting",
     .number = PMDA_PMID(0, 10),
     .type = PM_TYPE_U32,
     .semantics = PM_SEM_INSTANT,
     .indom = INDOM_SERIES,
     .summary = "1 if it has values on all of its online CPUs, otherwise 0",
     .help = "perfevent.status.event.reason says why it is 0.",
     .get = get_event_counting},
    {.name = "status.event.state",
     .number = PMDA_PMID(0, 11),
     .type = PM_TYPE_STRING,
     .semantics = PM_SEM_INSTANT,
     .indom = INDOM_SERIES,
     .summary = "The worst state over its online CPUs, in one word",
     .help = "One of counting, multiplexed (taking turns on the hardware), opening, offline,"
             " yielded (to a reservation), starved (another user holds the hardware), failed"
             " (the kernel refused it) and refused (its line cannot be honoured).",
     .get = get_event_state},
    {.name = "status.event.reason",
     .number = PMDA_PMID(0, 12),
     .type = PM_TYPE_STRING,
     .semantics = PM_SEM_INSTANT,
     .indom = INDOM_SERIES,
     .summary = "Why it is in its state, on which CPUs, and the remedy",
     .help = "Empty if all is well.",
     .get = get_event_reason},
    {.name = "status.event.cpus",
     .number = PMDA_PMID(0, 13),
     .type = PM_TYPE_U32,
     .semantics = PM_SEM_INSTANT,
     .units = COUNT_UNITS,
     .indom = INDOM_SERIES,
     .summary = "Number of CPUs on which it has values",
     .get = get_event_cpus},
    {.name = "status.event.share",
     .number = PMDA_PMID(0, 14),
     .type = PM_TYPE_DOUBLE,
     .semantics = PM_SEM_INSTANT,
     .indom = INDOM_SERIES,
     .summary = "Lowest recent share of time on the hardware, over its CPUs",
     .help = "From 0 to 1. Below 1 its values are estimates. It has no value if nothing is "
             "counting.",
     .get = get_event_share},
    {.name = "status.config.loads",
     .number = PMDA_PMID(0, 20),
     .type = PM_TYPE_U32,
     .semantics = PM_SEM_COUNTER,
     .units = COUNT_UNITS,
     .summary = "Times that the configuration has been loaded",
     .get = get_config_loads},
    {.name = "status.config.failed_loads",
     .number = PMDA_PMID(0, 21),
     .type = PM_TYPE_U32,
     .semantics = PM_SEM_COUNTER,
     .units = COUNT_UNITS,
     .summary = "Times that the configuration could not be loaded",
     .help = "After such a failure the agent goes on counting what it counted before.",
     .get = get_config_failed_loads},
    {.name = "status.config.errors",
     .number = PMDA_PMID(0, 22),
     .type = PM_TYPE_U32,
     .semantics = PM_SEM_INSTANT,
     .units = COUNT_UNITS,
     .summary = "Number of errors in the configuration",
     .help = "Each is a line that is meant for this machine and cannot be honoured, or a "
             "file that cannot be read. perfevent.status.config.messages has their text.",
     .get = get_config_errors},
    {.name = "status.config.messages",
     .number = PMDA_PMID(0, 23),
     .type = PM_TYPE_STRING,
     .semantics = PM_SEM_INSTANT,
     .indom = INDOM_MESSAGE,
     .summary = "Each error and note about the configuration, with its place and remedy",
     .help = "Any problem with cgroups, reservations or the id record comes last.",
     .get = get_config_message},
    {.name = "status.pmu.type",
     .number = PMDA_PMID(0, 30),
     .type = PM_TYPE_U32,
     .semantics = PM_SEM_DISCRETE,
     .indom = INDOM_PMU,
     .summary = "The PMU's type number for perf_event_open",
     .help = "The powercap zones, which are not read that way, have none.",
     .get = get_pmu_type},
    {.name = "status.pmu.events",
     .number = PMDA_PMID(0, 31),
     .type = PM_TYPE_U32,
     .semantics = PM_SEM_INSTANT,
     .units = COUNT_UNITS,
     .indom = INDOM_PMU,
     .summary = "Number of distinct system-wide events that are planned on the PMU",
     .get = get_pmu_events},
    {.name = "status.pmu.cpus",
     .number = PMDA_PMID(0, 32),
     .type = PM_TYPE_STRING,
     .semantics = PM_SEM_DISCRETE,
     .indom = INDOM_PMU,
     .summary = "The CPUs on which the PMU counts, as a list such as 0-3,8",
     .get = get_pmu_cpus},
    {.name = "status.reservation.count",
     .number = PMDA_PMID(0, 40),
     .type = PM_TYPE_U32,
     .semantics = PM_SEM_INSTANT,
     .units = COUNT_UNITS,
     .summary = "Number of reservations of the hardware counters that are in force",
     .get = get_reservation_count},
    {.name = "status.reservation.total",
     .number = PMDA_PMID(0, 41),
     .type = PM_TYPE_U64,
     .semantics = PM_SEM_COUNTER,
     .units = COUNT_UNITS,
     .summary = "Reservations that have begun since the agent started",
     .get = get_reservation_total},
    {.name = "status.reservation.holder",
     .number = PMDA_PMID(0, 42),
     .type = PM_TYPE_STRING,
     .semantics = PM_SEM_INSTANT,
     .indom = INDOM_HOLDER,
     .summary = "The user, process and CPUs of each reservation",
     .get = get_reservation_holder},
    {.name = "status.cgroup.count",
     .number = PMDA_PMID(0, 50),
     .type = PM_TYPE_U32,
     .semantics = PM_SEM_INSTANT,
     .units = COUNT_UNITS,
     .summary = "Number of cgroups that are counted",
     .get = get_cgroup_count},
    {.name = "status.cgroup.refused",
     .number = PMDA_PMID(0, 51),
     .type = PM_TYPE_U32,
     .semantics = PM_SEM_INSTANT,
     .units = COUNT_UNITS,
     .summary = "Number of cgroups that match but are not counted",
     .help = "A section's limit or the open-file limit is in the way. "
             "perfevent.status.config.messages says which.",
     .get = get_cgroup_refused},
    /* pmcd would list an empty dynamic root as a metric, so this one has to exist. */
    {.name = "ratio.withheld",
     .number = PMDA_PMID(0, 60),
     .type = PM_TYPE_U32,
     .semantics = PM_SEM_INSTANT,
     .summary =
         "1 if the ratios per CPU, socket and cgroup are left out; list perfevent.ratio for them",
     .help = "They are left out for a client that has listed all of perfevent, because a pmlogger "
             "that records them floods its log.",
     .get = get_ratio_withheld},
    {.name = NULL},
};

/* PCP has no unit for joules before 7.2, so they are in names, help and labels instead. */
static const pmUnits units[] = {
    [UNIT_COUNT] = COUNT_UNITS,
    [UNIT_BYTES] = PMDA_PMUNITS(1, 0, 0, PM_SPACE_BYTE, 0, 0),
    [UNIT_MEBIBYTES] = PMDA_PMUNITS(1, 0, 0, PM_SPACE_MBYTE, 0, 0),
    [UNIT_NANOSECONDS] = NANOSECOND_UNITS,
    [UNIT_JOULES] = PMDA_PMUNITS(0, 0, 0, 0, 0, 0),
    [UNIT_OTHER] = PMDA_PMUNITS(0, 0, 0, 0, 0, 0),
};

struct leaf leaf_of(const struct metric *metric, const struct binding *binding)
{
    bool applies = !metric->suffix == !binding;

    if (applies && binding)
        applies = binding->id->kind == metric->kind &&
                  (metric->scope != SCOPE_PER_CPU || binding->id->shape.indom == INDOM_CPU);
    return (struct leaf){applies ? metric : NULL, binding};
}

struct leaf leaf_by_pmid(const struct exports *exports, pmID pmid)
{
    uint32_t number = pmid & NUMBER_MASK;
    const struct id *id = ids_by_number(&exports->record->ids, number - number % ID_LEAVES);
    const struct binding *binding = exports_binding(exports, id);
    struct leaf leaf = {0};

    if (id)
        number %= ID_LEAVES;
    for (const struct metric *metric = metric_table; metric->name && !leaf.metric; metric++)
        if (metric->number == number)
            leaf = leaf_of(metric, binding);
    return leaf;
}

pmID leaf_pmid(struct leaf leaf, unsigned domain)
{
    return pmID_build(domain, 0, 0) + leaf.metric->number +
           (leaf.binding ? leaf.binding->id->number : 0);
}

uint32_t leaf_indom(struct leaf leaf)
{
    return leaf.metric->shaped & SHAPED_INDOM ? leaf.binding->id->shape.indom : leaf.metric->indom;
}

int leaf_type(struct leaf leaf)
{
    bool real = leaf.metric->shaped & SHAPED_TYPE && leaf.binding->id->shape.real;

    return real ? PM_TYPE_DOUBLE : leaf.metric->type;
}

pmDesc leaf_describe(struct leaf leaf, unsigned domain)
{
    const struct metric *metric = leaf.metric;
    uint32_t serial = leaf_indom(leaf);
    bool level = metric->shaped & SHAPED_SEMANTICS && leaf.binding->id->shape.level;

    return (pmDesc){
        .pmid = leaf_pmid(leaf, domain),
        .type = leaf_type(leaf),
        .indom = serial == INDOM_NONE ? PM_INDOM_NULL : pmInDom_build(domain, serial),
        .sem = level ? PM_SEM_INSTANT : metric->semantics,
        .units =
            metric->shaped & SHAPED_UNITS ? units[leaf.binding->id->shape.unit] : metric->units,
    };
}
