/*
 * Random fetches, competitors, hotplug, reservations, reloads and failures, with every value
 * checked against the truth. SIM_SEEDS=FIRST-LAST picks other seeds, and SIM_TRACE=1 prints each
 * step.
 */
#include "tests/sim/watch.h"

#include <errno.h>

enum {
    CPUS = 4,
    HARDWARE_EVENTS = 14,
    SOFTWARE = HARDWARE_EVENTS, /* the index of the one software event */
    EVENTS,
    PORTABLE = 8,
    STEPS = 250,
    SEEDS = 160,
};

/* The longest that an estimate may trail the truth: a few turns of all of the groups. */
#define LAG_NS MS(2500)
/* A CPU that goes with no uevent is noticed by its enabled time, which takes a moment to tell. */
#define UNNOTICED_NS MS(30)

/* One event on one CPU, and what the script knows of its chances to count. */
struct subject {
    struct watch watch;
    double per_ns;
    uint64_t allowed_ns; /* in all, while it was configured, online and not yielded */
    uint64_t allowed_at_value_ns;
    uint64_t valued_ns;  /* when it last had a value */
    uint64_t starved_ns; /* when it was first fetched in the present starvation, or 0 */
    uint64_t looked_ns;
    struct detail detail;
    bool dropped; /* from the configuration, at some time */
};

struct world {
    struct rig *rig;
    unsigned seed;
    int step;
    bool traced;
    uint64_t random;
    uint64_t accounted_ns;
    uint64_t troubled_ns; /* the last change of any kind */
    bool configured[EVENTS];
    bool yielded[CPUS];
    int pinned[CPUS];
    uint64_t offline_ns[CPUS];
    struct subject subjects[EVENTS][CPUS];
    struct watch portable[PORTABLE];
    double portable_at_start[PORTABLE];
};

static int pick(struct world *world, int choices)
{
    world->random = world->random * UINT64_C(6364136223846793005) + UINT64_C(1442695040888963407);
    return (int)((world->random >> 33) % (uint64_t)choices);
}

static uint64_t now_ns(const struct world *world)
{
    return sim_now_ns(world->rig->sim);
}

static void PRINTF_LIKE(2, 3) trace(const struct world *world, const char *format, ...)
{
    va_list args;

    if (!world->traced)
        return;
    fprintf(stderr, "%3d %10.6f ", world->step, (double)now_ns(world) / 1e9);
    va_start(args, format);
    vfprintf(stderr, format, args);
    va_end(args);
    fputc('\n', stderr);
}

static bool may_count(const struct world *world, int event, int cpu)
{
    return world->configured[event] && sim_is_online(world->rig->sim, cpu) &&
           (event == SOFTWARE || !world->yielded[cpu]);
}

/* Called before whatever may_count() depends on changes, and before values are judged. */
static void account(struct world *world)
{
    for (int at = 0; at < EVENTS * CPUS; at++) {
        struct subject *subject = &world->subjects[at / CPUS][at % CPUS];
        if (may_count(world, at / CPUS, at % CPUS))
            subject->allowed_ns += now_ns(world) - world->accounted_ns;
        else
            subject->starved_ns = 0;
        subject->dropped |= !world->configured[at / CPUS];
    }
    world->accounted_ns = now_ns(world);
}

#define rule(condition, broken)                                                                    \
    require(condition, "seed %u, step %d, %s: %s on CPU %d %s", world->seed, world->step,          \
            world->rig->machine, subject->watch.title, subject->watch.cpu, broken)

static void judge_starvation(struct world *world, struct subject *subject, int pinned)
{
    if (pinned < sim_general_counters(world->rig->sim, 0)) {
        subject->starved_ns = 0;
    } else if (!subject->starved_ns) {
        subject->starved_ns = now_ns(world);
    } else if (now_ns(world) > subject->starved_ns + LAG_NS) {
        rule(!subject->watch.valued, "has a value while starved");
        /* Now that it has been told, none of this time may be filled in later. */
        uint64_t known_ns = now_ns(world) - subject->looked_ns;
        if (subject->looked_ns > subject->starved_ns + LAG_NS &&
            world->troubled_ns < subject->looked_ns)
            subject->allowed_ns -= known_ns < subject->allowed_ns ? known_ns : subject->allowed_ns;
    }
}

static void judge_detail(const struct world *world, struct subject *subject)
{
    struct detail old = subject->detail;
    struct detail new = rig_detail(world->rig, subject->watch.title, subject->watch.cpu);

    rule(new.count >= old.count &&new.enabled_ns >= old.enabled_ns &&new.running_ns >=
             old.running_ns,
         "has raw figures that went back");
    rule(new.running_ns <= new.enabled_ns &&new.dutycycle > 0 && new.dutycycle <= 1,
         "has impossible times");
    /* Counts that had no scale yet are missing: a new group's first sliver, a dropped name's last.
     */
    rule(subject->dropped ||
             (double)new.count <= subject->watch.value + subject->per_ns *(double)MS(5),
         "has a value below its raw count");
    subject->detail = new;
}

static void judge(struct world *world, int event, int cpu)
{
    struct subject *subject = &world->subjects[event][cpu];
    double before = subject->watch.value;

    watch_look(&subject->watch);
    account(world);
    double value_ns = subject->watch.value / subject->per_ns;
    double grown_ns = (subject->watch.value - before) / subject->per_ns;
    double slack_ns = (double)MS(1) + 2 / subject->per_ns;
    trace(world, "    %s on %d: %.6f s%s, of %.6f", subject->watch.title, cpu, value_ns / 1e9,
          subject->watch.valued ? "" : " (none)", (double)subject->allowed_ns / 1e9);
    if (event != SOFTWARE && may_count(world, event, cpu))
        judge_starvation(world, subject, world->pinned[cpu]);
    subject->looked_ns = now_ns(world);
    if (!subject->watch.valued)
        return;

    bool unnoticed = now_ns(world) < world->offline_ns[cpu] + UNNOTICED_NS;
    rule(may_count(world, event, cpu) || (unnoticed && !sim_is_online(world->rig->sim, cpu)),
         "has a value while offline, yielded or not configured");
    rule(value_ns <= (double)subject->allowed_ns * (1 + EXACT) + slack_ns,
         "has counted more than could have happened");
    rule(grown_ns <= (double)(subject->allowed_ns + LAG_NS - subject->allowed_at_value_ns) * 1.001,
         "spikes");
    if (subject->valued_ns > world->troubled_ns + LAG_NS && !world->rig->rivals.count)
        rule(grown_ns + slack_ns + (event == SOFTWARE ? 0 : (double)LAG_NS) >=
                 (double)(now_ns(world) - subject->valued_ns),
             "is frozen");
    judge_detail(world, subject);
    subject->valued_ns = now_ns(world);
    subject->allowed_at_value_ns = subject->allowed_ns;
}

/* Portable metrics and their sums, where the machine and the configuration give them. */
static void judge_portable(struct world *world)
{
    for (int i = 0; i < PORTABLE; i++) {
        struct watch *watch = &world->portable[i];
        watch_look(watch);
        /* A difference runs ahead while the term that it subtracts waits for its turn. */
        bool difference =
            watch->quantity == SIM_BACKEND_BOUND || watch->quantity == SIM_BAD_SPECULATION;
        double lead = difference ? watch->truth * (double)MS(300) / (double)now_ns(world) : 0;
        require(!watch->valued ||
                    watch->value <= (watch->truth - world->portable_at_start[i]) * 1.01 + lead,
                "seed %u, step %d: %s has counted %g, and only %g happened", world->seed,
                world->step, watch->title, watch->value,
                watch->truth - world->portable_at_start[i]);
    }
}

static void fetch(struct world *world)
{
    bool all = pick(world, 3);

    trace(world, "fetch");
    rig_fetch(world->rig);
    for (int event = 0; event < EVENTS; event++)
        for (int cpu = 0; cpu < CPUS; cpu++)
            if (all || !pick(world, 8))
                judge(world, event, cpu);
    if (all)
        judge_portable(world);
}

static void pass_time(struct world *world)
{
    static const uint64_t spans_ns[] = {MS(1) / 10, MS(2), MS(20), MS(150), MS(800), SECONDS(5)};
    uint64_t span_ns = spans_ns[pick(world, COUNT_OF(spans_ns))];

    for (int times = 1 + pick(world, 4); times > 0; times--) {
        rig_run(world->rig, span_ns / 2 + span_ns * (uint64_t)pick(world, 100) / 100);
        if (pick(world, 4))
            fetch(world);
    }
}

static char *choose_config(struct world *world)
{
    int odds = 1 + pick(world, 6);
    int first = pick(world, HARDWARE_EVENTS);
    bool braces = !pick(world, 3);
    char *config = text_copy(pick(world, 3) ? "" : "use base memory energy slots\n");

    if (!pick(world, 3))
        text_append(&config, "use topdown\n");
    for (int i = 0; i < HARDWARE_EVENTS; i++) {
        int event = (first + i) % HARDWARE_EVENTS;
        bool grouped = braces && i < 2;
        world->configured[event] = grouped || event == 0 || pick(world, 6) < odds;
        if (world->configured[event])
            text_append(&config, "%scpu/config=%#x/ name=e%d%s", grouped && !i ? "{" : "",
                        (unsigned)rig_event_code(event), event,
                        !grouped ? "\n"
                        : i      ? "}\n"
                                 : ", ");
    }
    world->configured[SOFTWARE] = pick(world, 5);
    if (world->configured[SOFTWARE])
        text_append(&config, "context-switches name=switches\n");
    trace(world, "configuration:\n%s", config);
    return config;
}

static void reload(struct world *world)
{
    char *config = choose_config(world);

    rig_reload(world->rig, config);
    free(config);
}

static void compete(struct world *world)
{
    int cpu = pick(world, CPUS);
    int general = sim_general_counters(world->rig->sim, cpu);
    int count = pick(world, 2) ? general : 1 + pick(world, general);
    int groups = pick(world, 2) ? 0 : 1 + pick(world, 2);

    if (!sim_is_online(world->rig->sim, cpu))
        return;
    trace(world, "CPU %d gets competitors: %d groups (0: pinned) of %d", cpu, groups, count);
    if (groups) {
        rig_compete(world->rig, cpu, groups, count);
    } else {
        rig_pin(world->rig, cpu, count);
        world->pinned[cpu] += count;
    }
}

static void end_starvation(struct world *world, int cpu)
{
    world->pinned[cpu] = 0;
    for (int event = 0; event < EVENTS; event++)
        world->subjects[event][cpu].starved_ns = 0;
}

static void dismiss(struct world *world)
{
    trace(world, "the competitors leave");
    rig_dismiss(world->rig);
    for (int cpu = 0; cpu < CPUS; cpu++)
        end_starvation(world, cpu);
}

static void hotplug(struct world *world)
{
    int cpu = 1 + pick(world, CPUS - 1);
    bool announced = pick(world, 3);

    for (int times = 1 + pick(world, 2); times > 0; times--) {
        bool online = !sim_is_online(world->rig->sim, cpu);
        trace(world, "CPU %d goes %s%s", cpu, online ? "online" : "offline",
              announced ? "" : " unannounced");
        account(world);
        rig_set_online(world->rig, cpu, online, announced);
        end_starvation(world, cpu);
        if (!online)
            world->offline_ns[cpu] = announced ? 0 : now_ns(world);
    }
}

static void reserve(struct world *world)
{
    static const char *const lists[] = {"", "", "", "0-3", "1", "2-3"};
    const char *list = lists[pick(world, COUNT_OF(lists))];
    struct cpuset cpus = {0};

    trace(world, "reserved: %s", list);
    rig_yield(world->rig, list, pick(world, 2) ? list : "");
    cpuset_parse(&cpus, list);
    for (int cpu = 0; cpu < CPUS; cpu++) {
        world->yielded[cpu] = cpuset_has(&cpus, cpu);
        require(!world->yielded[cpu] || !sim_census(world->rig->sim, cpu).enabled_core_groups,
                "seed %u: a reserved CPU still has counters", world->seed);
    }
    cpuset_clear(&cpus);
}

static void stall(struct world *world)
{
    trace(world, "the agent is held up");
    sim_pass(world->rig->sim, MS(1) << pick(world, 14));
}

static void fail_calls(struct world *world)
{
    static const struct sim_fault faults[] = {
        {.kind = SIM_OPEN_FAILS, .error = EBUSY},
        {.kind = SIM_OPEN_FAILS, .error = EMFILE},
        {.kind = SIM_OPEN_FAILS, .error = ENOMEM},
        {.kind = SIM_ENABLE_FAILS, .error = EIO},
        {.kind = SIM_READ_FAILS, .error = EIO},
        {.kind = SIM_READ_SHORT},
        {.kind = SIM_READ_ZERO},
    };
    int which = pick(world, COUNT_OF(faults));
    struct sim_fault fault = faults[which];

    fault.after = (unsigned)pick(world, 6);
    fault.times = 1 + (unsigned)pick(world, 12);
    trace(world, "fault %d, %u times after %u", which, fault.times, fault.after);
    sim_add_fault(world->rig->sim, &fault);
    world->troubled_ns = NEVER_NS - LAG_NS;
    fetch(world);
    pass_time(world);
    sim_clear_faults(world->rig->sim);
}

static void watch_portable(struct world *world)
{
    struct rig *rig = world->rig;
    struct watch watches[PORTABLE] = {
        watch_cpu(rig, "cpu.cycles", SIM_CYCLES, 1),
        watch_cpu(rig, "cpu.topdown.retiring", SIM_RETIRING, 2),
        watch_cpu(rig, "cpu.topdown.backend_bound", SIM_BACKEND_BOUND, 2),
        watch_socket(rig, "cpu.topdown.bad_speculation", SIM_BAD_SPECULATION, 3),
        watch_socket(rig, "cpu.instructions", SIM_INSTRUCTIONS, 3),
        watch_socket(rig, "cpu.llc_misses", SIM_LLC_MISSES, 3),
        watch_socket(rig, "socket.memory.read_bytes", SIM_READ_BYTES, 3),
        watch_socket(rig, "socket.energy.package_joules", SIM_PACKAGE_JOULES, 3),
    };

    for (int i = 0; i < PORTABLE; i++) {
        world->portable[i] = watches[i];
        world->portable_at_start[i] = watch_truth(&watches[i]);
    }
}

static void begin(struct world *world)
{
    static const char *const machines[][2] = {
        {"power9", NULL},      {"power10", UNKNOWN_POWER},   {"zen3", NULL}, {"zen3", UNKNOWN_X86},
        {"neoverse-n1", NULL}, {"neoverse-n1", UNKNOWN_ARM}, {"skx", NULL},  {"spr", NULL},
        {"zen4", NULL},
    };
    const char *const *machine = machines[world->seed % COUNT_OF(machines)];
    struct rig *rig = world->rig = rig_new(machine[0], CPUS, machine[1]);
    char *config = choose_config(world);

    world->accounted_ns = world->troubled_ns = now_ns(world);
    rig_start(rig, config);
    free(config);
    watch_portable(world);
    for (int event = 0; event < EVENTS; event++) {
        for (int cpu = 0; cpu < CPUS; cpu++) {
            struct subject *subject = &world->subjects[event][cpu];
            subject->watch = event == SOFTWARE
                                 ? watch_cpu(rig, "switches", SIM_CONTEXT_SWITCHES, cpu)
                                 : watch_event(rig, event, cpu);
            subject->per_ns = watch_truth(&subject->watch) / (double)now_ns(world);
        }
    }
}

/* Once all is well again, everything counts, and truly. */
static void recover(struct world *world)
{
    struct rig *rig = world->rig;

    trace(world, "all is well");
    account(world);
    dismiss(world);
    rig_yield(rig, "", "");
    for (int cpu = 0; cpu < CPUS; cpu++) {
        world->yielded[cpu] = false;
        rig_set_online(rig, cpu, true, true);
    }
    world->troubled_ns = now_ns(world);
    for (int second = 0; second < 40; second++) {
        rig_run(rig, SECONDS(1));
        rig_fetch(rig);
        for (int at = 0; at < EVENTS * CPUS; at++) {
            judge(world, at / CPUS, at % CPUS);
            if (second == 3)
                watch_restart(&world->subjects[at / CPUS][at % CPUS].watch);
        }
        judge_portable(world);
        for (int i = 0; second == 3 && i < PORTABLE; i++)
            watch_restart(&world->portable[i]);
    }
    for (struct watch *watch = world->portable; watch < world->portable + PORTABLE; watch++)
        if (rig_series(rig, watch->title)->terms.count)
            assert_true_values(watch, 0.02);
    for (int at = 0; at < EVENTS * CPUS; at++) {
        const struct subject *subject = &world->subjects[at / CPUS][at % CPUS];
        if (!world->configured[at / CPUS])
            continue;
        rule(!subject->watch.gaps, "has gaps long after the last trouble");
        rule(fabs(watch_accuracy(&subject->watch) - 1) < 0.02,
             "is not true after the last trouble");
    }
}

START_TEST(the_value_rules_hold_whatever_happens)
{
    static void (*const troubles[])(struct world * world) = {
        compete, compete, dismiss, dismiss, hotplug, hotplug, reserve, reload, fail_calls, stall,
    };
    struct world *world = alloc_zero(1, sizeof(*world));

    world->random = world->seed = (unsigned)_i;
    world->traced = getenv("SIM_TRACE");
    begin(world);
    int calm = 1 + pick(world, 5);
    for (; world->step < STEPS; world->step++) {
        if (pick(world, calm + 1)) {
            pass_time(world);
            continue;
        }
        account(world);
        world->troubled_ns = now_ns(world);
        troubles[pick(world, COUNT_OF(troubles))](world);
        world->troubled_ns = now_ns(world);
        if (pick(world, 2))
            fetch(world);
    }
    recover(world);
    rig_free(world->rig);
    free(world);
}
END_TEST

Suite *test_suite(void)
{
    Suite *suite = suite_create("property");
    TCase *cases = tcase_create("property");
    const char *seeds = getenv("SIM_SEEDS");
    long first = seeds ? strtol(seeds, NULL, 10) : 0;
    long last = seeds ? labs(strtol(strchr(seeds, '-') ?: seeds, NULL, 10)) : SEEDS - 1;

    tcase_add_loop_test(cases, the_value_rules_hold_whatever_happens, (int)first, (int)last + 1);
    suite_add_tcase(suite, cases);
    return suite;
}
