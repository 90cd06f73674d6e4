/* What counting costs the machine, in calls and wake-ups. */
#include "tests/sim/watch.h"

static size_t reads_since(struct rig *rig, size_t *mark)
{
    size_t before = *mark;

    *mark = sim_totals(rig->sim).reads;
    return *mark - before;
}

START_TEST(a_full_fetch_reads_each_group_once)
{
    struct rig *rig = rig_running(_i ? "zen4" : "spr", 8, NULL, NULL);
    size_t groups = 0, mark = 0;

    for (int cpu = 0; cpu < 8; cpu++)
        groups += sim_census(rig->sim, cpu).groups;
    reads_since(rig, &mark);
    rig_fetch_all(rig);
    rig_sum(rig, "cpu.cycles");
    rig_socket_sum(rig, "socket.memory.total_bytes", 1);
    rig_detail(rig, "INSTRUCTIONS_RETIRED", 3);
    counters_active(rig->agent->counters);
    ck_assert_uint_eq(reads_since(rig, &mark), groups);
    rig_free(rig);
}
END_TEST

START_TEST(a_fetch_reads_only_the_groups_and_cpus_that_it_names)
{
    struct rig *rig = rig_counting("spr", 8, NULL, 24);
    size_t on_five = sim_reads_on(rig->sim, 5), mark = 0;

    reads_since(rig, &mark);
    for (int i = 0; i < 100; i++) {
        rig_run(rig, MS(500));
        assert_valued(rig, "e9", 5);
    }
    ck_assert_uint_eq(reads_since(rig, &mark), 100);
    ck_assert_uint_eq(sim_reads_on(rig->sim, 5) - on_five, 100);
    rig_fetch(rig);
    ck_assert_uint_eq(reads_since(rig, &mark), 0);
    rig_socket_sum(rig, "e9", 1);
    ck_assert_uint_eq(reads_since(rig, &mark), 4);
    rig_free(rig);
}
END_TEST

static const struct {
    const char *machine;
    const char *edits;
    const char *config;
} idlers[] = {
    {"vm", NULL, NULL},
    {"power9", NULL, NULL},
    {"neoverse-n1", NULL, NULL},
    {"spr", NULL, "use base memory"},
    {"skx", NULL, "use base flops cache tlb"},
    {"zen3", UNKNOWN_X86, "use base branches\nr90\nr91\nr92\nr93\nr94\nr95"},
};

START_TEST(an_idle_agent_has_no_deadline)
{
    struct rig *rig = rig_running(idlers[_i].machine, 2, idlers[_i].edits, idlers[_i].config);

    rig_poll(rig, SECONDS(3), SECONDS(1));
    rig_run(rig, SECONDS(300));
    ck_assert_msg(agent_deadline_ns(rig->agent) == NEVER_NS, "case %d", _i);
    rig_free(rig);
}
END_TEST

START_TEST(an_idle_agent_sleeps_through_starvation_and_reservations)
{
    struct rig *rig = rig_counting("power9", 2, NULL, 4);

    rig_pin(rig, 1, _i ? 4 : 2);
    rig_poll(rig, SECONDS(2), MS(100));
    rig_yield(rig, "0", "");
    rig_run(rig, SECONDS(300));
    rig->wakeups = 0;
    rig_run(rig, SECONDS(3600));
    ck_assert_uint_eq(rig->wakeups, 0);
    rig_free(rig);
}
END_TEST

START_TEST(periodic_reads_touch_only_the_events_that_need_them)
{
    struct rig *rig = rig_running("spr", 8, NULL, "use base memory energy");
    size_t on_one = sim_reads_on(rig->sim, 1), mark = 0;

    reads_since(rig, &mark);
    rig_run(rig, SECONDS(3600));
    size_t reads = reads_since(rig, &mark);
    ck_assert_uint_ge(reads, 2 * 59);
    ck_assert_uint_le(reads, 2 * 400);
    ck_assert_uint_eq(sim_reads_on(rig->sim, 1), on_one);
    rig_free(rig);
}
END_TEST

START_TEST(a_large_machine_opens_in_slices_and_each_event_once)
{
    struct rig *rig = rig_new("spr", 1000, NULL);
    char *config = rig_events(400);
    uint64_t longest_ns = 0;

    rig_start(rig, config);
    while (agent_deadline_ns(rig->agent) <= sim_now_ns(rig->sim)) {
        uint64_t start_ns = sim_now_ns(rig->sim);
        agent_work(rig->agent);
        if (sim_now_ns(rig->sim) - start_ns > longest_ns)
            longest_ns = sim_now_ns(rig->sim) - start_ns;
    }
    ck_assert_uint_le(longest_ns, MS(20));
    rig_settle(rig);
    ck_assert_uint_eq(sim_totals(rig->sim).opens, 400 * 1000);
    rig_run(rig, SECONDS(3600));
    assert_events_true(rig, 400, 999, SECONDS(7200), SECONDS(3600), 0.001);
    free(config);
    rig_free(rig);
}
END_TEST

Suite *test_suite(void)
{
    Suite *suite = suite_create("cost");
    TCase *cases = tcase_create("cost");

    tcase_add_loop_test(cases, a_full_fetch_reads_each_group_once, 0, 2);
    tcase_add_test(cases, a_fetch_reads_only_the_groups_and_cpus_that_it_names);
    tcase_add_loop_test(cases, an_idle_agent_has_no_deadline, 0, COUNT_OF(idlers));
    tcase_add_loop_test(cases, an_idle_agent_sleeps_through_starvation_and_reservations, 0, 2);
    tcase_add_test(cases, periodic_reads_touch_only_the_events_that_need_them);
    tcase_add_test(cases, a_large_machine_opens_in_slices_and_each_event_once);
    suite_add_tcase(suite, cases);
    return suite;
}
