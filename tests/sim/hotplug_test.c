/* CPUs and PMUs that come and go. Loops of two run with the uevent and without it. */
#include "tests/sim/watch.h"

START_TEST(an_offline_cpu_has_no_value_and_then_resumes_from_its_total)
{
    struct rig *rig = rig_running("zen3", 4, NULL, "use base");
    struct watch watches[] = {
        watch_cpu(rig, "cpu.branch_misses", SIM_BRANCH_MISSES, 1),
        watch_cpu(rig, "cpu.context_switches", SIM_CONTEXT_SWITCHES, 1),
        watch_cpu(rig, "cpu.cycles", SIM_CYCLES, 3),
    };

    rig_run(rig, SECONDS(4));
    rig_set_online(rig, 1, false, !_i);
    watch_for(watches, 3, SECONDS(4), SECONDS(1));
    ck_assert_uint_eq(watches[0].gaps, 4);
    ck_assert_uint_eq(watches[1].gaps, 4);
    ck_assert_uint_eq(rig_status(rig, "cpu.cycles").cpus, 3);
    ck_assert(rig_status(rig, "cpu.cycles").counting);

    rig_set_online(rig, 1, true, true);
    watch_for(watches, 3, SECONDS(2), SECONDS(1));
    /* What was counted between the last fetch and the CPU's going is kept, for every member. */
    assert_near(rig, watch_accuracy(&watches[0]), 0.6, 0.01);
    assert_near(rig, watch_accuracy(&watches[1]), 0.6, 0.01);
    assert_true_values(&watches[2], EXACT);
    rig_free(rig);
}
END_TEST

/* The kernel fails the shares once they have lost their leader, and only `slots` can be read. */
START_TEST(topdown_shares_stay_true_when_their_cpu_goes)
{
    struct rig *rig = rig_running(
        "spr", 4, NULL, "use base\ncpu/slots/ name=slots\ncpu/topdown-retiring/ name=retiring");
    struct watch watches[] = {
        watch_cpu(rig, "slots", SIM_SLOTS, 1),
        watch_cpu(rig, "retiring", SIM_RETIRING, 1),
        watch_cpu(rig, "cpu.cycles", SIM_CYCLES, 1),
    };

    rig_run(rig, MS(1500));
    rig_set_online(rig, 1, false, true);
    rig_set_online(rig, 1, true, true);
    watch_for(watches, 3, SECONDS(2), SECONDS(1));
    assert_near(rig, watch_accuracy(&watches[1]), watch_accuracy(&watches[0]), 0.01);
    assert_near(rig, watch_accuracy(&watches[2]), 1, 0.01);
    rig_free(rig);
}
END_TEST

START_TEST(a_cpu_cycled_between_fetches_is_never_frozen)
{
    static const int events[] = {1, 4, 12};
    struct rig *rig = rig_counting("power9", 2, NULL, events[_i / 2]);
    struct watch watch = watch_event(rig, events[_i / 2] - 1, 1);

    for (int cycle = 0; cycle < 20; cycle++) {
        rig_run(rig, MS(100));
        rig_set_online(rig, 1, false, _i % 2);
        sim_pass(rig->sim, MS(1));
        rig_set_online(rig, 1, true, _i % 2);
        rig_run(rig, MS(100));
        ck_assert(watch_until_valued(&watch, SECONDS(2)));
        watch_for(&watch, 1, MS(500), MS(250));
        watch_restart(&watch);
        watch_for(&watch, 1, SECONDS(1), MS(250));
        assert_true_values(&watch, 0.05);
    }
    ck_assert_uint_eq(sim_totals(rig->sim).descriptors, 2 * (size_t)events[_i / 2]);
    rig_free(rig);
}
END_TEST

START_TEST(a_missed_uevent_does_not_serve_an_old_count_as_current)
{
    struct rig *rig =
        rig_running("power9", 2, NULL, _i ? "context-switches name=e" : "cpu/config=0x90/ name=e");

    rig_run(rig, SECONDS(1));
    rig_set_online(rig, 1, false, false);
    rig_set_online(rig, 1, true, false);
    rig_run(rig, SECONDS(10));
    assert_no_value(rig, "e", 1);
    rig_run(rig, SECONDS(2));
    assert_valued(rig, "e", 1);
    rig_free(rig);
}
END_TEST

START_TEST(a_cpu_that_was_offline_at_start_counts_when_it_comes)
{
    struct rig *rig = rig_new(_i ? "adl" : "spr", _i ? 0 : 24, NULL);

    sim_set_online(rig->sim, 17, false);
    rig_start(rig, NULL);
    rig_settle(rig);
    assert_no_value(rig, "cpu.cycles", 17);
    ck_assert(!isnan(rig_sum(rig, "cpu.cycles")));
    rig_set_online(rig, 17, true, true);
    rig_settle(rig);
    struct watch watch = watch_cpu(rig, "cpu.cycles", SIM_CYCLES, 17);
    watch_for(&watch, 1, SECONDS(2), SECONDS(1));
    assert_true_values(&watch, EXACT);
    rig_free(rig);
}
END_TEST

START_TEST(sums_go_on_without_a_step_back_when_a_cpu_goes)
{
    struct rig *rig = rig_running(_i ? "adl" : "spr", _i ? 0 : 24, NULL, "use base");
    struct watch socket = watch_socket(rig, "cpu.instructions", SIM_INSTRUCTIONS, 17);

    watch_for(&socket, 1, SECONDS(100), SECONDS(50));
    double host = rig_sum(rig, "cpu.instructions");
    rig_set_online(rig, 17, false, true);
    watch_for(&socket, 1, MS(100), MS(10));
    ck_assert_double_gt(rig_sum(rig, "cpu.instructions"), host);
    rig_reload(rig, "use base branches");
    watch_for(&socket, 1, MS(100), MS(10));
    ck_assert_uint_eq(socket.gaps, 0);
    rig_set_online(rig, 17, true, true);
    watch_for(&socket, 1, MS(200), MS(10));
    ck_assert(socket.valued);
    assert_near(rig, watch_accuracy(&socket), 1, 0.001);
    rig_free(rig);
}
END_TEST

START_TEST(uncore_events_migrate_without_a_gap_or_a_second_set)
{
    struct rig *rig = rig_running("spr", 8, NULL, "use memory energy");
    struct watch watches[] = {
        watch_socket(rig, "socket.memory.read_bytes", SIM_READ_BYTES, 4),
        watch_socket(rig, "socket.energy.package_joules", SIM_PACKAGE_JOULES, 4),
    };
    size_t opens = sim_totals(rig->sim).opens;

    for (int cpu = 4; cpu < 7; cpu++) {
        rig_set_online(rig, cpu, false, !_i);
        watch_for(watches, 2, SECONDS(1), MS(100));
    }
    rig_set_online(rig, 4, true, true);
    watch_for(watches, 2, SECONDS(1), MS(100));
    assert_true_values(&watches[0], EXACT);
    assert_true_values(&watches[1], EXACT);
    ck_assert_uint_eq(sim_totals(rig->sim).opens, opens);
    rig_free(rig);
}
END_TEST

START_TEST(a_socket_that_goes_whole_has_no_values_and_comes_back_on_any_cpu)
{
    struct rig *rig = rig_running("spr", 4, NULL, "use memory energy");
    struct watch watches[] = {
        watch_socket(rig, "socket.memory.write_bytes", SIM_WRITE_BYTES, 2),
        watch_socket(rig, "socket.energy.package_joules", SIM_PACKAGE_JOULES, 2),
    };

    watch_for(watches, 2, SECONDS(1), SECONDS(1));
    double host = rig_sum(rig, "socket.memory.write_bytes");
    rig_set_online(rig, 2, false, !_i);
    rig_set_online(rig, 3, false, !_i);
    watch_for(watches, 2, SECONDS(2), SECONDS(1));
    ck_assert_uint_eq(watches[0].gaps, 2);
    ck_assert_uint_eq(watches[1].gaps, 2);
    ck_assert_double_gt(rig_sum(rig, "socket.memory.write_bytes"), host);
    rig_set_online(rig, 3, true, true);
    watch_for(watches, 2, SECONDS(1), SECONDS(1));
    assert_near(rig, watch_accuracy(&watches[0]), 0.5, 0.01);
    assert_near(rig, watch_accuracy(&watches[1]), 0.5, 0.01);
    rig_free(rig);
}
END_TEST

START_TEST(an_l3_complex_follows_its_own_cpus)
{
    struct rig *rig = rig_running("zen2", 0, NULL, "amd_l3/event=0x06,umask=0x01/ name=misses");
    struct watch both[] = {watch_code(rig, "misses", "amd_l3", 0x106, 4),
                           watch_code(rig, "misses", "amd_l3", 0x106, 8)};

    for (int cpu = 4; cpu < 8; cpu++) {
        rig_set_online(rig, cpu, false, true);
        watch_for(both, 2, MS(200), MS(100));
    }
    assert_true_values(&both[0], 0.001);
    assert_true_values(&both[1], 0.001);
    ck_assert_uint_eq(sim_totals(rig->sim).descriptors, 32);
    rig_free(rig);
}
END_TEST

START_TEST(a_pmu_whose_module_loads_late_is_taken_up)
{
    struct rig *rig = rig_new("spr", 4, NULL);

    sim_set_loaded(rig->sim, "uncore_*", false);
    rig_start(rig, "use base memory\nuncore_imc_0/cas_count_read/ name=reads");
    rig_settle(rig);
    struct watch cycles = watch_cpu(rig, "cpu.cycles", SIM_CYCLES, 1);
    ck_assert(isnan(rig_sum(rig, "socket.memory.read_bytes")));
    assert_reason(rig, "reads", "uncore_imc_0");

    /* The boxes register one by one, and the total must cover them all in the end. */
    sim_set_loaded(rig->sim, "uncore_imc_[0-2]", true);
    rig_rescan(rig);
    watch_for(&cycles, 1, MS(10), MS(10));
    struct watch bytes = watch_socket(rig, "socket.memory.read_bytes", SIM_READ_BYTES, 2);
    sim_set_loaded(rig->sim, "uncore_*", true);
    rig_rescan(rig);
    ck_assert(watch_until_valued(&bytes, SECONDS(1)));
    watch_restart(&bytes);
    watch_for(&bytes, 1, SECONDS(2), SECONDS(1));
    assert_true_values(&bytes, EXACT);
    assert_valued(rig, "reads", 0);
    watch_for(&cycles, 1, MS(10), MS(10));
    assert_true_values(&cycles, EXACT);
    rig_free(rig);
}
END_TEST

START_TEST(energy_moves_from_powercap_to_a_late_pmu_without_a_step)
{
    struct rig *rig = rig_new("zen2", 4, NULL);

    sim_set_loaded(rig->sim, "power", false);
    rig_start(rig, "use energy");
    rig_settle(rig);
    struct watch joules = watch_socket(rig, "socket.energy.package_joules", SIM_PACKAGE_JOULES, 2);
    watch_for(&joules, 1, SECONDS(10), SECONDS(5));
    rig_run(rig, SECONDS(5));
    sim_set_loaded(rig->sim, "power", true);
    rig_rescan(rig);
    watch_for(&joules, 1, SECONDS(10), SECONDS(5));
    assert_true_values(&joules, 0.01);
    rig_free(rig);
}
END_TEST

/* The first to touch the counters afterwards is a fetch, a timer, a reservation or a reload. */
START_TEST(a_suspend_gives_no_leap_and_no_dead_counter)
{
    struct rig *rig = rig_running("spr", 4, NULL, NULL);
    struct watch watches[] = {
        watch_cpu(rig, "cpu.cycles", SIM_CYCLES, 0),
        watch_cpu(rig, "cpu.cycles", SIM_CYCLES, 3),
        watch_cpu(rig, "cpu.topdown.retiring", SIM_RETIRING, 0),
        watch_code(rig, "cpu.aperf", "msr", 1, 0),
        watch_socket(rig, "socket.memory.read_bytes", SIM_READ_BYTES, 0),
    };

    watch_for(watches, COUNT_OF(watches), SECONDS(5), SECONDS(1));
    sim_suspend(rig->sim);
    if (_i == 0)
        assert_no_value(rig, "cpu.cycles", 0);
    if (_i == 2) {
        rig_yield(rig, "0", "");
        rig_yield(rig, "", "");
    }
    if (_i == 3)
        rig_reload(rig, "use slots memory base\nr1c2");
    rig_run(rig, SECONDS(3));
    watch_for(watches, COUNT_OF(watches), SECONDS(1), SECONDS(1));
    for (size_t i = 0; i < COUNT_OF(watches); i++) {
        ck_assert_double_le(watch_accuracy(&watches[i]), 1.01);
        watch_restart(&watches[i]);
    }
    watch_for(watches, COUNT_OF(watches), SECONDS(5), SECONDS(1));
    for (size_t i = 0; i < COUNT_OF(watches); i++)
        assert_true_values(&watches[i], 0.01);
    rig_free(rig);
}
END_TEST

Suite *test_suite(void)
{
    Suite *suite = suite_create("hotplug");
    TCase *cases = tcase_create("hotplug");

    tcase_add_loop_test(cases, an_offline_cpu_has_no_value_and_then_resumes_from_its_total, 0, 2);
    tcase_add_test(cases, topdown_shares_stay_true_when_their_cpu_goes);
    tcase_add_loop_test(cases, a_cpu_cycled_between_fetches_is_never_frozen, 0, 6);
    tcase_add_loop_test(cases, a_missed_uevent_does_not_serve_an_old_count_as_current, 0, 2);
    tcase_add_loop_test(cases, a_cpu_that_was_offline_at_start_counts_when_it_comes, 0, 2);
    tcase_add_loop_test(cases, sums_go_on_without_a_step_back_when_a_cpu_goes, 0, 2);
    tcase_add_loop_test(cases, uncore_events_migrate_without_a_gap_or_a_second_set, 0, 2);
    tcase_add_loop_test(cases, a_socket_that_goes_whole_has_no_values_and_comes_back_on_any_cpu, 0,
                        2);
    tcase_add_test(cases, an_l3_complex_follows_its_own_cpus);
    tcase_add_test(cases, a_pmu_whose_module_loads_late_is_taken_up);
    tcase_add_test(cases, energy_moves_from_powercap_to_a_late_pmu_without_a_step);
    tcase_add_loop_test(cases, a_suspend_gives_no_leap_and_no_dead_counter, 0, 4);
    suite_add_tcase(suite, cases);
    return suite;
}
