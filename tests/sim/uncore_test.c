/* Energy, memory traffic and POWER's hypervisor counters. */
#include "tests/sim/watch.h"

#include <errno.h>

#define JOULES "socket.energy.package_joules"
#define DAYS(n) SECONDS(86400 * (n))

/* From the power PMU, whose driver loses a wrap at this wattage if left alone, and powercap. */
static const char *const energy_machines[] = {"spr", "gnr"};

START_TEST(energy_survives_a_long_silence)
{
    struct rig *rig = rig_running(energy_machines[_i], 2, NULL, "use energy");
    struct watch watches[] = {watch_socket(rig, JOULES, SIM_PACKAGE_JOULES, 1),
                              watch_socket(rig, "socket.energy.dram_joules", SIM_DRAM_JOULES, 0)};

    watch_for(watches, 2, SECONDS(12 * 3600), SECONDS(6 * 3600));
    assert_true_values(&watches[0], 1e-6);
    assert_true_values(&watches[1], 1e-6);
    rig_free(rig);
}
END_TEST

START_TEST(energy_goes_on_when_the_kernels_count_wraps)
{
    struct rig *rig = rig_running("zen2", 2, NULL, "use energy\npower/energy-pkg/ name=own");
    struct watch watches[] = {watch_socket(rig, JOULES, SIM_PACKAGE_JOULES, 1),
                              watch_cpu(rig, "own", SIM_PACKAGE_JOULES, 1)};

    watch_for(watches, 2, DAYS(170), DAYS(10));
    ck_assert_double_gt(watches[0].value, 0x1p32);
    assert_true_values(&watches[0], 1e-6);
    assert_true_values(&watches[1], 1e-6);
    rig_free(rig);
}
END_TEST

START_TEST(energy_is_not_negative_after_the_agent_was_stopped)
{
    struct rig *rig = rig_running("spr", 2, NULL, "use energy");
    struct watch watch = watch_socket(rig, JOULES, SIM_PACKAGE_JOULES, 1);

    /* Long enough for the driver to take the difference for a negative one. */
    sim_pass(rig->sim, SECONDS(600));
    ck_assert(watch_until_valued(&watch, SECONDS(2)));
    ck_assert_double_le(watch_accuracy(&watch), 1 + EXACT);
    watch_restart(&watch);
    watch_for(&watch, 1, SECONDS(10), SECONDS(1));
    assert_true_values(&watch, EXACT);
    rig_free(rig);
}
END_TEST

START_TEST(powercap_counts_on_while_its_home_cpu_is_offline)
{
    struct rig *rig = rig_running("gnr", 4, NULL, "use energy");
    struct watch watch = watch_socket(rig, JOULES, SIM_PACKAGE_JOULES, 2);

    rig_set_online(rig, 2, false, true);
    watch_for(&watch, 1, SECONDS(5), SECONDS(1));
    rig_set_online(rig, 2, true, true);
    watch_for(&watch, 1, SECONDS(5), SECONDS(1));
    assert_true_values(&watch, EXACT);
    rig_free(rig);
}
END_TEST

START_TEST(amd_package_energy_counts_once_where_the_kernel_lists_each_die)
{
    struct rig *rig =
        rig_running("zen4", 0, "/sys/bus/event_source/devices/power/cpumask: 0,8,16,96,104,112\n",
                    "use energy");
    struct watch watches[] = {watch_socket(rig, JOULES, SIM_PACKAGE_JOULES, 0),
                              watch_socket(rig, JOULES, SIM_PACKAGE_JOULES, 96)};

    watch_for(watches, 2, SECONDS(5), SECONDS(1));
    rig_set_online(rig, 96, false, true);
    watch_for(watches, 2, SECONDS(5), SECONDS(1));
    assert_true_values(&watches[0], EXACT);
    assert_true_values(&watches[1], EXACT);
    rig_free(rig);
}
END_TEST

/* Reads reach 2^48 on each controller in about a day, with a client that is busy or away. */
START_TEST(amd_memory_traffic_goes_on_past_the_top_of_the_counters)
{
    struct rig *rig = rig_running("zen4", 2, NULL, "use memory");

    sim_set_load(rig->sim, &(struct sim_load){.level = 100});
    struct watch watch = watch_socket(rig, "socket.memory.read_bytes", SIM_READ_BYTES, 1);
    watch_for(&watch, 1, DAYS(4), _i ? DAYS(2) : SECONDS(120));
    ck_assert_double_gt(watch.truth, 2 * 12 * 64 * 0x1p48);
    assert_true_values(&watch, 1e-6);
    rig_free(rig);
}
END_TEST

START_TEST(amd_cache_misses_survive_a_long_silence)
{
    struct rig *rig = rig_running("zen3", 2, NULL, "use cache");

    sim_set_load(rig->sim, &(struct sim_load){.level = 100});
    struct watch watch = watch_socket(rig, "cpu.llc_misses", SIM_LLC_MISSES, 0);
    watch_for(&watch, 1, DAYS(10), DAYS(5));
    assert_true_values(&watch, 1e-6);
    rig_free(rig);
}
END_TEST

START_TEST(more_uncore_events_than_counters_take_turns)
{
    struct rig *rig = rig_running("zen2", 4, NULL, "use fabric");
    struct watch bytes = watch_socket(rig, "socket.memory.total_bytes", SIM_READ_BYTES, 2);
    double writes = -sim_truth(rig->sim, SIM_WRITE_BYTES, 2);

    watch_for(&bytes, 1, SECONDS(10), MS(5));
    writes += sim_truth(rig->sim, SIM_WRITE_BYTES, 2);
    assert_near(rig, watch_growth(&bytes), bytes.truth - bytes.first_truth + writes, 0.01);
    ck_assert_uint_eq(bytes.gaps, 0);
    rig_free(rig);
}
END_TEST

START_TEST(a_sum_over_boxes_has_no_value_while_one_box_is_taken)
{
    struct rig *rig = rig_running("spr", 2, NULL, "use memory");
    struct event_attr event = sim_event(rig->sim, "uncore_imc_3", 1, SIM_ANY_COUNTER);
    struct event_attr four[] = {event, event, event, event};
    struct watch both[] = {watch_socket(rig, "socket.memory.read_bytes", SIM_READ_BYTES, 0),
                           watch_socket(rig, "socket.memory.read_bytes", SIM_READ_BYTES, 1)};
    int rival = sim_rival_open(rig->sim, four, 4, 1, true);

    watch_for(both, 2, SECONDS(5), SECONDS(1));
    assert_true_values(&both[0], EXACT);
    ck_assert_uint_eq(both[1].gaps, 5);
    sim_rival_close(rig->sim, rival);
    ck_assert(watch_until_valued(&both[1], SECONDS(2)));
    rig_free(rig);
}
END_TEST

static uint64_t hv_code(int index)
{
    return (uint64_t)(8 * index + 8) << 32 | 1;
}

static struct rig *hv_rig(int events)
{
    char *config = NULL;

    for (int i = 0; i < events; i++)
        text_append(&config, "hv_24x7/domain=1,offset=%d,chip=0,lpar=0/ name=h%d\n", 8 * i + 8, i);
    struct rig *rig = rig_running("power9-lpar", 4, NULL, config);
    free(config);
    return rig;
}

START_TEST(hv_24x7_groups_stay_within_one_call)
{
    struct rig *rig = hv_rig(300);
    struct watch watches[] = {watch_code(rig, "h0", "hv_24x7", hv_code(0), 0),
                              watch_code(rig, "h127", "hv_24x7", hv_code(127), 0),
                              watch_code(rig, "h299", "hv_24x7", hv_code(299), 0)};

    ck_assert_uint_eq(sim_totals(rig->sim).descriptors, 300);
    ck_assert_uint_eq(sim_census(rig->sim, 0).groups, 3);
    watch_for(watches, 3, SECONDS(5), SECONDS(1));
    for (size_t i = 0; i < COUNT_OF(watches); i++)
        assert_true_values(&watches[i], EXACT);
    rig_free(rig);
}
END_TEST

/* A lone event reads as a huge step back, and a group's read fails. */
START_TEST(a_failed_hypervisor_call_gives_no_value_and_no_spike)
{
    struct rig *rig = hv_rig(_i % 2 ? 3 : 1);
    struct watch watch = watch_code(rig, "h0", "hv_24x7", hv_code(0), 0);
    unsigned failures = _i / 2 ? 5 : 1;

    watch_for(&watch, 1, SECONDS(10), SECONDS(1));
    sim_add_fault(rig->sim, &(struct sim_fault){.kind = SIM_HCALL_FAILS, .times = failures});
    watch_for(&watch, 1, SECONDS(1), SECONDS(1));
    ck_assert(!watch.valued);
    for (int i = 0; i < 70; i++) {
        watch_for(&watch, 1, SECONDS(1), SECONDS(1));
        ck_assert_double_le(watch_accuracy(&watch), 1 + EXACT);
    }
    watch_restart(&watch);
    watch_for(&watch, 1, SECONDS(5), SECONDS(1));
    assert_true_values(&watch, EXACT);
    rig_free(rig);
}
END_TEST

START_TEST(hypervisor_calls_that_fail_as_an_event_starts_give_no_spike)
{
    struct rig *rig = rig_new("power9-lpar", 4, NULL);
    struct event_attr event = sim_event(rig->sim, "hv_24x7", 0, hv_code(0));
    double at_start = sim_true_count(rig->sim, &event, 0);

    sim_add_fault(rig->sim, &(struct sim_fault){.kind = SIM_HCALL_FAILS,
                                                .after = (unsigned)_i / 3,
                                                .times = (unsigned)_i % 3 + 1});
    rig_start(rig, "hv_24x7/domain=1,offset=8,chip=0,lpar=0/ name=h0");
    struct watch watch = watch_code(rig, "h0", "hv_24x7", hv_code(0), 0);
    watch_for(&watch, 1, SECONDS(20), SECONDS(1));
    ck_assert(watch.valued);
    ck_assert_double_le(watch.value, watch.truth - at_start);
    rig_free(rig);
}
END_TEST

START_TEST(hv_gpci_is_guarded_too)
{
    struct rig *rig = rig_running("power9-lpar", 4, NULL,
                                  "hv_gpci/request=0x10,starting_index=1,length=8/ name=a\n"
                                  "hv_gpci/request=0x10,starting_index=2,length=8/ name=b\n");

    rig_poll(rig, SECONDS(10), SECONDS(1));
    double before = rig_value(rig, "a", 0);
    sim_add_fault(rig->sim, &(struct sim_fault){.kind = SIM_HCALL_FAILS, .times = 1});
    rig_run(rig, SECONDS(1));
    assert_no_value(rig, "a", 0);
    assert_valued(rig, "b", 0);
    rig_poll(rig, SECONDS(9), SECONDS(1));
    assert_near(rig, rig_value(rig, "a", 0), 2 * before, 0.15);
    rig_free(rig);
}
END_TEST

START_TEST(hv_24x7_without_authority_names_the_remedy)
{
    struct rig *rig = rig_new("power9-lpar", 4, NULL);

    sim_add_fault(rig->sim, &(struct sim_fault){SIM_OPEN_FAILS, EACCES, .pmu = "hv_24x7"});
    rig_start(rig, "hv_24x7/PM_PB_CYC,chip=0/ name=h");
    rig_settle(rig);
    assert_reason(rig, "h", "partition");
    rig_free(rig);
}
END_TEST

Suite *test_suite(void)
{
    Suite *suite = suite_create("uncore");
    TCase *cases = tcase_create("uncore");

    tcase_add_loop_test(cases, energy_survives_a_long_silence, 0, 2);
    tcase_add_test(cases, energy_goes_on_when_the_kernels_count_wraps);
    tcase_add_test(cases, energy_is_not_negative_after_the_agent_was_stopped);
    tcase_add_test(cases, powercap_counts_on_while_its_home_cpu_is_offline);
    tcase_add_test(cases, amd_package_energy_counts_once_where_the_kernel_lists_each_die);
    tcase_add_loop_test(cases, amd_memory_traffic_goes_on_past_the_top_of_the_counters, 0, 2);
    tcase_add_test(cases, amd_cache_misses_survive_a_long_silence);
    tcase_add_test(cases, more_uncore_events_than_counters_take_turns);
    tcase_add_test(cases, a_sum_over_boxes_has_no_value_while_one_box_is_taken);
    tcase_add_test(cases, hv_24x7_groups_stay_within_one_call);
    tcase_add_loop_test(cases, a_failed_hypervisor_call_gives_no_value_and_no_spike, 0, 4);
    tcase_add_loop_test(cases, hypervisor_calls_that_fail_as_an_event_starts_give_no_spike, 0, 9);
    tcase_add_test(cases, hv_gpci_is_guarded_too);
    tcase_add_test(cases, hv_24x7_without_authority_names_the_remedy);
    suite_add_tcase(suite, cases);
    return suite;
}
