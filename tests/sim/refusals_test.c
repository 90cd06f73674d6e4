/* Lines that cannot be honoured and counters that fail: each says why, and costs nothing else. */
#include "tests/sim/rig.h"

#include <errno.h>

static struct rig *rig;

static void stop(void)
{
    rig_free(rig);
}

#define OWN_SET "use s\nmetric m cpu count Something.\n[s:set]\n"

static const struct {
    const char *machine;
    const char *lines;
    const char *words;
    size_t errors;
} refused[] = {
    {"adl", "cpu_atom/event=0xc0/ 0", "its PMU serves none of the CPUs", 1},
    {"vm", "faults name=a..b", "'a..b' has an empty part", 1},
    {"vm", "faults name=a.", "'a.' has an empty part", 1},
    {"vm", "faults:u=7", "'u=7' has a wrong or contradictory value", 1},
    {"vm", "perf::cs:cpu=x", "'cpu=x' has a wrong or contradictory value", 1},
    {"vm", "PERF_COUNT_SW_PAGE_FAULT", "did you mean 'PERF_COUNT_SW_PAGE_FAULTS'", 1},
    {"zen3", "cpu/zzzzzz=1/", "it has cmask, edge, event, inv, umask", 1},
    {"vm", "[d:derived]", "derived metric d: it has no members", 1},
    {"vm", "nope\n[d:derived]\nnope", "its member nope is itself left out", 2},
    {"vm", "[d:derived]\nfaults\n||\nmigrations", "its member faults is not configured", 1},
    {"vm", "faults 0\n[d:derived]\nfaults 0-1", "is not configured on the CPUs named here", 1},
    {"vm", "[d:derived]\ncs 8-9", "there is no CPU 8", 1},
    {"spr", "RAPL:THERMAL_SPEC\n[d:derived]\nRAPL:THERMAL_SPEC", "is a reading, not a counter", 1},
    {"spr", OWN_SET "m = RAPL:THERMAL_SPEC", "is a reading, not a counter", 0},
    {"spr", OWN_SET "m = cs + uncore_imc_0/cas_count_read/", "mixes per-CPU and uncore", 0},
};

START_TEST(a_refused_line_says_why_and_the_others_count)
{
    char *config = text_format("cs\n%s\n", refused[_i].lines);
    size_t said = 0;

    rig = rig_running(refused[_i].machine, 0, NULL, config);
    const struct diags *diags = &rig->agent->plan_diags;
    array_each (diag, diags)
        said += strstr(diag->text, refused[_i].words) != NULL;
    ck_assert_msg(said, "no '%s', but: %s", refused[_i].words, diags->count ? diags->at->text : "");
    ck_assert_uint_eq(rig->agent->config_diags.errors + diags->errors, refused[_i].errors);
    assert_valued(rig, "cs", 0);
    free(config);
}
END_TEST

static const struct {
    const char *line;
    const char *pmu;
    uint64_t code;
    int error;
    const char *words;
} failed[] = {
    {"powercap/energy-pkg/ name=x", "powercap", 0, EACCES, "only root may read powercap"},
    {"cpu/event=0xc4/ name=x", "cpu", 0, EXDEV,
     "the kernel refused it (Invalid cross-device link)"},
    {"{cpu/event=0xc4/ name=x, cpu/event=0xc5/}", "cpu", 0xc5, ENOENT,
     "this concerns cpu/event=0xc5/, and a group counts whole or not at all"},
};

START_TEST(a_failure_is_explained_and_has_no_value)
{
    rig = rig_new("spr", 4, NULL);
    sim_add_fault(rig->sim, &(struct sim_fault){.kind = SIM_OPEN_FAILS,
                                                .pmu = failed[_i].pmu,
                                                .code = failed[_i].code,
                                                .error = failed[_i].error});
    rig_start(rig, failed[_i].line);
    rig_settle(rig);
    assert_state(rig, "x", STATE_FAILED);
    assert_no_value(rig, "x", 0);
    assert_reason(rig, "x", failed[_i].words);
}
END_TEST

START_TEST(an_event_is_opening_then_counting_and_offline_with_its_cpu)
{
    rig = rig_new("zen3", 4, NULL);
    rig_start(rig, "cycles 3\n");
    assert_reason(rig, "cycles", "on CPU 3: it is being opened");
    rig_settle(rig);
    assert_state(rig, "cycles", STATE_COUNTING);
    rig_set_online(rig, 3, false, true);
    rig_settle(rig);
    assert_state(rig, "cycles", STATE_OFFLINE);
    assert_reason(rig, "cycles", "on CPU 3: the CPU is offline");
}
END_TEST

static double true_sum(void)
{
    return 0.5 * sim_truth(rig->sim, SIM_CYCLES, 2) + 3 * sim_truth(rig->sim, SIM_INSTRUCTIONS, 2);
}

START_TEST(a_derived_metric_counts_only_the_cpus_that_its_members_name)
{
    rig = rig_running("zen3", 4, NULL,
                      "cpu/event=0x76/ name=c\ncpu/event=0xc0/ name=i 1-2\n"
                      "[d:derived]\nnope\n||\nc 1-2 0.5\ni 3\n");
    rig_fetch(rig);
    double lead = true_sum() - rig_value(rig, "derived.d", 2);
    rig_run(rig, SECONDS(100));
    assert_no_value(rig, "derived.d", 0);
    assert_no_value(rig, "derived.d", 3);
    assert_near(rig, rig_value(rig, "derived.d", 2), true_sum() - lead, 0.001);
}
END_TEST

START_TEST(perf_scale_is_applied_once_in_either_spelling)
{
    rig = rig_running("spr", 4, NULL,
                      "power/energy-pkg/\npower.energy-pkg\n"
                      "[terms:derived]\npower/energy-pkg/ perf_scale\n"
                      "[dotted:derived]\npower.energy-pkg perf_scale\n");
    rig_fetch(rig);
    double lead = sim_truth(rig->sim, SIM_PACKAGE_JOULES, 0) - rig_value(rig, "derived.terms", 0);
    rig_poll(rig, SECONDS(100), SECONDS(10));

    double joules = sim_truth(rig->sim, SIM_PACKAGE_JOULES, 0) - lead;
    assert_near(rig, rig_value(rig, "derived.terms", 0), joules, 0.001);
    assert_near(rig, rig_value(rig, "derived.dotted", 0), joules, 0.001);
}
END_TEST

/* The machine file gives 350000000 microwatts. */
START_TEST(a_reading_does_not_add_up_over_fetches_and_reloads)
{
    rig = rig_running("spr", 0, NULL, "RAPL:THERMAL_SPEC name=tdp\n");
    for (int i = 0; i < 2; i++) {
        rig_poll(rig, SECONDS(3), SECONDS(1));
        assert_near(rig, rig_value(rig, "tdp", 0), 350000, 1e-9);
        assert_near(rig, rig_sum(rig, "tdp"), 700000, 1e-9);
        rig_reload(rig, "cs\nRAPL:THERMAL_SPEC name=tdp\n");
    }
}
END_TEST

START_TEST(round_robin_gives_uncore_lines_a_socket_each)
{
    rig = rig_running("spr", 0, NULL,
                      "uncore_imc_0/cas_count_read/ cpu_rr name=a\n"
                      "uncore_imc_0/cas_count_write/ cpu_rr name=b\n");
    ck_assert_uint_eq(rig_series(rig, "a")->cpus->count, 1);
    ck_assert_uint_eq(rig_series(rig, "b")->cpus->count, 1);
    assert_valued(rig, "a", 56);
    assert_valued(rig, "b", 0);
}
END_TEST

Suite *test_suite(void)
{
    Suite *suite = suite_create("refusals");
    TCase *cases = tcase_create("refusals");

    tcase_add_checked_fixture(cases, NULL, stop);
    tcase_add_loop_test(cases, a_refused_line_says_why_and_the_others_count, 0, COUNT_OF(refused));
    tcase_add_loop_test(cases, a_failure_is_explained_and_has_no_value, 0, COUNT_OF(failed));
    tcase_add_test(cases, an_event_is_opening_then_counting_and_offline_with_its_cpu);
    tcase_add_test(cases, a_derived_metric_counts_only_the_cpus_that_its_members_name);
    tcase_add_test(cases, perf_scale_is_applied_once_in_either_spelling);
    tcase_add_test(cases, a_reading_does_not_add_up_over_fetches_and_reloads);
    tcase_add_test(cases, round_robin_gives_uncore_lines_a_socket_each);
    suite_add_tcase(suite, cases);
    return suite;
}
