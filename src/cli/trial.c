#include "cli/trial.h"

#include "kernel/clock.h"

#include <errno.h>
#include <linux/perf_event.h>
#include <sched.h>
#include <string.h>
#include <sys/param.h>

#define STEP_NS (100 * MILLISECOND_NS)
/* Many groups need time to have had a turn each. */
#define COUNTING_MAX_NS (3 * SECOND_NS)
#define OPENING_MAX_NS (30 * SECOND_NS)

char *trial_obstacle(struct kernel *kernel, const struct sysfs *sysfs)
{
    const struct event_attr probe = {.type = PERF_TYPE_SOFTWARE, .config = {PERF_COUNT_SW_DUMMY}};
    struct group_request request = {.events = &probe, .count = 1, .limit = 1, .cgroup_fd = -1};
    int fd;

    if (!sysfs_is_live(sysfs))
        return text_copy("the machine is only a file here; run --check on the machine itself");
    request.cpu = MAX(sched_getcpu(), 0);
    kernel->open_group(kernel, &request, &fd);
    if (fd >= 0) {
        kernel->close(kernel, fd, probe.type);
        return NULL;
    }
    if (fd == -EACCES || fd == -EPERM)
        return text_copy("counting needs privilege; run --check as root, or with CAP_PERFMON");
    return text_format("perf_event_open fails even for a software event: %s", strerror(-fd));
}

/* Does the agent's work until a time or, if asked, until the counters have settled. */
static void drive(struct agent *agent, uint64_t end_ns, bool until_settled)
{
    for (uint64_t now; (now = clock_now_ns()) < end_ns;) {
        uint64_t due = agent_deadline_ns(agent);

        if (until_settled && counters_settled(agent->counters))
            return;
        if (due <= now)
            agent_work(agent);
        else
            clock_sleep_ns(MIN(MIN(due, end_ns) - now, STEP_NS));
    }
}

/* Returns whether more time could change the outcome. */
static bool read_results(struct trial *trial, struct agent *agent)
{
    bool waiting = false;

    agent_begin(agent);
    free(trial->results);
    trial->results = alloc_zero(agent->plan->system.series.count + 1, sizeof(*trial->results));
    trial->failures = 0;
    array_each (series, &agent->plan->system.series) {
        struct trial_result *result = &trial->results[(*series)->index];

        if (!(*series)->wanted)
            continue;
        result->has_count =
            !(*series)->refusal && counters_sum(agent->counters, *series, &result->count);
        result->status = counters_status(agent->counters, *series, true);

        enum state state = result->status.state;
        trial->failures += state == STATE_FAILED || state == STATE_STARVED;
        waiting |= !result->has_count && state != STATE_FAILED && state != STATE_REFUSED &&
                   state != STATE_OFFLINE;
    }
    return waiting;
}

void trial_run(struct trial *trial, struct agent *agent)
{
    uint64_t start_ns = clock_now_ns();

    drive(agent, start_ns + OPENING_MAX_NS, true);

    uint64_t end_ns = clock_now_ns() + COUNTING_MAX_NS;
    do
        drive(agent, clock_now_ns() + STEP_NS, false);
    while (read_results(trial, agent) && clock_now_ns() < end_ns);
    trial->seconds = (double)(clock_now_ns() - start_ns) / (double)SECOND_NS;
}

void trial_clear(struct trial *trial)
{
    free(trial->why_not);
    free(trial->results);
}
