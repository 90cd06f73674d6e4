/*
 * scenarios MACHINE    on the simulator: power8, power9, power10 or neoverse-n1
 * scenarios --real     on the kernel of the lab guest of one of those names
 *
 * What the kernel does with groups, competitors and hotplug. The expectations are the same on both,
 * which keeps the simulator from drifting. They are ratios and conditions, never durations.
 */
#include "base/array.h"
#include "base/text.h"
#include "tests/sim/scenarios/bed.h"

#include <err.h>
#include <errno.h>
#include <linux/perf_event.h>
#include <stdio.h>
#include <string.h>

enum {
    CPU = 1,
    MEMBERS_MAX = 12,
    MOMENT_MS = 30,
    TURNS_MS = 400,
};

#define RAW(code) ((struct event_attr){.type = PERF_TYPE_RAW, .config = {code}})
#define GENERIC(id) ((struct event_attr){.type = PERF_TYPE_HARDWARE, .config = {id}})
#define CLOCK ((struct event_attr){.type = PERF_TYPE_SOFTWARE, .config = {PERF_COUNT_SW_CPU_CLOCK}})

struct group {
    int fds[MEMBERS_MAX];
    size_t count; /* tried */
    size_t opened;
};

struct reading {
    int words;
    uint64_t at[READ_COUNTS + MEMBERS_MAX];
};

/* One scenario's run. Whatever it opens is closed for it. */
struct run {
    struct bed *bed;
    size_t general;
    bool power;
    ARRAY(int) fds;
    ARRAY(int) pins;
    bool failed;
};

#define EXPECT(run, condition)                                                                     \
    do {                                                                                           \
        if (!(condition)) {                                                                        \
            printf("    line %d: expected %s\n", __LINE__, #condition);                            \
            (run)->failed = true;                                                                  \
        }                                                                                          \
    } while (0)

static struct group open_request(struct run *run, const struct group_request *request)
{
    struct group group = {.count = request->count};

    run->bed->kernel->open_group(run->bed->kernel, request, group.fds);
    for (size_t i = 0; i < group.count; i++) {
        if (group.fds[i] >= 0) {
            array_add(&run->fds, group.fds[i]);
            group.opened++;
        }
    }
    return group;
}

static struct group open_events(struct run *run, const struct event_attr *events, size_t count)
{
    return open_request(run, &(struct group_request){events, count, count, CPU, -1});
}

#define OPEN(run, ...)                                                                             \
    open_events(run, (struct event_attr[]){__VA_ARGS__},                                           \
                COUNT_OF(((struct event_attr[]){__VA_ARGS__})))

static struct group open_general(struct run *run, size_t count)
{
    struct event_attr events[MEMBERS_MAX];

    for (size_t i = 0; i < count; i++)
        events[i] = RAW(SIM_ANY_COUNTER);
    return open_events(run, events, count);
}

static void enable(struct run *run, int fd, bool on)
{
    EXPECT(run, run->bed->kernel->enable(run->bed->kernel, fd, on) == 0);
}

static struct group start(struct run *run, struct group group)
{
    enable(run, group.fds[0], true);
    return group;
}

static void close_fd(struct run *run, int fd)
{
    array_each (open, &run->fds)
        if (*open == fd)
            *open = -1;
    run->bed->kernel->close(run->bed->kernel, fd, PERF_TYPE_RAW);
}

static int pin(struct run *run)
{
    return array_add(&run->pins, bed_pin(run->bed, CPU, SIM_ANY_COUNTER));
}

static void unpin_all(struct run *run)
{
    array_each (fd, &run->pins)
        bed_unpin(run->bed, *fd);
    run->pins.count = 0;
}

static struct reading take(struct run *run, int fd)
{
    struct reading reading = {0};

    reading.words = run->bed->kernel->read(run->bed->kernel, fd, reading.at, COUNT_OF(reading.at));
    return reading;
}

/* By how much each word but the first grows over a wait. */
static struct reading growth(struct run *run, int fd, unsigned duration_ms)
{
    struct reading before = take(run, fd);

    bed_wait(run->bed, duration_ms);
    struct reading after = take(run, fd);
    for (size_t i = READ_ENABLED_NS; i < COUNT_OF(after.at); i++)
        after.at[i] -= before.at[i];
    return after;
}

static bool always_runs(struct run *run, int fd)
{
    struct reading grown = growth(run, fd, MOMENT_MS);

    return grown.at[READ_ENABLED_NS] && grown.at[READ_RUNNING_NS] == grown.at[READ_ENABLED_NS];
}

static bool is_stuck(struct run *run, int fd)
{
    struct reading grown = growth(run, fd, MOMENT_MS);

    return grown.at[READ_ENABLED_NS] && !grown.at[READ_RUNNING_NS] && !grown.at[READ_COUNTS];
}

static bool is_frozen(struct run *run, int fd)
{
    struct reading grown = growth(run, fd, MOMENT_MS);

    return grown.words > READ_COUNTS && !grown.at[READ_ENABLED_NS] && !grown.at[READ_RUNNING_NS] &&
           !grown.at[READ_COUNTS];
}

/* A loaded host can stall a guest for a whole measurement, so there are several tries. */
static bool runs_for(struct run *run, int fd, double share)
{
    for (int try = 0; try < 5; try++) {
        struct reading grown = growth(run, fd, TURNS_MS);
        double got = (double)grown.at[READ_RUNNING_NS] / (double)grown.at[READ_ENABLED_NS];
        if (got > share - 0.07 && got < share + 0.07)
            return true;
    }
    return false;
}

static bool resumes(struct run *run, int fd)
{
    for (int try = 0; try < 100; try++)
        if (always_runs(run, fd))
            return true;
    return false;
}

static void disabled_group(struct run *run)
{
    struct group group = OPEN(run, GENERIC(PERF_COUNT_HW_CPU_CYCLES), RAW(SIM_ANY_COUNTER));
    struct reading first = take(run, group.fds[0]);

    EXPECT(run, first.words == READ_COUNTS + 2 && first.at[READ_MEMBERS] == 2);
    EXPECT(run, !first.at[READ_ENABLED_NS] && !first.at[READ_COUNTS]);
    start(run, group);
    EXPECT(run, always_runs(run, group.fds[0]));
    EXPECT(run, take(run, group.fds[0]).at[READ_COUNTS] > 0);
    enable(run, group.fds[0], false);
    EXPECT(run, is_frozen(run, group.fds[0]));
    start(run, group);
    EXPECT(run, always_runs(run, group.fds[0]));
}

static void full_group(struct run *run)
{
    struct group group = start(run, open_general(run, run->general));

    EXPECT(run, group.opened == run->general);
    EXPECT(run, always_runs(run, group.fds[0]));
}

static void request_limit(struct run *run)
{
    struct event_attr events[] = {{.type = 999}, CLOCK, CLOCK, CLOCK};
    struct group group = open_request(run, &(struct group_request){events, 4, 2, CPU, -1});

    EXPECT(run, group.fds[0] == -ENOENT && group.opened == 2 && group.fds[3] == -EAGAIN);
    EXPECT(run, take(run, group.fds[1]).at[READ_MEMBERS] == 2);
}

static void oversized_power_group(struct run *run)
{
    struct group group = start(run, open_general(run, run->general + 2));

    EXPECT(run, group.opened == run->general && group.fds[run->general] == -EINVAL);
    EXPECT(run, always_runs(run, group.fds[0]));
}

static void oversized_arm_group(struct run *run)
{
    struct group group = start(run, open_general(run, run->general + 2));

    EXPECT(run, group.opened == run->general + 1 && group.fds[run->general + 1] == -EINVAL);
    EXPECT(run, is_stuck(run, group.fds[0]));
}

static void arm_cycle_counter(struct run *run)
{
    struct group full = start(run, open_general(run, run->general));
    struct group cycles = start(run, OPEN(run, RAW(0x11)));

    EXPECT(run, always_runs(run, full.fds[0]) && always_runs(run, cycles.fds[0]));
}

static void software_members(struct run *run)
{
    /* Not cpu-clock, which gains a little at each failed attempt to schedule its group. */
    struct event_attr events[MEMBERS_MAX] = {
        {.type = PERF_TYPE_SOFTWARE, .config = {PERF_COUNT_SW_PAGE_FAULTS_MAJ}}};

    for (size_t i = 1; i <= run->general; i++)
        events[i] = RAW(SIM_ANY_COUNTER);
    struct group group = start(run, open_events(run, events, run->general + 1));
    EXPECT(run, group.opened == run->general + 1 && always_runs(run, group.fds[0]));
    pin(run);
    EXPECT(run, is_stuck(run, group.fds[0]));
}

static void rotation(struct run *run)
{
    struct group first = start(run, open_general(run, run->general));

    start(run, open_general(run, run->general));
    EXPECT(run, runs_for(run, first.fds[0], 1.0 / 2));
    start(run, open_general(run, run->general));
    EXPECT(run, runs_for(run, first.fds[0], 1.0 / 3));
}

static void rotation_by_one(struct run *run)
{
    struct group first = start(run, open_general(run, run->general / 2));

    start(run, open_general(run, run->general / 2));
    start(run, open_general(run, run->general / 2));
    EXPECT(run, runs_for(run, first.fds[0], 2.0 / 3));
}

static void starvation(struct run *run)
{
    struct group group = start(run, open_general(run, run->general));

    EXPECT(run, always_runs(run, group.fds[0]));
    pin(run);
    EXPECT(run, is_stuck(run, group.fds[0]));
    EXPECT(run, take(run, group.fds[0]).at[READ_RUNNING_NS] > 0);
    EXPECT(run, open_general(run, run->general).opened == run->general);
    unpin_all(run);
    EXPECT(run, resumes(run, group.fds[0]));
}

static void stuck_neighbour(struct run *run)
{
    pin(run);
    struct group stuck = start(run, open_general(run, run->general));
    struct group single = start(run, open_general(run, 1));

    EXPECT(run, runs_for(run, single.fds[0], 1.0 / 2));
    enable(run, stuck.fds[0], false);
    EXPECT(run, resumes(run, single.fds[0]));
}

static void member_closed(struct run *run)
{
    pin(run);
    struct group group = start(run, open_general(run, run->general));

    EXPECT(run, is_stuck(run, group.fds[0]));
    close_fd(run, group.fds[run->general - 1]);
    EXPECT(run, resumes(run, group.fds[0]));
    EXPECT(run, take(run, group.fds[0]).at[READ_MEMBERS] == run->general - 1);
}

static void leader_closed(struct run *run)
{
    struct group group = start(run, open_general(run, 3));

    EXPECT(run, take(run, group.fds[2]).at[READ_MEMBERS] == 3);
    close_fd(run, group.fds[0]);
    EXPECT(run, take(run, group.fds[2]).at[READ_MEMBERS] == 1);
    EXPECT(run, resumes(run, group.fds[2]));
}

static void pinned_error_state(struct run *run)
{
    for (size_t i = 0; i < run->general; i++)
        EXPECT(run, take(run, pin(run)).words == READ_COUNTS + 1);
    int late = bed_pin(run->bed, CPU, SIM_ANY_COUNTER);
    EXPECT(run, take(run, late).words == 0);
    unpin_all(run);
    bed_wait(run->bed, MOMENT_MS);
    EXPECT(run, take(run, late).words == 0);
    enable(run, late, true);
    EXPECT(run, always_runs(run, late));
    bed_unpin(run->bed, late);
}

static void offline(struct run *run)
{
    struct group group =
        start(run, OPEN(run, RAW(SIM_ANY_COUNTER), GENERIC(0), RAW(SIM_ANY_COUNTER)));
    struct group clock = start(run, OPEN(run, CLOCK));

    EXPECT(run, always_runs(run, group.fds[0]));
    uint64_t cycles = take(run, group.fds[0]).at[READ_COUNTS + 1];
    bed_wait(run->bed, MOMENT_MS);
    bed_set_online(run->bed, CPU, false);
    EXPECT(run, take(run, group.fds[0]).words == READ_COUNTS + 1);
    struct reading member = take(run, group.fds[1]);
    EXPECT(run, member.at[READ_MEMBERS] == 1 && member.at[READ_COUNTS] > cycles);
    EXPECT(run, member.at[READ_ENABLED_NS] >= MOMENT_MS * MILLISECOND_NS);
    EXPECT(run, is_frozen(run, group.fds[0]) && is_frozen(run, group.fds[1]));
    EXPECT(run, is_frozen(run, clock.fds[0]));
    EXPECT(run, open_general(run, 1).fds[0] == -ENODEV && OPEN(run, CLOCK).fds[0] == -ENODEV);
    bed_set_online(run->bed, CPU, true);
    EXPECT(run, is_frozen(run, group.fds[0]) && is_frozen(run, clock.fds[0]));
    EXPECT(run, always_runs(run, start(run, open_general(run, run->general)).fds[0]));
    EXPECT(run, is_frozen(run, group.fds[0]));
}

static void enabled_after_hotplug(struct run *run)
{
    struct group group = start(run, open_general(run, 1));

    bed_set_online(run->bed, CPU, false);
    bed_set_online(run->bed, CPU, true);
    start(run, group);
    start(run, open_general(run, 1));
    EXPECT(run, is_stuck(run, group.fds[0]));
}

static void refusals(struct run *run)
{
    struct event_attr event = RAW(SIM_ANY_COUNTER);

    EXPECT(run,
           open_request(run, &(struct group_request){&event, 1, 1, 4000, -1}).fds[0] == -EINVAL);
    EXPECT(run, OPEN(run, GENERIC(PERF_COUNT_HW_REF_CPU_CYCLES)).fds[0] ==
                    (run->power ? -EOPNOTSUPP : -ENOENT));
    event.exclude = EXCLUDE_IDLE;
    EXPECT(run, run->power || OPEN(run, event).fds[0] == -EOPNOTSUPP);
}

static void idle_cgroup(struct run *run)
{
    struct event_attr event = GENERIC(PERF_COUNT_HW_CPU_CYCLES);
    struct group_request request = {&event, 1, 1, CPU, bed_cgroup_open(run->bed)};
    struct group group = start(run, open_request(run, &request));

    bed_wait(run->bed, MOMENT_MS);
    EXPECT(run, is_frozen(run, group.fds[0]) && !take(run, group.fds[0]).at[READ_ENABLED_NS]);
    EXPECT(run, always_runs(run, start(run, open_general(run, run->general)).fds[0]));
    bed_cgroup_remove(run->bed, request.cgroup_fd);
    EXPECT(run, is_frozen(run, group.fds[0]));
    EXPECT(run, open_request(run, &request).fds[0] == -ENOENT);
    bed_cgroup_close(run->bed, request.cgroup_fd);
}

static void power_same_pmc(struct run *run)
{
    EXPECT(run, OPEN(run, RAW(0x1001e), RAW(0x10002)).fds[1] == -EINVAL);
    struct group first = start(run, OPEN(run, RAW(0x1001e)));
    start(run, OPEN(run, RAW(0x10002)));
    EXPECT(run, runs_for(run, first.fds[0], 1.0 / 2));
}

static void power_fixed_pmcs(struct run *run)
{
    struct group six = start(run, OPEN(run, RAW(0x600f4), RAW(0x500fa), RAW(0x100f8), RAW(0x200fe),
                                       RAW(0x300fe), RAW(0x400f6)));

    EXPECT(run, six.opened == 6 && always_runs(run, six.fds[0]));
    EXPECT(run, OPEN(run, RAW(0x5001e), RAW(0x6001e), RAW(0x700f4)).opened == 0);
}

static void power_alternatives(struct run *run)
{
    bool ten = strcmp(run->bed->machine, "power10") == 0;

    EXPECT(run, OPEN(run, RAW(0x200fe), RAW(0x200f4)).opened == (ten ? 1 : 2));
    EXPECT(run, OPEN(run, RAW(0x400f6), RAW(0x400fa)).opened == (ten ? 1 : 2));
    EXPECT(run, OPEN(run, RAW(0x300fe), RAW(0x3e054)).opened == (ten ? 1 : 2));
    EXPECT(run,
           OPEN(run, RAW(0x100f8), RAW(0x200fe), RAW(0x300fe), RAW(0x400f6), RAW(0x1e), RAW(0x2))
                   .opened == (ten ? 6 : 4));
    if (strcmp(run->bed->machine, "power9") == 0)
        EXPECT(run, OPEN(run, RAW(0x16880)).fds[0] == -EINVAL);
}

static const struct {
    const char *machines; /* a prefix */
    void (*run)(struct run *run);
    const char *behaviour;
} scenarios[] = {
    {"", disabled_group, "a group counts and ages only while its leader is enabled"},
    {"", full_group, "a group that fills the general counters always runs"},
    {"", request_limit, "the first event that opens leads, and the limit ends a request"},
    {"power", oversized_power_group, "the member that does not fit is refused"},
    {"neoverse", oversized_arm_group, "a group of one too many opens and never runs"},
    {"neoverse", arm_cycle_counter, "cycles have a counter of their own"},
    {"", software_members, "a software leader takes no counter and shares its group's fate"},
    {"", rotation, "groups that do not fit together take equal turns"},
    {"", rotation_by_one, "each rotation moves one group"},
    {"", starvation, "a pinned competitor stops a full group until it leaves"},
    {"", stuck_neighbour, "a stuck group halves the time of an event beside it"},
    {"", member_closed, "a stuck group runs once it has lost a member"},
    {"", leader_closed, "members count on alone when their leader is closed"},
    {"", pinned_error_state, "a pinned event with no counter reads nothing until it is enabled"},
    {"", offline, "an offline CPU dissolves its groups and freezes them for good"},
    {"", enabled_after_hotplug, "an event enabled after hotplug ages and never runs"},
    {"", refusals, "a wrong CPU and an unmapped event are refused"},
    {"", idle_cgroup, "an idle cgroup reads all zeros and takes no counter"},
    {"power", power_same_pmc, "two events for one PMC cannot be grouped, and take turns"},
    {"power", power_fixed_pmcs, "PMC5 and PMC6 take one code each"},
    {"power", power_alternatives, "the driver swaps only the codes that it knows"},
};

int main(int argc, char **argv)
{
    struct bed bed;
    bool failed = false;

    if (argc != 2)
        errx(2, "usage: scenarios MACHINE|--real");
    bed_open(&bed, strcmp(argv[1], "--real") == 0 ? NULL : argv[1]);
    for (size_t i = 0; i < COUNT_OF(scenarios); i++) {
        bool power = text_starts(bed.machine, "power");
        struct run run = {.bed = &bed, .general = power ? 4 : 6, .power = power};
        if (!text_starts(bed.machine, scenarios[i].machines))
            continue;
        scenarios[i].run(&run);
        unpin_all(&run);
        while (run.fds.count--)
            if (run.fds.at[run.fds.count] >= 0)
                bed.kernel->close(bed.kernel, run.fds.at[run.fds.count], PERF_TYPE_RAW);
        free(run.fds.at);
        free(run.pins.at);
        printf("%s: %s %s: %s\n", run.failed ? "FAIL" : "PASS", bed.sim ? "simulated" : "real",
               bed.machine, scenarios[i].behaviour);
        failed |= run.failed;
    }
    bed_close(&bed);
    return failed;
}
