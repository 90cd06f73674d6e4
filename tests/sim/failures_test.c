/* Refusals and bad reads: no value, a reason in the user's terms, and no harm to other events. */
#include "tests/sim/watch.h"

#include <errno.h>

static const struct {
    int error;
    const char *words;
} refusals[] = {
    {EACCES, "perf_event_paranoid"},
    {EPERM, "CAP_PERFMON"},
    {EMFILE, "limit"},
    {ENFILE, "fs.file-max"},
    {ENOENT, "event"},
    {EINVAL, "event"},
    {EOPNOTSUPP, "support"},
    {EBUSY, "another"},
    {ENODEV, "CPU"},
    {E2BIG, "kernel"},
    {EIO, "hypervisor"},
    {ENOMEM, "memory"},
};

START_TEST(each_refusal_is_explained_and_costs_only_its_event)
{
    struct rig *rig = rig_new("spr", 2, NULL);
    char *config = rig_events(3);
    int error = refusals[_i].error;

    sim_add_fault(rig->sim, &(struct sim_fault){SIM_OPEN_FAILS, error, .code = rig_event_code(2)});
    rig_start(rig, config);
    rig_run(rig, SECONDS(1));
    assert_no_value(rig, "e2", 0);
    assert_state(rig, "e2", STATE_FAILED);
    assert_reason(rig, "e2", refusals[_i].words);
    /* More than a bare errno. */
    char *reason = counters_reason(rig->agent->counters, rig_series(rig, "e2"));
    ck_assert_msg(strlen(reason) > strlen(strerror(error)) + 20, "%s", reason);
    assert_events_true(rig, 2, 0, SECONDS(2), MS(100), EXACT);
    free(reason);
    free(config);
    rig_free(rig);
}
END_TEST

START_TEST(a_refused_leader_leaves_the_rest_in_one_group)
{
    struct rig *rig = rig_new("spr", 2, NULL);
    char *config = rig_events(4);

    sim_add_fault(rig->sim, &(struct sim_fault){SIM_OPEN_FAILS, EINVAL, .code = rig_event_code(0),
                                                .one_cpu = true, .cpu = 1});
    rig_start(rig, config);
    rig_settle(rig);
    struct watch watch = watch_event(rig, 3, 1);
    watch_for(&watch, 1, SECONDS(1), MS(100));
    assert_true_values(&watch, EXACT);
    ck_assert_uint_eq(sim_census(rig->sim, 1).hardware_groups, 1);
    assert_valued(rig, "e0", 0);
    assert_no_value(rig, "e0", 1);
    assert_reason(rig, "e0", "CPU 1");
    free(config);
    rig_free(rig);
}
END_TEST

START_TEST(a_vm_with_no_pmu_says_so_and_counts_the_rest)
{
    struct rig *rig = rig_running("vm", 0, NULL, "use base\ncycles");
    struct watch watch = watch_cpu(rig, "cpu.context_switches", SIM_CONTEXT_SWITCHES, 1);

    watch_for(&watch, 1, SECONDS(10), SECONDS(1));
    assert_true_values(&watch, EXACT);
    assert_no_value(rig, "cycles", 0);
    assert_no_value(rig, "cpu.cycles", 0);
    assert_reason(rig, "cycles", "hypervisor");
    rig_free(rig);
}
END_TEST

START_TEST(the_paranoid_level_is_named_with_its_value)
{
    struct rig *rig = rig_new("vm", 0, "/proc/sys/kernel/perf_event_paranoid: 3");

    sim_add_fault(rig->sim, &(struct sim_fault){.kind = SIM_OPEN_FAILS, .error = EACCES});
    rig_start(rig, "context-switches name=e");
    rig_settle(rig);
    assert_reason(rig, "e", "perf_event_paranoid");
    assert_reason(rig, "e", "3");
    rig_free(rig);
}
END_TEST

START_TEST(a_refusal_that_passes_is_tried_again)
{
    static const int errors[] = {EBUSY, EMFILE, ENOMEM, ENODEV};
    struct rig *rig = rig_new("spr", 2, NULL);

    sim_add_fault(rig->sim, &(struct sim_fault){.kind = SIM_OPEN_FAILS, .error = errors[_i]});
    rig_start(rig, "cpu/config=0x90/ name=e0");
    rig_poll(rig, SECONDS(5), SECONDS(1));
    ck_assert_uint_lt(sim_totals(rig->sim).opens, 200);
    sim_clear_faults(rig->sim);
    rig_poll(rig, SECONDS(70), SECONDS(1));
    assert_events_true(rig, 1, 1, SECONDS(2), SECONDS(1), EXACT);
    rig_free(rig);
}
END_TEST

START_TEST(a_reload_tries_refused_events_again)
{
    struct rig *rig = rig_new("spr", 2, NULL);

    sim_add_fault(rig->sim, &(struct sim_fault){.kind = SIM_OPEN_FAILS, .error = EACCES});
    rig_start(rig, "cpu/config=0x90/ name=e0");
    rig_settle(rig);
    sim_clear_faults(rig->sim);
    rig_reload(rig, "cpu/config=0x90/ name=e0");
    rig_settle(rig);
    assert_events_true(rig, 1, 1, SECONDS(2), SECONDS(1), EXACT);
    rig_free(rig);
}
END_TEST

static const struct sim_fault bad_reads[] = {
    {.kind = SIM_READ_FAILS, .error = EIO},
    {.kind = SIM_READ_FAILS, .error = EACCES},
    {.kind = SIM_READ_SHORT},
    {.kind = SIM_READ_ZERO},
};

START_TEST(one_bad_read_gives_no_value_and_counting_goes_on)
{
    struct rig *rig = rig_counting("spr", 2, NULL, 3);
    struct watch watch = watch_event(rig, 2, 1);
    struct sim_fault fault = bad_reads[_i];

    fault.times = 1;
    watch_for(&watch, 1, SECONDS(1), MS(100));
    sim_add_fault(rig->sim, &fault);
    watch_for(&watch, 1, MS(100), MS(100));
    ck_assert(!watch.valued || fabs(watch_accuracy(&watch) - 1) < EXACT);
    ck_assert(watch_until_valued(&watch, SECONDS(2)));
    ck_assert_double_le(watch_accuracy(&watch), 1 + EXACT);
    assert_events_true(rig, 3, 1, SECONDS(2), MS(100), EXACT);
    rig_free(rig);
}
END_TEST

START_TEST(reads_that_keep_failing_give_a_reason_and_no_busy_loop)
{
    struct rig *rig = rig_counting("spr", 2, NULL, 3);
    struct watch both[] = {watch_event(rig, 2, 1), watch_event(rig, 2, 0)};
    struct sim_fault fault = bad_reads[_i];

    fault.one_cpu = true;
    fault.cpu = 1;
    sim_add_fault(rig->sim, &fault);
    watch_for(both, 2, SECONDS(10), MS(100));
    ck_assert_uint_eq(both[0].gaps, 100);
    assert_true_values(&both[1], EXACT);
    ck_assert(!rig_status(rig, "e2").counting);
    assert_reason(rig, "e2", "CPU 1");
    ck_assert_uint_lt(rig->wakeups, 1000);
    sim_clear_faults(rig->sim);
    ck_assert(watch_until_valued(&both[0], SECONDS(70)));
    ck_assert_double_le(watch_accuracy(&both[0]), 1 + EXACT);
    rig_free(rig);
}
END_TEST

START_TEST(a_group_that_cannot_be_enabled_is_not_a_zero)
{
    struct rig *rig = rig_new("spr", 2, NULL);

    sim_add_fault(rig->sim, &(struct sim_fault){.kind = SIM_ENABLE_FAILS, .error = EACCES});
    rig_start(rig, "cpu/config=0x90/ name=e0\ncontext-switches name=switches");
    rig_poll(rig, SECONDS(2), MS(100));
    assert_no_value(rig, "e0", 0);
    assert_no_value(rig, "switches", 0);
    assert_state(rig, "e0", STATE_FAILED);
    rig_free(rig);
}
END_TEST

/* The plan knows the limit in the first case; in the second only the kernel does. */
START_TEST(the_open_file_limit_keeps_the_first_lines)
{
    struct rig *rig = rig_new("spr", 100, NULL);
    char *config = rig_events(8);
    char title[16];
    int counting = 0;

    rig->file_limit = _i ? 0 : 450;
    sim_limit_descriptors(rig->sim, 450);
    rig_start(rig, config);
    rig_run(rig, SECONDS(2));
    for (int i = 0; i < 8; i++) {
        snprintf(title, sizeof(title), "e%d", i);
        rig_fetch(rig);
        if (!rig_status(rig, title).counting)
            assert_reason(rig, title, "limit");
        else
            ck_assert_int_eq(counting++, i);
    }
    if (!_i) {
        ck_assert_int_ge(counting, 3);
        assert_reason(rig, "e7", "450");
    }
    ck_assert_int_le(counting, 4);
    assert_events_true(rig, _i ? 1 : counting, _i ? 0 : 99, SECONDS(2), SECONDS(1), EXACT);
    free(config);
    rig_free(rig);
}
END_TEST

Suite *test_suite(void)
{
    Suite *suite = suite_create("failures");
    TCase *cases = tcase_create("failures");

    tcase_add_loop_test(cases, each_refusal_is_explained_and_costs_only_its_event, 0,
                        COUNT_OF(refusals));
    tcase_add_test(cases, a_refused_leader_leaves_the_rest_in_one_group);
    tcase_add_test(cases, a_vm_with_no_pmu_says_so_and_counts_the_rest);
    tcase_add_test(cases, the_paranoid_level_is_named_with_its_value);
    tcase_add_loop_test(cases, a_refusal_that_passes_is_tried_again, 0, 4);
    tcase_add_test(cases, a_reload_tries_refused_events_again);
    tcase_add_loop_test(cases, one_bad_read_gives_no_value_and_counting_goes_on, 0,
                        COUNT_OF(bad_reads));
    tcase_add_loop_test(cases, reads_that_keep_failing_give_a_reason_and_no_busy_loop, 0,
                        COUNT_OF(bad_reads));
    tcase_add_test(cases, a_group_that_cannot_be_enabled_is_not_a_zero);
    tcase_add_loop_test(cases, the_open_file_limit_keeps_the_first_lines, 0, 2);
    suite_add_tcase(suite, cases);
    return suite;
}
