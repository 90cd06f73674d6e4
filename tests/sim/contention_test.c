/* Values while counters are shared: with our own events, with other tools, and by reservation. */
#include "tests/sim/watch.h"

static const uint64_t intervals_ns[] = {MS(1),   MS(3),      MS(10),    MS(30),
                                        MS(100), SECONDS(1), SECONDS(5)};

START_TEST(estimates_do_not_depend_on_the_polling_rate)
{
    struct rig *rig = rig_counting("power9", 2, NULL, 12);

    assert_events_true(rig, 12, 1, SECONDS(5), intervals_ns[_i], 0.01);
    rig_free(rig);
}
END_TEST

START_TEST(estimates_of_a_bursty_load_do_not_depend_on_the_polling_rate)
{
    static const struct sim_load loads[] = {
        {1, 10, MS(41), MS(173)},
        {0.01, 1000, MS(3), MS(17)},
        {0.1, 50, MS(310), MS(1130)},
    };

    for (size_t i = 0; i < COUNT_OF(loads); i++) {
        struct rig *rig = rig_counting(i % 2 ? "skx" : "power9", 2, NULL, 12);
        sim_set_load(rig->sim, &loads[i]);
        assert_events_true(rig, 12, 1, SECONDS(20), intervals_ns[_i], 0.05);
        rig_free(rig);
    }
}
END_TEST

START_TEST(a_fast_client_does_not_spoil_a_slow_clients_rates)
{
    struct rig *rig = rig_counting("power9", 2, NULL, 12);
    struct watch slow = watch_event(rig, 5, 0);

    for (int second = 0; second < 5; second++) {
        rig_poll(rig, SECONDS(1), MS(1));
        watch_look(&slow);
        assert_true_values(&slow, 0.05);
        watch_restart(&slow);
    }
    rig_free(rig);
}
END_TEST

START_TEST(many_groups_keep_their_values_between_turns)
{
    struct rig *rig = rig_counting("power9", 2, NULL, 100);

    rig_run(rig, SECONDS(2));
    assert_events_true(rig, 100, 1, SECONDS(10), MS(50), 0.05);
    ck_assert_uint_eq(sim_census(rig->sim, 1).hardware_groups, 25);
    rig_free(rig);
}
END_TEST

START_TEST(first_values_are_true_or_absent)
{
    struct rig *rig = rig_new("power9", 2, NULL);
    char *config = rig_events(12);
    struct watch watches[12];

    rig_start(rig, config);
    for (int i = 0; i < 12; i++)
        watches[i] = watch_event(rig, i, 1);
    double share_of_truth = 1 / (double)sim_now_ns(rig->sim);
    for (int ms = 1; ms <= 150; ms++) {
        watch_for(watches, 12, MS(1), MS(1));
        for (struct watch *watch = watches; watch < watches + 12; watch++) {
            double most = watch->truth * share_of_truth * 1.05 * (double)MS(ms);
            require(!watch->valued || (watch->value > 0 && watch->value <= most),
                    "%s is %g after %d ms", watch->title, watch->value, ms);
        }
    }
    for (int i = 0; i < 12; i++)
        ck_assert(watches[i].valued);
    free(config);
    rig_free(rig);
}
END_TEST

START_TEST(dutycycle_is_the_share_of_time_that_really_counted)
{
    struct rig *rig = rig_counting("power9", 2, NULL, 12);

    rig_poll(rig, SECONDS(30), SECONDS(1));
    struct detail detail = rig_detail(rig, "e7", 0);
    assert_near(rig, detail.dutycycle, 1.0 / 3, 0.01);
    assert_near(rig, rig_status(rig, "e7").share, 1.0 / 3, 0.05);
    assert_near(rig, (double)detail.count * 3, rig_value(rig, "e7", 0), 0.01);
    assert_near(rig, (double)detail.running_ns * 3, (double)detail.enabled_ns, 0.01);
    rig_free(rig);
}
END_TEST

START_TEST(dutycycle_falls_over_a_reservation_starvation_and_hotplug)
{
    struct rig *rig = rig_counting("power9", 2, NULL, 1);

    rig_poll(rig, SECONDS(10), SECONDS(1));
    assert_near(rig, rig_detail(rig, "e0", 1).dutycycle, 1, EXACT);
    rig_yield(rig, "1", "");
    rig_run(rig, SECONDS(10));
    rig_yield(rig, "", "");
    rig_pin(rig, 1, 4);
    rig_poll(rig, SECONDS(10), SECONDS(1));
    rig_dismiss(rig);
    rig_set_online(rig, 1, false, true);
    rig_run(rig, SECONDS(10));
    rig_set_online(rig, 1, true, true);
    rig_poll(rig, SECONDS(10), SECONDS(1));
    assert_near(rig, rig_detail(rig, "e0", 1).dutycycle, 0.4, 0.02);
    assert_near(rig, rig_detail(rig, "e0", 0).dutycycle, 1, EXACT);
    rig_free(rig);
}
END_TEST

static const struct {
    const char *machine;
    int events;
    uint64_t interval_ns;
} starvations[] = {
    {"power9", 1, MS(1)},   {"power9", 4, MS(10)},      {"power9", 4, SECONDS(1)},
    {"power9", 12, MS(10)}, {"power9", 12, SECONDS(1)}, {"neoverse-n1", 6, MS(100)},
    {"spr", 8, MS(100)},    {"spr", 20, MS(100)},
};

START_TEST(starvation_gives_no_values_and_a_reason_then_recovers)
{
    struct rig *rig = rig_counting(starvations[_i].machine, 2, NULL, starvations[_i].events);
    struct watch both[] = {watch_event(rig, 0, 1), watch_event(rig, 0, 0)};
    uint64_t interval_ns = starvations[_i].interval_ns;

    rig_pin(rig, 1, sim_general_counters(rig->sim, 1));
    watch_for(both, 2, SECONDS(1), interval_ns);
    size_t values = both[0].values;
    watch_for(both, 2, SECONDS(9), interval_ns);
    ck_assert_uint_eq(both[0].values, values);
    assert_true_values(&both[1], 0.01);
    assert_state(rig, "e0", STATE_STARVED);
    assert_reason(rig, "e0", "CPU 1");
    ck_assert(!rig_status(rig, "e0").counting);
    ck_assert_uint_eq(rig_status(rig, "e0").cpus, 1);

    rig_dismiss(rig);
    ck_assert(watch_until_valued(&both[0], SECONDS(2)));
    ck_assert_msg(watch_accuracy(&both[0]) < 0.05, "case %d: the starved time was filled in", _i);
    rig_poll(rig, SECONDS(1), MS(100));
    assert_events_true(rig, starvations[_i].events, 1, SECONDS(20), MS(100), 0.01);
    rig_free(rig);
}
END_TEST

START_TEST(a_counter_that_stops_is_not_served_frozen)
{
    struct rig *rig = rig_counting("power9", 2, NULL, 2);
    struct watch watch = watch_event(rig, 0, 1);

    watch_for(&watch, 1, MS(100), MS(1));
    rig_pin(rig, 1, 4);
    watch_for(&watch, 1, MS(1), MS(1));
    size_t values = watch.values;
    watch_for(&watch, 1, SECONDS(1), MS(1));
    ck_assert_uint_eq(watch.values, values);
    rig_free(rig);
}
END_TEST

START_TEST(starvation_between_two_fetches_is_not_filled_in)
{
    struct rig *rig = rig_counting("power9", 2, NULL, _i ? 12 : 4);
    struct watch watch = watch_event(rig, 0, 1);

    rig_run(rig, SECONDS(1));
    rig_pin(rig, 1, 4);
    rig_run(rig, SECONDS(58));
    rig_dismiss(rig);
    rig_run(rig, SECONDS(1));
    ck_assert(watch_until_valued(&watch, SECONDS(2)));
    ck_assert_double_lt(watch_accuracy(&watch), 3.0 / 60);
    rig_free(rig);
}
END_TEST

/* A fifth of the time is as much as uneven turns could hide, so more must not be taken for them. */
START_TEST(starvation_for_part_of_a_long_interval_is_not_filled_in)
{
    static const int events[] = {4, 5, 8, 12};
    struct rig *rig = rig_counting("power9", 2, NULL, events[_i]);
    struct watch watch = watch_event(rig, events[_i] - 1, 1);

    rig_run(rig, SECONDS(20));
    rig_pin(rig, 1, 4);
    rig_run(rig, SECONDS(20));
    rig_dismiss(rig);
    rig_run(rig, SECONDS(20));
    ck_assert(watch_until_valued(&watch, SECONDS(2)));
    assert_near(rig, watch_accuracy(&watch), 2.0 / 3, 0.1);
    rig_free(rig);
}
END_TEST

START_TEST(nothing_is_extrapolated_from_a_sliver)
{
    struct rig *rig = rig_counting("power9", 2, NULL, 4);
    struct watch watch = watch_event(rig, 0, 1);
    struct event_attr fixed = sim_event(rig->sim, NULL, 1, 0x600f4);

    /* The counters are free only for 20 us in each 50 ms, when the load is at its height. */
    rig_pin(rig, 1, 4);
    for (uint64_t passed_ns = MS(1); passed_ns <= SECONDS(10); passed_ns += MS(1)) {
        rig_run(rig, MS(1));
        if (passed_ns % MS(50) == 0) {
            rig_dismiss(rig);
            /* Opening an event makes the kernel schedule at once. */
            sim_rival_close(rig->sim, sim_rival_open(rig->sim, &fixed, 1, 1, true));
            sim_set_load(rig->sim, &(struct sim_load){.level = 100});
            sim_pass(rig->sim, 20000);
            sim_set_load(rig->sim, &(struct sim_load){.level = 1});
            rig_pin(rig, 1, 4);
        }
        if (passed_ns % intervals_ns[_i] == 0)
            watch_for(&watch, 1, 1, 1);
    }
    rig_dismiss(rig);
    ck_assert(watch_until_valued(&watch, SECONDS(2)));
    ck_assert_double_le(watch_accuracy(&watch), 1);
    rig_free(rig);
}
END_TEST

START_TEST(another_tools_rotation_is_scaled)
{
    struct rig *rig = rig_counting("power9", 2, NULL, 4);
    struct watch watch = watch_event(rig, 0, 1);

    rig_compete(rig, 1, 2, 4);
    watch_for(&watch, 1, SECONDS(10), intervals_ns[_i]);
    assert_near(rig, watch_accuracy(&watch), 1, 0.05);
    watch_restart(&watch);
    watch_for(&watch, 1, SECONDS(10), intervals_ns[_i]);
    assert_true_values(&watch, 0.01);
    assert_state(rig, "e0", STATE_MULTIPLEXED);
    ck_assert_uint_eq(sim_census(rig->sim, 1).hardware_groups, 1);

    rig_dismiss(rig);
    watch_for(&watch, 1, SECONDS(10), intervals_ns[_i]);
    assert_true_values(&watch, 0.01);
    assert_state(rig, "e0", STATE_COUNTING);
    rig_free(rig);
}
END_TEST

START_TEST(a_sum_has_no_value_while_an_online_part_has_none)
{
    struct rig *rig = rig_running("spr", 4, NULL, "use base");
    struct watch sockets[] = {watch_socket(rig, "cpu.branch_misses", SIM_BRANCH_MISSES, 0),
                              watch_socket(rig, "cpu.branch_misses", SIM_BRANCH_MISSES, 2)};

    watch_for(sockets, 2, SECONDS(1), MS(100));
    assert_true_values(&sockets[1], EXACT);
    double host = rig_sum(rig, "cpu.branch_misses");
    assert_near(rig, host, sockets[0].value + sockets[1].value, 1e-12);
    rig_pin(rig, 3, 8);
    watch_for(sockets, 2, SECONDS(2), MS(100));
    ck_assert(!sockets[1].valued && isnan(rig_sum(rig, "cpu.branch_misses")));
    assert_true_values(&sockets[0], EXACT);
    rig_dismiss(rig);
    ck_assert(watch_until_valued(&sockets[1], SECONDS(2)));
    ck_assert_double_gt(rig_sum(rig, "cpu.branch_misses"), host);
    rig_free(rig);
}
END_TEST

START_TEST(events_on_fixed_counters_survive_a_tool_that_takes_the_general_ones)
{
    struct rig *rig = rig_running(_i ? "power9" : "spr", 2, NULL, "use base");

    rig_pin(rig, 1, sim_general_counters(rig->sim, 1));
    rig_poll(rig, SECONDS(3), MS(100));
    struct watch watch = watch_cpu(rig, "cpu.instructions", SIM_INSTRUCTIONS, 1);
    watch_for(&watch, 1, SECONDS(10), MS(100));
    assert_true_values(&watch, 0.02);
    assert_no_value(rig, "cpu.branch_misses", 1);
    rig_free(rig);
}
END_TEST

START_TEST(active_is_the_number_of_pairs_that_count)
{
    char *events = rig_events(3);
    char *config = text_format("%scontext-switches\ncpu-clock 1\n", events);
    struct rig *rig = rig_running("power9", 2, NULL, config);

    rig_fetch(rig);
    ck_assert_uint_eq(counters_active(rig->agent->counters), 9);
    rig_pin(rig, 0, 4);
    for (int i = 0; i < 3; i++) {
        rig_run(rig, SECONDS(2));
        rig_fetch(rig);
        counters_active(rig->agent->counters);
    }
    ck_assert_uint_eq(counters_active(rig->agent->counters), 6);
    rig_set_online(rig, 1, false, true);
    rig_fetch(rig);
    ck_assert_uint_eq(counters_active(rig->agent->counters), 1);
    free(events);
    free(config);
    rig_free(rig);
}
END_TEST

START_TEST(a_reservation_frees_the_counters_at_once_and_only_on_its_cpus)
{
    struct rig *rig = rig_running("spr", 4, NULL, NULL);
    struct watch kept[] = {
        watch_cpu(rig, "cpu.cycles", SIM_CYCLES, 0),
        watch_cpu(rig, "cpu.context_switches", SIM_CONTEXT_SWITCHES, 1),
        watch_socket(rig, "socket.memory.read_bytes", SIM_READ_BYTES, 0),
    };
    struct watch yielded = watch_cpu(rig, "cpu.cycles", SIM_CYCLES, 1);

    rig_run(rig, SECONDS(1));
    rig_yield(rig, "1", "");
    ck_assert_uint_eq(sim_census(rig->sim, 1).enabled_hardware_groups, 0);
    assert_no_value(rig, "cpu.cycles", 1);
    assert_no_value(rig, "cpu.topdown.retiring", 1);
    assert_state(rig, "cpu.cycles", STATE_YIELDED);
    assert_reason(rig, "cpu.cycles", "reserv");
    ck_assert(isnan(rig_sum(rig, "cpu.cycles")));
    watch_for(kept, COUNT_OF(kept), SECONDS(9), SECONDS(1));
    ck_assert_uint_eq(sim_census(rig->sim, 1).enabled_hardware_groups, 0);

    rig_yield(rig, "", "");
    ck_assert(watch_until_valued(&yielded, MS(100)));
    assert_near(rig, watch_accuracy(&yielded), 0.1, 0.02);
    watch_for(kept, COUNT_OF(kept), SECONDS(1), SECONDS(1));
    for (size_t i = 0; i < COUNT_OF(kept); i++)
        assert_true_values(&kept[i], EXACT);
    assert_state(rig, "cpu.cycles", STATE_COUNTING);
    rig_free(rig);
}
END_TEST

START_TEST(roots_reservation_also_takes_the_uncore_counters_but_not_energy)
{
    struct rig *rig = rig_running("spr", 4, NULL, NULL);
    struct watch kept[] = {
        watch_socket(rig, "socket.memory.read_bytes", SIM_READ_BYTES, 0),
        watch_socket(rig, "socket.energy.package_joules", SIM_PACKAGE_JOULES, 2),
    };

    rig_yield(rig, "3", "3");
    ck_assert_uint_eq(sim_census(rig->sim, 2).enabled_hardware_groups,
                      sim_census(rig->sim, 1).enabled_hardware_groups);
    watch_for(kept, COUNT_OF(kept), SECONDS(2), SECONDS(1));
    ck_assert(isnan(rig_socket_sum(rig, "socket.memory.read_bytes", 1)));
    assert_true_values(&kept[0], EXACT);
    assert_true_values(&kept[1], EXACT);
    rig_free(rig);
}
END_TEST

START_TEST(migration_does_not_switch_yielded_uncore_counters_back_on)
{
    struct rig *rig = rig_running("spr", 4, NULL, "use memory");

    rig_yield(rig, "0-3", "0-3");
    rig_set_online(rig, 2, false, true);
    rig_run(rig, MS(100));
    ck_assert_uint_eq(sim_census(rig->sim, 3).enabled_hardware_groups, 0);
    rig_free(rig);
}
END_TEST

START_TEST(nothing_starts_during_a_reservation)
{
    struct rig *rig = rig_counting("power9", 2, NULL, 2);
    char *config = rig_events(6);

    rig_yield(rig, "0-1", "");
    rig_reload(rig, config);
    rig_set_online(rig, 1, false, true);
    rig_set_online(rig, 1, true, true);
    for (int i = 0; i < 100; i++) {
        rig_poll(rig, MS(50), MS(50));
        require(!sim_census(rig->sim, 0).enabled_hardware_groups &&
                    !sim_census(rig->sim, 1).enabled_hardware_groups,
                "a counter was taken");
    }
    rig_yield(rig, "", "");
    rig_settle(rig);
    assert_events_true(rig, 6, 1, SECONDS(5), MS(100), 0.01);
    free(config);
    rig_free(rig);
}
END_TEST

START_TEST(short_reservations_are_not_filled_in)
{
    struct rig *rig = rig_counting("power9", 2, NULL, _i ? 12 : 4);
    struct watch watch = watch_event(rig, 3, 1);

    for (int i = 0; i < 50; i++) {
        rig_yield(rig, "0-1", "");
        rig_run(rig, MS(200));
        rig_yield(rig, "", "");
        rig_run(rig, MS(200));
    }
    ck_assert(watch_until_valued(&watch, MS(200)));
    assert_near(rig, watch_accuracy(&watch), 0.5, _i ? 0.15 : 0.01);
    rig_free(rig);
}
END_TEST

START_TEST(the_reason_starts_with_what_gives_the_state)
{
    struct rig *rig = rig_counting("power9", 2, NULL, 12);

    rig_yield(rig, "1", "");
    assert_state(rig, "e0", STATE_YIELDED);
    assert_reason(rig, "e0", "reservation ends. Also on CPU 0: it takes turns");
    rig_free(rig);
}
END_TEST

/* What is subtracted can be starved while the rest counts on, and the other way round. */
START_TEST(a_difference_neither_leaps_nor_freezes_after_one_term_was_starved)
{
    static const char *const configs[][2] = {
        {"cpu.topdown.backend_bound", "use topdown"},
        {"derived.d",
         "cpu/config=0xc0/ name=a\ncpu/config=0xc5/ name=b\n[d:derived]\na 1.0\nb -1.0"},
        {"cpu.d", "metric d cpu count D.\nuse d\n[d:set]\nd = 9 * cpu/config=0xc2,umask=2/ - "
                  "cpu/config=0xc0/"},
    };
    const char *title = configs[_i / 2][0];
    uint64_t interval_ns = _i % 2 ? SECONDS(1) : MS(10);
    struct rig *rig = rig_running("skx", 2, NO_SMT NO_WATCHDOG, configs[_i / 2][1]);
    struct watch both[] = {watch_cpu(rig, title, SIM_CYCLES, 0),
                           watch_cpu(rig, title, SIM_CYCLES, 1)};

    rig_pin(rig, 1, 8);
    watch_for(both, 2, SECONDS(30), interval_ns);
    rig_dismiss(rig);
    watch_for(both, 2, SECONDS(30), interval_ns);
    assert_near(rig, watch_accuracy(&both[1]), watch_accuracy(&both[0]) / 2, 0.02);
    rig_free(rig);
}
END_TEST

START_TEST(a_tool_that_has_left_is_no_excuse_for_a_later_starvation)
{
    struct rig *rig = rig_counting("power9", 2, NULL, _i ? 8 : 4);

    rig_compete(rig, 1, 6, 4);
    rig_poll(rig, SECONDS(30), SECONDS(10));
    rig_dismiss(rig);
    rig_poll(rig, SECONDS(30), SECONDS(10));
    struct watch watch = watch_event(rig, 0, 1);
    rig_pin(rig, 1, 4);
    rig_run(rig, SECONDS(30));
    rig_dismiss(rig);
    rig_run(rig, SECONDS(30));
    ck_assert(watch_until_valued(&watch, SECONDS(2)));
    assert_near(rig, watch_accuracy(&watch), 0.5, 0.05);
    rig_free(rig);
}
END_TEST

Suite *test_suite(void)
{
    Suite *suite = suite_create("contention");
    TCase *cases = tcase_create("contention");

    tcase_add_loop_test(cases, estimates_do_not_depend_on_the_polling_rate, 0,
                        COUNT_OF(intervals_ns));
    tcase_add_loop_test(cases, estimates_of_a_bursty_load_do_not_depend_on_the_polling_rate, 0,
                        COUNT_OF(intervals_ns));
    tcase_add_test(cases, a_fast_client_does_not_spoil_a_slow_clients_rates);
    tcase_add_test(cases, many_groups_keep_their_values_between_turns);
    tcase_add_test(cases, first_values_are_true_or_absent);
    tcase_add_test(cases, dutycycle_is_the_share_of_time_that_really_counted);
    tcase_add_test(cases, dutycycle_falls_over_a_reservation_starvation_and_hotplug);
    tcase_add_loop_test(cases, starvation_gives_no_values_and_a_reason_then_recovers, 0,
                        COUNT_OF(starvations));
    tcase_add_test(cases, a_counter_that_stops_is_not_served_frozen);
    tcase_add_loop_test(cases, starvation_between_two_fetches_is_not_filled_in, 0, 2);
    tcase_add_loop_test(cases, starvation_for_part_of_a_long_interval_is_not_filled_in, 0, 4);
    tcase_add_loop_test(cases, nothing_is_extrapolated_from_a_sliver, 0, COUNT_OF(intervals_ns));
    tcase_add_loop_test(cases, another_tools_rotation_is_scaled, 0, COUNT_OF(intervals_ns));
    tcase_add_test(cases, a_sum_has_no_value_while_an_online_part_has_none);
    tcase_add_loop_test(cases, events_on_fixed_counters_survive_a_tool_that_takes_the_general_ones,
                        0, 2);
    tcase_add_test(cases, active_is_the_number_of_pairs_that_count);
    tcase_add_test(cases, a_reservation_frees_the_counters_at_once_and_only_on_its_cpus);
    tcase_add_test(cases, roots_reservation_also_takes_the_uncore_counters_but_not_energy);
    tcase_add_test(cases, migration_does_not_switch_yielded_uncore_counters_back_on);
    tcase_add_test(cases, the_reason_starts_with_what_gives_the_state);
    tcase_add_test(cases, nothing_starts_during_a_reservation);
    tcase_add_loop_test(cases, short_reservations_are_not_filled_in, 0, 2);
    tcase_add_loop_test(cases, a_difference_neither_leaps_nor_freezes_after_one_term_was_starved, 0,
                        6);
    tcase_add_loop_test(cases, a_tool_that_has_left_is_no_excuse_for_a_later_starvation, 0, 2);
    suite_add_tcase(suite, cases);
    return suite;
}
