#include "pmda/indoms.h"

#include <limits.h>
#include <stdio.h>
#include <string.h>

static const struct {
    uint32_t serial;
    const char *help;
    const char *device_type;
} fixed[] = {
    {INDOM_CPU, "CPUs, each with its number as its id", "cpu"},
    {INDOM_SOCKET, "Processor sockets, each with its number as its id", "socket"},
    {INDOM_CGROUP, "The cgroups that a [cgroups] section matches", "cgroup"},
    {INDOM_SERIES, "The configured events, derived metrics and portable metrics", NULL},
    {INDOM_PMU, "The kernel's performance monitoring units", NULL},
    {INDOM_HOLDER, "Reservations of the hardware counters", NULL},
    {INDOM_MESSAGE, "Errors and notes about the configuration", NULL},
};

bool indom_has_cpus(uint32_t serial)
{
    return serial == INDOM_CPU || serial >= INDOM_FIRST_SHARED;
}

static void set_instances(struct indom *indom, const int *ids, size_t count)
{
    indom->ids = ids;
    indom->count = count;
}

static void find_instances(struct indom *indom)
{
    const struct exports *exports = indom->exports;
    const struct machine *machine = exports->agent->machine;

    switch (indom->serial) {
    case INDOM_CPU:
        set_instances(indom, machine->known.at, machine->known.count);
        break;
    case INDOM_SOCKET:
        set_instances(indom, machine->sockets.at, machine->sockets.count);
        break;
    case INDOM_CGROUP:
        indom->count = exports->cgroups ? cgroups_count(exports->cgroups) : 0;
        break;
    case INDOM_SERIES:
        set_instances(indom, exports->row_ids, exports->rows.count);
        break;
    case INDOM_PMU:
        set_instances(indom, exports->pmu_ids, machine->pmus.count);
        break;
    case INDOM_HOLDER:
        indom->count = exports->reservations ? reservations_count(exports->reservations) : 0;
        break;
    case INDOM_MESSAGE:
        while (exports_message(exports, indom->count))
            indom->count++;
        break;
    default:
        array_each (shared, &exports->shared)
            if (shared->serial == indom->serial)
                set_instances(indom, shared->cpus.at, shared->cpus.count);
    }
}

struct indom indom_open(const struct exports *exports, uint32_t serial)
{
    struct indom indom = {.exports = exports, .serial = serial};

    /* A retired name may belong to a kind of PMU that has gone: its domain is merely empty. */
    if (serial >= INDOM_FIRST_SHARED) {
        indom.help = "The parts of the machine that one kind of PMU counts, each named after a CPU";
        indom.device_type = "cpu";
    }
    for (size_t i = 0; i < COUNT_OF(fixed); i++) {
        if (fixed[i].serial == serial) {
            indom.help = fixed[i].help;
            indom.device_type = fixed[i].device_type;
        }
    }
    find_instances(&indom);
    return indom;
}

int indom_id(const struct indom *indom, size_t at)
{
    const struct exports *exports = indom->exports;

    if (indom->ids)
        return indom->ids[at];
    if (indom->serial == INDOM_CGROUP)
        return (int)(((unsigned)cgroups_at(exports->cgroups, at)->id + exports->cgroup_offset) &
                     INT_MAX);
    if (indom->serial == INDOM_HOLDER)
        return reservations_at(exports->reservations, at)->id;
    return (int)at + 1;
}

/* PCP matches instance names up to the first blank, and its tools print them inside quotes. */
static char *percent_encode(const char *text)
{
    char *name = alloc_zero(3 * strlen(text) + 1, 1);
    char *end = name;

    for (const unsigned char *byte = (const unsigned char *)text; *byte; byte++) {
        if (*byte <= ' ' || *byte > '~' || *byte == '%' || *byte == '"')
            end += sprintf(end, "%%%02X", *byte);
        else
            *end++ = (char)*byte;
    }
    return name;
}

char *indom_name(const struct indom *indom, size_t at)
{
    const struct exports *exports = indom->exports;

    switch (indom->serial) {
    case INDOM_SOCKET:
        return text_format("socket%d", indom_id(indom, at));
    case INDOM_CGROUP:
        return percent_encode(cgroups_at(exports->cgroups, at)->path);
    case INDOM_SERIES:
        return percent_encode(exports->rows.at[at]->title);
    case INDOM_PMU:
        return percent_encode(exports->agent->machine->pmus.at[at].name);
    case INDOM_HOLDER:
        return text_format("reservation%d", indom_id(indom, at));
    case INDOM_MESSAGE:
        return text_format("message%d", indom_id(indom, at));
    default:
        return text_format("cpu%d", indom_id(indom, at));
    }
}
