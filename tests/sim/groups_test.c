/* How events are grouped: as large as really runs, split when stuck, whole if the user says so. */
#include "tests/sim/watch.h"

/* How many general counters each leaves beside the watchdog, described by a family or not. */
static const struct {
    const char *machine;
    const char *edits;
    int room;
} rooms[] = {
    {"zen3", NULL, 5},        {"zen3", NO_WATCHDOG, 6},
    {"zen3", UNKNOWN_X86, 5}, {"skx", NULL, 4},
    {"skx", NO_SMT, 8},       {"skx", UNKNOWN_X86, 4},
    {"spr", NULL, 8},         {"spr", UNKNOWN_X86, 8},
    {"power9", NULL, 4},      {"power10", UNKNOWN_POWER, 4},
    {"neoverse-n1", NULL, 6}, {"neoverse-n1", UNKNOWN_ARM, 6},
};

static void assert_unshared(struct rig *rig, int events, int cpu)
{
    struct detail before[16];
    char title[16];

    for (int pass = 0; pass < 2; pass++) {
        rig_run(rig, MS(500));
        rig_fetch(rig);
        for (int i = 0; i < events; i++) {
            snprintf(title, sizeof(title), "e%d", i);
            struct detail now = rig_detail(rig, title, cpu);
            if (pass)
                assert_near(rig, (double)(now.running_ns - before[i].running_ns),
                            (double)(now.enabled_ns - before[i].enabled_ns), 0);
            before[i] = now;
        }
    }
}

START_TEST(what_fits_is_one_group_and_not_multiplexed)
{
    struct rig *rig = rig_counting(rooms[_i].machine, 2, rooms[_i].edits, rooms[_i].room);

    ck_assert_uint_eq(sim_census(rig->sim, 1).hardware_groups, 1);
    assert_unshared(rig, rooms[_i].room, 1);
    assert_events_true(rig, rooms[_i].room, 1, SECONDS(2), MS(100), EXACT);
    assert_state(rig, "e0", STATE_COUNTING);
    rig_free(rig);
}
END_TEST

START_TEST(groups_are_as_large_as_really_run)
{
    int events = 3 * rooms[_i].room;
    struct rig *rig = rig_counting(rooms[_i].machine, 2, rooms[_i].edits, events);

    rig_poll(rig, SECONDS(3), MS(500));
    struct sim_census census = sim_census(rig->sim, 1);
    ck_assert_msg(census.hardware_groups == 3, "%s, case %d: %zu groups, the largest of %zu",
                  rig->machine, _i, census.hardware_groups, census.largest);
    assert_events_true(rig, events, 1, SECONDS(20), SECONDS(1), 0.01);
    assert_state(rig, "e0", STATE_MULTIPLEXED);
    rig_free(rig);
}
END_TEST

START_TEST(one_event_too_many_still_counts)
{
    int events = rooms[_i].room + 1;
    struct rig *rig = rig_counting(rooms[_i].machine, 2, rooms[_i].edits, events);

    assert_events_true(rig, events, 0, SECONDS(60), SECONDS(1), 0.01);
    rig_free(rig);
}
END_TEST

START_TEST(a_stuck_group_is_split_and_regrouped_when_room_returns)
{
    int events = rooms[_i].room;
    struct rig *rig = rig_counting(rooms[_i].machine, 2, rooms[_i].edits, events);
    struct watch last = watch_event(rig, events - 1, 1);

    rig_pin(rig, 1, 2);
    watch_for(&last, 1, SECONDS(2), MS(50));
    assert_events_true(rig, events, 1, SECONDS(10), MS(500), 0.02);
    assert_state(rig, "e0", STATE_MULTIPLEXED);
    ck_assert_uint_eq(sim_census(rig->sim, 0).hardware_groups, 1);

    rig_dismiss(rig);
    watch_for(&last, 1, MS(500), MS(50));
    watch_restart(&last);
    for (int i = 0; i < 100; i++) {
        rig_fetch_all(rig);
        watch_for(&last, 1, MS(100), MS(100));
    }
    assert_true_values(&last, 0.01);
    ck_assert_uint_eq(sim_census(rig->sim, 1).hardware_groups, 1);
    assert_unshared(rig, events, 1);
    assert_state(rig, "e0", STATE_COUNTING);
    rig_free(rig);
}
END_TEST

START_TEST(a_competitor_that_was_there_first_is_worked_around)
{
    struct rig *rig = rig_new(rooms[_i].machine, 2, rooms[_i].edits);
    char *config = rig_events(rooms[_i].room);

    rig_pin(rig, 0, rooms[_i].room - 1);
    rig_start(rig, config);
    rig_run(rig, SECONDS(2));
    assert_events_true(rig, rooms[_i].room, 0, SECONDS(20), SECONDS(1), 0.02);
    free(config);
    rig_free(rig);
}
END_TEST

START_TEST(constrained_events_are_not_put_where_they_cannot_run)
{
    /* Golden Cove has only counters 0-3 for 0xd1, and only counter 0 for 0x04a4 and 0x08a4. */
    static const uint64_t codes[] = {0x4a4, 0x8a4, 0x1d1, 0x2d1, 0x4d1, 0x8d1, 0x10d1, 0xc4};
    struct watch watches[COUNT_OF(codes)];
    char *config = NULL;
    char title[16];

    for (size_t i = 0; i < COUNT_OF(codes); i++)
        text_append(&config, "cpu/config=%#x/ name=c%zu\n", (unsigned)codes[i], i);
    struct rig *rig = rig_running("spr", 2, _i ? UNKNOWN_X86 : NULL, config);
    for (size_t i = 0; i < COUNT_OF(codes); i++) {
        snprintf(title, sizeof(title), "c%zu", i);
        watches[i] = watch_code(rig, title, NULL, codes[i], 1);
    }
    watch_for(watches, COUNT_OF(codes), SECONDS(10), SECONDS(1));
    for (size_t i = 0; i < COUNT_OF(codes); i++)
        assert_true_values(&watches[i], 0.01);
    ck_assert_uint_eq(sim_census(rig->sim, 1).hardware_groups, 2);
    free(config);
    rig_free(rig);
}
END_TEST

#define PAIR "{cpu/config=0x90/ name=e0, cpu/config=0x91/ name=e1}\n"

START_TEST(a_users_group_stays_whole_beside_a_competitor)
{
    struct rig *rig = rig_running("power9", 2, NULL, PAIR "cpu/config=0x92/ name=e2");
    struct watch single = watch_event(rig, 2, 1);

    rig_pin(rig, 1, 3);
    rig_poll(rig, SECONDS(3), MS(100));
    assert_no_value(rig, "e0", 1);
    assert_no_value(rig, "e1", 1);
    assert_state(rig, "e1", STATE_STARVED);
    watch_for(&single, 1, MS(100), MS(100));
    watch_restart(&single);
    watch_for(&single, 1, SECONDS(10), MS(100));
    assert_true_values(&single, 0.02);

    rig_dismiss(rig);
    rig_poll(rig, SECONDS(2), MS(100));
    assert_events_true(rig, 3, 1, SECONDS(2), MS(100), 0.01);
    ck_assert(sim_grouped(rig->sim, 1, 0x90, 0x91));
    rig_free(rig);
}
END_TEST

START_TEST(a_users_group_is_scheduled_as_one_while_multiplexed)
{
    char *others = rig_events(9);
    char *config = text_format(
        "%s{cpu/config=0xa0/ name=a, cpu/config=0xa1/ name=b, cpu/config=0xa2/ name=c}", others);
    struct rig *rig = rig_running("power9", 2, _i ? UNKNOWN_POWER : NULL, config);

    rig_poll(rig, SECONDS(2), MS(100));
    ck_assert(sim_grouped(rig->sim, 0, 0xa0, 0xa1) && sim_grouped(rig->sim, 0, 0xa0, 0xa2));
    assert_events_true(rig, 9, 0, SECONDS(10), SECONDS(1), 0.01);
    assert_valued(rig, "c", 0);
    free(others);
    free(config);
    rig_free(rig);
}
END_TEST

START_TEST(a_users_group_that_cannot_run_is_refused_whole_with_the_reason)
{
    char *config = text_copy("{");

    for (int i = 0; i <= rooms[_i].room; i++)
        text_append(&config, "%scpu/config=%#x/ name=g%d", i ? ", " : "", 0x9f - i, i);
    text_append(&config, "}\ncpu/config=0x90/ name=e0\n");
    struct rig *rig = rig_running(rooms[_i].machine, 2, rooms[_i].edits, config);
    rig_poll(rig, SECONDS(2), MS(100));
    assert_no_value(rig, "g0", 0);
    assert_no_value(rig, "g1", 0);
    ck_assert(!rig_status(rig, "g0").counting);
    assert_reason(rig, "g0", "group");
    assert_events_true(rig, 1, 0, SECONDS(10), MS(500), 0.01);
    free(config);
    rig_free(rig);
}
END_TEST

START_TEST(the_same_encoding_is_one_counter)
{
    struct rig *rig = rig_running("zen3", 4, NULL,
                                  "use base\ncpu/event=0xc0/ name=again\n"
                                  "cpu/config=0xc0/ name=thrice");

    ck_assert_uint_eq(sim_census(rig->sim, 1).hardware_events, 3);
    rig_fetch(rig);
    ck_assert_double_eq(rig_value(rig, "again", 1), rig_value(rig, "cpu.instructions", 1));
    rig_free(rig);
}
END_TEST

static const struct {
    const char *machine;
    uint64_t cycles, instructions;
} ratios[] = {
    {"zen4", 0x76, 0xc0},         {"skx", 0x3c, 0xc0},         {"spr", 0x3c, 0xc0},
    {"power9", 0x600f4, 0x500fa}, {"neoverse-v2", 0x11, 0x08},
};

START_TEST(a_ratios_operands_share_a_group_however_much_else_is_counted)
{
    char *events = rig_events(9);
    char *config = text_format("%suse flops cache base topdown tlb branches", events);
    struct rig *rig = rig_running(ratios[_i].machine, 2, NULL, config);

    ck_assert_msg(sim_grouped(rig->sim, 1, ratios[_i].cycles, ratios[_i].instructions), "%s",
                  rig->machine);
    sim_set_load(rig->sim, &(struct sim_load){1, 20, MS(7), MS(53)});
    struct watch pair[] = {watch_cpu(rig, "cpu.cycles", SIM_CYCLES, 1),
                           watch_cpu(rig, "cpu.instructions", SIM_INSTRUCTIONS, 1)};
    rig_fetch(rig);
    for (int i = 0; i < 2; i++) {
        watch_look(&pair[i]);
        watch_restart(&pair[i]);
    }
    watch_for(pair, 2, MS(600), MS(300));
    assert_near(rig, watch_accuracy(&pair[0]), watch_accuracy(&pair[1]), 1e-4);
    free(events);
    free(config);
    rig_free(rig);
}
END_TEST

Suite *test_suite(void)
{
    Suite *suite = suite_create("groups");
    TCase *cases = tcase_create("groups");

    tcase_add_loop_test(cases, what_fits_is_one_group_and_not_multiplexed, 0, COUNT_OF(rooms));
    tcase_add_loop_test(cases, groups_are_as_large_as_really_run, 0, COUNT_OF(rooms));
    tcase_add_loop_test(cases, one_event_too_many_still_counts, 0, COUNT_OF(rooms));
    tcase_add_loop_test(cases, a_stuck_group_is_split_and_regrouped_when_room_returns, 0,
                        COUNT_OF(rooms));
    tcase_add_loop_test(cases, a_competitor_that_was_there_first_is_worked_around, 0,
                        COUNT_OF(rooms));
    tcase_add_loop_test(cases, constrained_events_are_not_put_where_they_cannot_run, 0, 2);
    tcase_add_test(cases, a_users_group_stays_whole_beside_a_competitor);
    tcase_add_loop_test(cases, a_users_group_is_scheduled_as_one_while_multiplexed, 0, 2);
    tcase_add_loop_test(cases, a_users_group_that_cannot_run_is_refused_whole_with_the_reason, 0,
                        COUNT_OF(rooms));
    tcase_add_test(cases, the_same_encoding_is_one_counter);
    tcase_add_loop_test(cases, a_ratios_operands_share_a_group_however_much_else_is_counted, 0,
                        COUNT_OF(ratios));
    suite_add_tcase(suite, cases);
    return suite;
}
