/* Changing the configuration under a client that never stops fetching. */
#include "tests/sim/watch.h"

#define E0 "cpu/config=0x90/ name=e0\n"
#define E1 "cpu/config=0x91/ name=e1\n"
#define E2 "cpu/config=0x92/ name=e2\n"

/* The first fetch comes before the agent has had any time for the change. */
static void reload_watching(struct watch *watches, size_t count, const char *config)
{
    rig_reload(watches->rig, config);
    rig_fetch(watches->rig);
    for (size_t i = 0; i < count; i++)
        watch_look(&watches[i]);
    watch_for(watches, count, MS(5), MS(1));
    watch_for(watches, count, MS(300), MS(20));
}

START_TEST(an_unchanged_file_touches_no_counter)
{
    struct rig *rig = rig_running("spr", 4, NULL, NULL);
    struct sim_totals before = sim_totals(rig->sim);

    rig_reload(rig, NULL);
    rig_settle(rig);
    ck_assert_uint_eq(sim_totals(rig->sim).opens, before.opens);
    ck_assert_uint_eq(sim_totals(rig->sim).closes, before.closes);
    ck_assert_uint_eq(sim_totals(rig->sim).enables, before.enables);
    rig_free(rig);
}
END_TEST

START_TEST(an_unchanged_counter_misses_nothing_over_many_reloads)
{
    static const char *const configs[] = {
        E1 "context-switches\n",
        E0 E1 "context-switches\npage-faults\n",
        "page-faults\ncontext-switches\n" E2 E1 E0,
        "context-switches\n{cpu/config=0x92/ name=e2, cpu/config=0x91/ name=e1}\n",
        "use base\ncontext-switches\ncpu/config=0x91/ name=e1\n",
    };
    struct rig *rig = rig_running(_i ? "zen3" : "spr", 2, _i ? UNKNOWN_X86 : NULL, configs[0]);
    struct watch watches[] = {watch_event(rig, 1, 1),
                              watch_cpu(rig, "context_switches", SIM_CONTEXT_SWITCHES, 0)};
    size_t descriptors = sim_totals(rig->sim).descriptors;

    for (size_t i = 1; i <= 50; i++)
        reload_watching(watches, 2, configs[i * i % 7 % COUNT_OF(configs)]);
    reload_watching(watches, 2, configs[3]);
    reload_watching(watches, 2, configs[0]);
    assert_true_values(&watches[0], 0.001);
    assert_true_values(&watches[1], 0.001);
    ck_assert_uint_eq(sim_totals(rig->sim).descriptors, descriptors);
    rig_free(rig);
}
END_TEST

START_TEST(a_counter_goes_into_and_out_of_multiplexing_without_a_gap)
{
    static const int events[] = {12, 3, 9, 20, 5, 4, 1};
    struct rig *rig = rig_counting("power9", 2, _i ? UNKNOWN_POWER : NULL, 2);
    struct watch watch = watch_event(rig, 0, 1);

    for (size_t i = 0; i < COUNT_OF(events); i++) {
        char *config = rig_events(events[i]);
        reload_watching(&watch, 1, config);
        watch_for(&watch, 1, SECONDS(1), MS(20));
        free(config);
    }
    assert_true_values(&watch, 0.02);
    assert_state(rig, "e0", STATE_COUNTING);
    rig_free(rig);
}
END_TEST

START_TEST(what_was_counted_since_the_last_fetch_survives_a_regrouping)
{
    struct rig *rig = rig_running("spr", 2, NULL, E0 E1);
    struct watch watch = watch_event(rig, 1, 1);

    rig_run(rig, SECONDS(30));
    rig_reload(rig, E2 E1);
    watch_for(&watch, 1, SECONDS(30), SECONDS(30));
    assert_true_values(&watch, EXACT);
    assert_near(rig, rig_detail(rig, "e1", 1).dutycycle, 1, EXACT);
    rig_free(rig);
}
END_TEST

START_TEST(a_name_that_changes_meaning_neither_steps_back_nor_jumps)
{
    /* The other event is either new, or has long been counting under another name. */
    struct rig *rig = rig_running("spr", 2, NULL,
                                  _i ? "cpu/config=0xc5/ name=x\ncpu/config=0xc0/ name=y"
                                     : "cpu/config=0xc0/ name=x");
    uint64_t code = _i ? 0xc0 : 0xc5;
    struct watch watch = watch_code(rig, "x", NULL, code, 1);

    watch_for(&watch, 1, SECONDS(100), SECONDS(100));
    watch_restart(&watch);
    rig_reload(rig,
               _i ? "cpu/config=0xc0/ name=x\ncpu/config=0xc5/ name=y" : "cpu/config=0xc5/ name=x");
    watch_for(&watch, 1, SECONDS(10), SECONDS(1));
    assert_true_values(&watch, 0.05);
    rig_free(rig);
}
END_TEST

START_TEST(a_name_that_leaves_and_returns_goes_on_from_its_total)
{
    struct rig *rig = rig_running("spr", 2, NULL, E0 E1 "use base");
    struct watch watches[] = {watch_event(rig, 1, 1),
                              watch_socket(rig, "cpu.cycles", SIM_CYCLES, 1)};

    watch_for(watches, 2, SECONDS(10), SECONDS(1));
    rig_reload(rig, E0);
    watch_for(watches, 2, SECONDS(5), SECONDS(1));
    rig_reload(rig, E2);
    watch_for(watches, 2, SECONDS(5), SECONDS(1));
    ck_assert_uint_eq(watches[0].gaps, 10);
    ck_assert_uint_eq(watches[1].gaps, 10);
    rig_reload(rig, "use base\n" E1);
    watch_for(watches, 2, SECONDS(20), SECONDS(1));
    assert_near(rig, watch_accuracy(&watches[0]), 0.75, 0.01);
    assert_near(rig, watch_accuracy(&watches[1]), 0.75, 0.01);
    rig_free(rig);
}
END_TEST

START_TEST(a_cpu_that_leaves_a_placement_and_returns_goes_on_from_its_total)
{
    struct rig *rig = rig_running("spr", 4, NULL, E0);
    struct watch watches[] = {watch_event(rig, 0, 1), watch_event(rig, 0, 3)};

    watch_for(watches, 2, SECONDS(10), SECONDS(1));
    rig_reload(rig, "cpu/config=0x90/ 2-3 name=e0");
    watch_for(watches, 2, SECONDS(10), SECONDS(1));
    ck_assert_uint_eq(sim_totals(rig->sim).descriptors, 2);
    rig_reload(rig, E0);
    watch_for(watches, 2, SECONDS(20), SECONDS(1));
    assert_near(rig, watch_accuracy(&watches[0]), 0.75, 0.01);
    assert_true_values(&watches[1], EXACT);
    rig_free(rig);
}
END_TEST

START_TEST(a_derived_metric_whose_weights_change_does_not_step)
{
    struct rig *rig =
        rig_running("spr", 2, NULL, "context-switches\n[d:derived]\ncontext-switches 4.0\n");
    struct watch watch = watch_cpu(rig, "derived.d", SIM_CONTEXT_SWITCHES, 1);

    watch_for(&watch, 1, SECONDS(100), SECONDS(50));
    assert_near(rig, watch_accuracy(&watch), 4, EXACT);
    watch_restart(&watch);
    rig_reload(rig, "context-switches\n[d:derived]\ncontext-switches 0.5\n");
    watch_for(&watch, 1, SECONDS(10), SECONDS(1));
    assert_near(rig, watch_accuracy(&watch), 0.5, 0.001);
    rig_free(rig);
}
END_TEST

START_TEST(a_missing_file_leaves_the_plan_running)
{
    struct rig *rig = rig_running("spr", 2, NULL, E0);
    struct watch watch = watch_event(rig, 0, 1);

    ck_assert_int_lt(agent_reload(rig->agent), 0);
    ck_assert_uint_eq(rig->agent->failed_loads, 1);
    watch_for(&watch, 1, SECONDS(1), MS(100));
    rig_set_online(rig, 0, false, true);
    watch_for(&watch, 1, SECONDS(1), MS(100));
    assert_true_values(&watch, EXACT);
    rig_free(rig);
}
END_TEST

START_TEST(a_reload_near_the_open_file_limit_loses_no_event)
{
    struct rig *rig = rig_new("spr", 200, NULL);

    rig->file_limit = 800;
    sim_limit_descriptors(rig->sim, 800);
    rig_start(rig, E0 E1 "cpu/config=0xa0/ name=old");
    rig_settle(rig);
    struct watch watch = watch_event(rig, 1, 199);
    reload_watching(&watch, 1, E2 E1 E0);
    assert_true_values(&watch, 0.001);
    assert_state(rig, "e2", STATE_COUNTING);
    rig_free(rig);
}
END_TEST

START_TEST(a_new_difference_starts_from_now_though_one_term_has_long_been_counting)
{
    struct rig *rig = rig_running("zen4", 2, NULL, "cpu/event=0xc1/ name=retired_ops");

    rig_run(rig, SECONDS(1000));
    sim_set_load(rig->sim, &(struct sim_load){.level = 0.1});
    rig_reload(rig, "use topdown\ncpu/event=0xc1/ name=retired_ops");
    rig_run(rig, SECONDS(10));
    struct watch watch = watch_cpu(rig, "cpu.topdown.bad_speculation", SIM_BAD_SPECULATION, 1);
    watch_for(&watch, 1, SECONDS(10), SECONDS(1));
    assert_true_values(&watch, 0.01);
    rig_free(rig);
}
END_TEST

/* The first four events are the same group throughout. The load falls while they take turns. */
START_TEST(multiplexing_that_starts_or_ends_between_two_fetches_is_scaled_by_itself)
{
    struct rig *rig = rig_counting("power9", 2, NULL, 4);
    struct watch watch = watch_event(rig, 0, 1);
    char *few = rig_events(4);
    char *many = rig_events(12);

    rig_run(rig, SECONDS(20));
    rig_reload(rig, many);
    sim_set_load(rig->sim, &(struct sim_load){.level = 0.2});
    rig_run(rig, SECONDS(20));
    if (_i) {
        rig_reload(rig, few);
        sim_set_load(rig->sim, &(struct sim_load){.level = 1});
    }
    watch_for(&watch, 1, SECONDS(20), SECONDS(20));
    assert_true_values(&watch, 0.01);
    free(few);
    free(many);
    rig_free(rig);
}
END_TEST

Suite *test_suite(void)
{
    Suite *suite = suite_create("reload");
    TCase *cases = tcase_create("reload");

    tcase_add_test(cases, an_unchanged_file_touches_no_counter);
    tcase_add_loop_test(cases, an_unchanged_counter_misses_nothing_over_many_reloads, 0, 2);
    tcase_add_loop_test(cases, a_counter_goes_into_and_out_of_multiplexing_without_a_gap, 0, 2);
    tcase_add_test(cases, what_was_counted_since_the_last_fetch_survives_a_regrouping);
    tcase_add_loop_test(cases, a_name_that_changes_meaning_neither_steps_back_nor_jumps, 0, 2);
    tcase_add_test(cases, a_name_that_leaves_and_returns_goes_on_from_its_total);
    tcase_add_test(cases, a_cpu_that_leaves_a_placement_and_returns_goes_on_from_its_total);
    tcase_add_test(cases, a_derived_metric_whose_weights_change_does_not_step);
    tcase_add_test(cases, a_missing_file_leaves_the_plan_running);
    tcase_add_test(cases, a_reload_near_the_open_file_limit_loses_no_event);
    tcase_add_test(cases, a_new_difference_starts_from_now_though_one_term_has_long_been_counting);
    tcase_add_loop_test(
        cases, multiplexing_that_starts_or_ends_between_two_fetches_is_scaled_by_itself, 0, 2);
    suite_add_tcase(suite, cases);
    return suite;
}
