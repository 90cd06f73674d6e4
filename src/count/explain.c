#include "count/explain.h"

#include "count/group.h"

#include <errno.h>
#include <string.h>
#include <sys/resource.h>

static const struct {
    int error;
    const char *why;
} refusals[] = {
    {EINVAL, "the kernel does not accept this event: its code, a modifier or a parameter is not "
             "valid on this PMU; compare the line with pmdaperfevent --list"},
    {ENOENT, "this CPU's driver has no such event; pmdaperfevent --list shows those that it has"},
    {EOPNOTSUPP, "this PMU does not support the event or one of its modifiers; pmdaperfevent "
                 "--list shows what it has"},
    {EPERM, "a security policy forbids it; in a container allow perf_event_open and CAP_PERFMON, "
            "and on PowerVM let the partition collect performance information"},
    {ENODEV, "the CPU has just gone offline, or has no unit of this PMU; it is tried again"},
    {E2BIG, "the kernel is too old for config3, or the group is too large to read; remove the "
            "term, or split the group"},
    {EBUSY, "another subsystem has reserved this PMU; it is tried again until that lets go"},
    {ENFILE, "the system has run out of open files; raise fs.file-max, or count fewer events"},
    {ENOMEM, "the kernel is out of memory; it is tried again"},
    {ENOSPC, "the PMU has no room left for it; count fewer events on it"},
    {ENOSYS, "this kernel has no perf events; boot one built with CONFIG_PERF_EVENTS"},
    {EIO, "the hypervisor or the device gave no usable count; it is tried again"},
    {ENODATA, "the kernel dropped the event or returned part of its group; it is opened again"},
    {EBADF, "the cgroup or the group's leader has gone; it is tried again"},
};

static char *explain_denial(const struct counters *bank, const struct pmu *pmu)
{
    if (text_starts(pmu->name, "hv_"))
        return text_copy("this partition may not read the hypervisor's counters; allow "
                         "performance information collection for it in the management console");
    if (pmu->class == PMU_POWERCAP)
        return text_copy("only root may read powercap's energy files; start the agent as root");
    return text_format("permission denied with kernel.perf_event_paranoid at %d: counting on a "
                       "whole CPU needs root or %s; let pmcd start the agent as root, and if it "
                       "does, restart it after a change of that level, or look for an SELinux or "
                       "AppArmor denial",
                       bank->machine->paranoid,
                       bank->machine->paranoid > 2 ? "CAP_SYS_ADMIN" : "CAP_PERFMON");
}

static char *explain_error(const struct counters *bank, const struct pmu *pmu, int error)
{
    struct rlimit files = {0};

    if (error == EACCES)
        return explain_denial(bank, pmu);
    if (error == EMFILE && getrlimit(RLIMIT_NOFILE, &files) == 0)
        return text_format(
            "the open-file limit of %llu is used up; raise pmcd's hard limit "
            "(LimitNOFILE= under systemd, otherwise ulimit -Hn) or count fewer events",
            (unsigned long long)files.rlim_cur);
    if (error == ENOENT && bank->cgroup_fd >= 0)
        return text_copy("the cgroup has gone or has no perf_event controller, or the CPU has no "
                         "such event; enable any controller in the root's cgroup.subtree_control, "
                         "and do not mount perf_event as cgroup v1");
    for (size_t i = 0; i < COUNT_OF(refusals); i++)
        if (refusals[i].error == error)
            return text_format("%s (%s)", refusals[i].why, strerror(error));
    return text_format("the kernel refused it (%s); it is tried again, and the kernel's log may "
                       "say more",
                       strerror(error));
}

static char *explain_failure(const struct counters *bank, const struct site *site, int error)
{
    const struct bundle *bundle = site->bundle;
    const char *culprit = bundle->members.at[site->culprit].counter->spelling;

    if (bundle->whole && site->too_large)
        return text_format("the group is too large for the %s PMU: %s does not fit beside the "
                           "members before it; split the group, or remove the braces",
                           bundle->pmu->name, culprit);
    char *why = explain_error(bank, bundle->pmu, error);
    if (bundle->whole && site->culprit)
        text_append(&why, "; this concerns %s, and a group counts whole or not at all", culprit);
    return why;
}

static char *explain_starvation(const struct counters *bank, const struct site *site)
{
    const char *watchdog = bank->machine->nmi_watchdog && site->bundle->resource == RESOURCE_CORE
                               ? ", or the NMI watchdog,"
                               : "";

    if (!site->limit)
        return text_format("its group of %zu is not being scheduled: it is too large for the %s "
                           "PMU, or another tool%s holds counters that it needs; it resumes when "
                           "there is room, or split the group",
                           site->bundle->members.count, site->bundle->pmu->name, watchdog);
    return text_format("another tool%s holds the counters of the %s PMU; counting resumes when it "
                       "lets go, and running it under perfalloc makes the handover visible",
                       watchdog, site->bundle->pmu->name);
}

char *explain(const struct counters *bank, const struct cell *cell, enum state state, int error)
{
    const struct site *site = cell->site;

    switch (state) {
    case STATE_MULTIPLEXED:
        return text_format("it takes turns on the %s PMU, so its values are estimates; %s",
                           site->bundle->pmu->name,
                           site->bundle->multiplexed
                               ? "count fewer events for exact ones"
                               : "there are too few counters for these events and other tools'");
    case STATE_OFFLINE:
        return text_copy("the CPU is offline; counting resumes when it returns");
    case STATE_YIELDED:
        return text_copy(bank->withheld ? "enclosing cgroups already use the spare counters; "
                                          "count fewer levels of cgroups"
                                        : "the counters are reserved through perfalloc; counting "
                                          "resumes when the reservation ends");
    case STATE_STARVED:
        return explain_starvation(bank, site);
    case STATE_FAILED:
        return explain_failure(bank, site, error);
    default:
        return text_copy("it is being opened");
    }
}
