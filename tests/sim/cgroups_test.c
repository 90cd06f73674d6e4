/* A cgroup's counters, whose times advance only while it runs. */
#include "tests/sim/watch.h"

#include <sys/param.h>

#define SECTION "[cgroups]\npath *\nuse base\n"

static const struct layout *cgroup_layout(const struct rig *rig)
{
    return &rig->agent->plan->cgroups.at[0].layout;
}

static int start_cgroup(struct rig *rig)
{
    int cgroup_fd = sim_cgroup_new(rig->sim);

    rig->also = counters_new(sim_kernel(rig->sim), cgroup_fd);
    counters_apply(rig->also, cgroup_layout(rig), rig->agent->machine);
    rig_run(rig, SECONDS(1));
    return cgroup_fd;
}

static const struct series *cgroup_series(const struct rig *rig, const char *name)
{
    array_each (series, &cgroup_layout(rig)->series)
        if (strcmp((*series)->name, name) == 0)
            return *series;
    ck_abort_msg("the cgroup has no %s", name);
}

static double cgroup_sum(struct rig *rig, const char *name)
{
    double sum;

    rig_fetch(rig);
    return counters_sum(rig->also, cgroup_series(rig, name), &sum) ? sum : NAN;
}

/* Runs the cgroup on a CPU for a while. Returns how much of a quantity that came to. */
static double run_cgroup(struct rig *rig, int cgroup_fd, int cpu, uint64_t duration_ns,
                         enum sim_quantity quantity)
{
    double before = sim_truth(rig->sim, quantity, cpu);

    sim_cgroup_run(rig->sim, cgroup_fd, cpu);
    rig_run(rig, duration_ns);
    sim_cgroup_run(rig->sim, -1, cpu);
    return sim_truth(rig->sim, quantity, cpu) - before;
}

START_TEST(an_idle_cgroup_is_a_true_zero)
{
    struct rig *rig = rig_running("spr", 2, NULL, "use base\n" SECTION);

    start_cgroup(rig);
    size_t opens = sim_totals(rig->sim).opens;
    for (int i = 0; i < 10; i++) {
        ck_assert_double_eq(cgroup_sum(rig, "cycles"), 0);
        ck_assert_double_eq(cgroup_sum(rig, "clock"), 0);
        rig_run(rig, SECONDS(5));
    }
    ck_assert(counters_status(rig->also, cgroup_series(rig, "cycles"), true).counting);
    ck_assert_uint_eq(sim_totals(rig->sim).opens, opens);
    ck_assert_uint_eq(counters_deadline_ns(rig->also), NEVER_NS);
    rig_free(rig);
}
END_TEST

START_TEST(a_cgroup_counts_its_own_time_and_keeps_its_value_when_it_rests)
{
    struct rig *rig = rig_running("spr", 2, NULL, "use base\n" SECTION);
    struct watch system = watch_cpu(rig, "cpu.instructions", SIM_INSTRUCTIONS, 1);
    int cgroup_fd = start_cgroup(rig);
    double truth = 0;

    for (int i = 0; i < 20; i++) {
        truth += run_cgroup(rig, cgroup_fd, i % 2, i % 3 ? MS(70) : 50000, SIM_INSTRUCTIONS);
        watch_for(&system, 1, SECONDS(1), SECONDS(1));
        assert_near(rig, cgroup_sum(rig, "instructions"), truth, EXACT);
    }
    assert_true_values(&system, EXACT);
    assert_near(rig, rig_detail(rig, "INSTRUCTIONS_RETIRED", 1).dutycycle, 1, EXACT);
    rig_free(rig);
}
END_TEST

static const char *const machines[] = {"zen3", "skx",    "icx",     "spr",        "gnr",
                                       "adl",  "power9", "power10", "neoverse-v2"};

START_TEST(a_running_cgroup_takes_no_time_from_the_system_wide_counters)
{
    struct rig *rig = rig_running(machines[_i], strcmp(machines[_i], "adl") ? 2 : 0, NULL,
                                  "use base slots\n" SECTION "use slots cache");
    int cgroup_fd = start_cgroup(rig);

    for (int cpu = 0; cpu < sim_cpus(rig->sim); cpu++)
        sim_cgroup_run(rig->sim, cgroup_fd, cpu);
    rig_poll(rig, SECONDS(2), MS(500));
    array_each (series, &rig->agent->plan->system.series)
        require(!(*series)->terms.count ||
                    rig_status(rig, (*series)->title).state == STATE_COUNTING,
                "%s: %s is not counting all the time", rig->machine, (*series)->title);
    rig_free(rig);
}
END_TEST

START_TEST(a_cgroup_that_runs_in_short_slices_beside_another_tool_is_scaled)
{
    struct rig *rig = rig_running("spr", 2, NULL, SECTION);
    int cgroup_fd = start_cgroup(rig);
    double truth = 0;

    rig_compete(rig, 1, 1, 8);
    for (int i = 1; i <= 3000; i++) {
        truth += run_cgroup(rig, cgroup_fd, 1, MS(7), SIM_BRANCH_MISSES);
        rig_run(rig, MS(_i ? 3 : 90));
        if (i % 10 == 0)
            cgroup_sum(rig, "branch_misses");
    }
    assert_near(rig, cgroup_sum(rig, "branch_misses"), truth, 0.05);
    rig_free(rig);
}
END_TEST

START_TEST(a_cgroup_that_ran_with_no_counter_is_not_a_zero)
{
    struct rig *rig = rig_running("spr", 2, NULL, SECTION);
    int cgroup_fd = start_cgroup(rig);

    rig_pin(rig, 1, 8);
    sim_cgroup_run(rig->sim, cgroup_fd, 1);
    for (int i = 0; i < 20; i++) {
        rig_run(rig, MS(200));
        ck_assert(isnan(cgroup_sum(rig, "branch_misses")));
    }
    ck_assert_double_gt(cgroup_sum(rig, "clock"), 0);
    rig_dismiss(rig);
    for (int i = 0; i < 10; i++) {
        rig_run(rig, MS(200));
        cgroup_sum(rig, "branch_misses");
    }
    ck_assert_double_gt(cgroup_sum(rig, "branch_misses"), 0);
    rig_free(rig);
}
END_TEST

START_TEST(a_cgroup_that_shares_counters_with_another_tool_is_scaled)
{
    struct rig *rig = rig_running("spr", 2, NULL, SECTION);
    int cgroup_fd = start_cgroup(rig);
    double truth = 0;

    rig_compete(rig, 1, 1, 8);
    for (int i = 0; i < 30; i++) {
        truth += run_cgroup(rig, cgroup_fd, 1, MS(333), SIM_BRANCH_MISSES);
        rig_run(rig, MS(667));
        cgroup_sum(rig, "branch_misses");
    }
    assert_near(rig, cgroup_sum(rig, "branch_misses"), truth, 0.05);
    rig_free(rig);
}
END_TEST

static const struct bursts {
    uint64_t burst_ns;
    uint64_t pause_ns;
    uint64_t poll_ns;
} bursts[] = {
    {MS(1), MS(300), MS(10)},          {MS(3), MS(300), MS(10)},
    {MS(20), MS(300), MS(10)},         {MS(3), MS(300), SECONDS(60)},
    {MS(20), SECONDS(4), SECONDS(60)}, {MS(800), SECONDS(4), SECONDS(60)},
    {MS(800), MS(4200), SECONDS(5)},   {MS(800), MS(89200), SECONDS(10)},
};

START_TEST(a_cgroup_that_runs_in_bursts_beside_another_tool_is_scaled_at_any_polling_rate)
{
    const struct bursts *load = &bursts[_i / 2];
    struct rig *rig = rig_running("spr", 2, NULL, SECTION);
    int cgroup_fd = start_cgroup(rig);
    uint64_t period_ns = load->burst_ns + load->pause_ns;
    uint64_t end_ns = 200 * MAX(period_ns, load->poll_ns / 10);
    double truth = 0;

    rig_compete(rig, 1, 1 + _i % 2, 8);
    for (uint64_t now_ns = 0, step_ns; now_ns < end_ns; now_ns += step_ns) {
        uint64_t into_ns = now_ns % period_ns;
        bool running = into_ns < load->burst_ns;

        step_ns = MIN((running ? load->burst_ns : period_ns) - into_ns,
                      load->poll_ns - now_ns % load->poll_ns);
        if (running)
            truth += run_cgroup(rig, cgroup_fd, 1, step_ns, SIM_BRANCH_MISSES);
        else
            rig_run(rig, step_ns);
        if ((now_ns + step_ns) % load->poll_ns == 0)
            cgroup_sum(rig, "branch_misses");
    }
    assert_near(rig, cgroup_sum(rig, "branch_misses"), truth, 0.02);
    rig_free(rig);
}
END_TEST

/* It ends while the cgroup is idle, or within its next burst; or the cgroup never runs again. */
START_TEST(a_lock_out_that_begins_within_a_burst_is_not_scaled_for)
{
    struct rig *rig = rig_running("spr", 2, NULL, SECTION);
    int cgroup_fd = start_cgroup(rig);
    double counted = run_cgroup(rig, cgroup_fd, 1, MS(400), SIM_BRANCH_MISSES);

    rig_pin(rig, 1, 8);
    run_cgroup(rig, cgroup_fd, 1, MS(400), SIM_CLOCK);
    for (int fetch = 0; fetch < 5; fetch++) {
        rig_run(rig, SECONDS(1));
        ck_assert(isnan(cgroup_sum(rig, "branch_misses")));
    }
    if (_i == 1)
        run_cgroup(rig, cgroup_fd, 1, MS(400), SIM_CLOCK);
    rig_dismiss(rig);
    if (_i == 2)
        rig_run(rig, SECONDS(60));
    else
        counted += run_cgroup(rig, cgroup_fd, 1, MS(400), SIM_BRANCH_MISSES);
    rig_run(rig, SECONDS(1));
    /* A group that was split for starving loses a few turns as it is put together again. */
    assert_near(rig, cgroup_sum(rig, "branch_misses"), counted, _i == 1 ? 0.05 : 0.01);
    ck_assert_uint_eq(counters_deadline_ns(rig->also), NEVER_NS);
    rig_free(rig);
}
END_TEST

START_TEST(a_cgroup_counts_again_on_a_cpu_that_came_back)
{
    struct rig *rig = rig_running("spr", 2, NULL, SECTION);
    int cgroup_fd = start_cgroup(rig);
    double truth = run_cgroup(rig, cgroup_fd, 1, SECONDS(1), SIM_CYCLES);

    sim_set_online(rig->sim, 1, false);
    sim_set_online(rig->sim, 1, true);
    counters_cpu_stopped(rig->also, 1);
    counters_apply(rig->also, cgroup_layout(rig), rig->agent->machine);
    rig_run(rig, SECONDS(1));
    truth += run_cgroup(rig, cgroup_fd, 1, SECONDS(1), SIM_CYCLES);
    assert_near(rig, cgroup_sum(rig, "cycles"), truth, EXACT);
    rig_free(rig);
}
END_TEST

START_TEST(withheld_counters_have_no_values_and_leave_the_software_events)
{
    struct rig *rig = rig_running("spr", 2, NULL, SECTION);
    int cgroup_fd = start_cgroup(rig);

    counters_withhold(rig->also, true);
    rig_run(rig, MS(100));
    ck_assert_uint_eq(sim_census(rig->sim, 1).hardware_groups, 0);
    double clock = run_cgroup(rig, cgroup_fd, 1, SECONDS(1), SIM_CLOCK);
    ck_assert(isnan(cgroup_sum(rig, "cycles")));
    assert_near(rig, cgroup_sum(rig, "clock"), clock, EXACT);
    counters_withhold(rig->also, false);
    rig_run(rig, SECONDS(1));
    double cycles = run_cgroup(rig, cgroup_fd, 1, SECONDS(1), SIM_CYCLES);
    assert_near(rig, cgroup_sum(rig, "cycles"), cycles, EXACT);
    rig_free(rig);
}
END_TEST

START_TEST(a_cgroup_that_is_locked_out_whenever_it_runs_has_no_value_in_between)
{
    struct rig *rig = rig_running("spr", 2, NULL, SECTION);
    int cgroup_fd = start_cgroup(rig);

    rig_pin(rig, 1, 8);
    for (int burst = 0; burst < 30; burst++) {
        run_cgroup(rig, cgroup_fd, 1, _i ? MS(300) : MS(20), SIM_CLOCK);
        for (int fetch = 0; fetch < 5; fetch++) {
            rig_run(rig, SECONDS(1));
            double value = cgroup_sum(rig, "branch_misses");
            require(burst < 6 || isnan(value), "it is %g after %d bursts", value, burst);
        }
    }
    rig_dismiss(rig);
    if (_i)
        rig_run(rig, SECONDS(60));
    double truth = _i ? 0 : run_cgroup(rig, cgroup_fd, 1, MS(20), SIM_BRANCH_MISSES);
    assert_near(rig, cgroup_sum(rig, "branch_misses"), truth, 0.01);
    rig_free(rig);
}
END_TEST

Suite *test_suite(void)
{
    Suite *suite = suite_create("cgroups");
    TCase *cases = tcase_create("cgroups");

    tcase_add_test(cases, an_idle_cgroup_is_a_true_zero);
    tcase_add_test(cases, a_cgroup_counts_its_own_time_and_keeps_its_value_when_it_rests);
    tcase_add_loop_test(cases, a_running_cgroup_takes_no_time_from_the_system_wide_counters, 0,
                        COUNT_OF(machines));
    tcase_add_loop_test(cases, a_cgroup_that_runs_in_short_slices_beside_another_tool_is_scaled, 0,
                        2);
    tcase_add_test(cases, a_cgroup_that_ran_with_no_counter_is_not_a_zero);
    tcase_add_test(cases, a_cgroup_that_shares_counters_with_another_tool_is_scaled);
    tcase_add_loop_test(
        cases, a_cgroup_that_runs_in_bursts_beside_another_tool_is_scaled_at_any_polling_rate, 0,
        2 * COUNT_OF(bursts));
    tcase_add_loop_test(cases, a_lock_out_that_begins_within_a_burst_is_not_scaled_for, 0, 3);
    tcase_add_test(cases, a_cgroup_counts_again_on_a_cpu_that_came_back);
    tcase_add_test(cases, withheld_counters_have_no_values_and_leave_the_software_events);
    tcase_add_loop_test(cases, a_cgroup_that_is_locked_out_whenever_it_runs_has_no_value_in_between,
                        0, 2);
    suite_add_tcase(suite, cases);
    return suite;
}
