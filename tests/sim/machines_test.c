/* The shipped configuration on a machine of each family, against the workload's true figures. */
#include "tests/sim/watch.h"

enum {
    FLOPS = 1 << 0,
    BYTES = 1 << 1,
    JOULES = 1 << 2,
    SLOTS = 1 << 3,   /* top-down by default */
    TOPDOWN = 1 << 4, /* top-down when asked for */
    REF = 1 << 5,
    ONLY_IPC = 1 << 6, /* captured under QEMU, whose PMU has no cache or branch events */
    X86 = FLOPS | JOULES | REF,
};

#define SKX_WITHOUT_SMT                                                                            \
    NO_SMT "/sys/bus/event_source/devices/cpu/events/topdown-total-slots: event=0x3c,umask=0x0\n"  \
           "/sys/bus/event_source/devices/cpu/events/topdown-total-slots.scale: 4\n"               \
           "/sys/bus/event_source/devices/cpu/events/topdown-recovery-bubbles: "                   \
           "event=0xd,umask=0x1,cmask=1\n"                                                         \
           "/sys/bus/event_source/devices/cpu/events/topdown-recovery-bubbles.scale: 4\n"

static const struct model {
    const char *name;
    unsigned gives;
    const char *edits;
} models[] = {
    {"zen1", X86, NULL},
    {"zen2", X86, NULL},
    {"zen3", X86, NULL},
    {"zen4", X86 | BYTES | TOPDOWN, NULL},
    {"zen5", X86 | BYTES | TOPDOWN, NULL},
    {"skx", X86 | BYTES | TOPDOWN, NULL},
    {"skx", X86 | BYTES | TOPDOWN, SKX_WITHOUT_SMT},
    {"icx", X86 | BYTES | SLOTS | TOPDOWN, NULL},
    {"spr", X86 | BYTES | SLOTS | TOPDOWN, NULL},
    {"emr", X86 | BYTES | SLOTS | TOPDOWN, NULL},
    {"gnr", X86 | BYTES | SLOTS | TOPDOWN, NULL},
    {"adl", X86 | BYTES | SLOTS | TOPDOWN, NULL},
    {"power8", 0, NULL},
    {"power9", FLOPS, NULL},
    {"power10", FLOPS, NULL},
    {"power9-lpar", FLOPS, NULL},
    {"power9-powernv", FLOPS | BYTES, NULL},
    {"neoverse-n1", ONLY_IPC, NULL},
    {"neoverse-v2", FLOPS, NULL},
};

static int last_cpu(const struct rig *rig)
{
    return sim_cpus(rig->sim) - 1;
}

static void assert_all_at_duty_one(struct rig *rig)
{
    struct detail detail;

    ck_assert_msg(!rig->agent->plan_diags.errors, "%s: the plan has errors", rig->machine);
    rig_poll(rig, SECONDS(2), SECONDS(1));
    array_each (each, &rig->agent->plan->system.series) {
        const struct series *series = *each;
        if (!series->terms.count)
            continue;
        require(counters_status(rig->agent->counters, series, true).state == STATE_COUNTING,
                "%s: %s: %s", rig->machine, series->title,
                counters_reason(rig->agent->counters, series));
        for (size_t at = 0; series->kind == SERIES_EVENT && at < series->cpus->count; at++)
            require(counters_detail(rig->agent->counters, series, at, &detail) &&
                        detail.running_ns == detail.enabled_ns && detail.dutycycle > 0.9999,
                    "%s: %s is not at duty 1", rig->machine, series->title);
    }
}

struct watches {
    struct watch at[16];
    size_t count;
};

static void add(struct watches *watches, struct watch watch)
{
    watches->at[watches->count++] = watch;
}

static void assert_all_true(struct watches *watches, uint64_t duration_ns, double fraction)
{
    watch_for(watches->at, watches->count, duration_ns, duration_ns / 4);
    for (size_t i = 0; i < watches->count; i++)
        assert_true_values(&watches->at[i], fraction);
}

START_TEST(the_default_runs_at_duty_one_and_gives_true_figures)
{
    const struct model *model = &models[_i];
    struct rig *rig = rig_running(model->name, 0, model->edits, NULL);
    struct watches watches = {0};

    assert_all_at_duty_one(rig);
    sim_set_load(rig->sim, &(struct sim_load){0.5, 4, MS(130), MS(370)});
    for (int end = 0; end < 2; end++) {
        int cpu = end * last_cpu(rig);
        add(&watches, watch_cpu(rig, "cpu.cycles", SIM_CYCLES, cpu));
        add(&watches, watch_cpu(rig, "cpu.instructions", SIM_INSTRUCTIONS, cpu));

        if (!(model->gives & ONLY_IPC)) {
            add(&watches, watch_socket(rig, "cpu.llc_misses", SIM_LLC_MISSES, cpu));
            add(&watches, watch_cpu(rig, "cpu.branch_misses", SIM_BRANCH_MISSES, cpu));
        }
        if (model->gives & REF)
            add(&watches, watch_cpu(rig, "cpu.ref_cycles", SIM_REF_CYCLES, cpu));
        if (model->gives & BYTES) {
            add(&watches, watch_socket(rig, "socket.memory.read_bytes", SIM_READ_BYTES, cpu));
            add(&watches, watch_socket(rig, "socket.memory.write_bytes", SIM_WRITE_BYTES, cpu));
        }
        if (model->gives & JOULES)
            add(&watches,
                watch_socket(rig, "socket.energy.package_joules", SIM_PACKAGE_JOULES, cpu));
    }
    assert_all_true(&watches, SECONDS(8), 0.001);
    ck_assert(isnan(rig_value(rig, "cpu.topdown.retiring", 0)) == !(model->gives & SLOTS));
    ck_assert(isnan(rig_sum(rig, "socket.energy.package_joules")) == !(model->gives & JOULES));
    rig_free(rig);
}
END_TEST

START_TEST(the_default_in_a_vm_counts_what_needs_no_pmu)
{
    struct rig *rig = rig_running("vm", 0, NULL, NULL);
    struct watches watches = {0};

    assert_all_at_duty_one(rig);
    add(&watches, watch_cpu(rig, "cpu.clock", SIM_CLOCK, 1));
    add(&watches, watch_socket(rig, "cpu.context_switches", SIM_CONTEXT_SWITCHES, 0));
    assert_all_true(&watches, SECONDS(8), EXACT);
    assert_no_value(rig, "cpu.instructions", 0);
    rig_free(rig);
}
END_TEST

START_TEST(the_default_on_an_unknown_cpu_gives_true_figures)
{
    static const struct model unknown[] = {
        {"spr", 0, UNKNOWN_X86},       {"adl", 0, UNKNOWN_X86},         {"zen5", 0, UNKNOWN_X86},
        {"power10", 0, UNKNOWN_POWER}, {"neoverse-n1", 0, UNKNOWN_ARM},
    };
    struct rig *rig = rig_running(unknown[_i].name, _i == 1 ? 0 : 2, unknown[_i].edits, NULL);
    struct watches watches = {0};

    assert_all_at_duty_one(rig);
    add(&watches, watch_cpu(rig, "cpu.cycles", SIM_CYCLES, last_cpu(rig)));
    add(&watches, watch_cpu(rig, "cpu.instructions", SIM_INSTRUCTIONS, 0));
    assert_all_true(&watches, SECONDS(8), EXACT);
    rig_free(rig);
}
END_TEST

static struct rig *small_rig(const struct model *model, const char *config)
{
    return rig_running(model->name, strcmp(model->name, "adl") ? 2 : 0, model->edits, config);
}

START_TEST(flops_are_true_or_absent)
{
    struct rig *rig = small_rig(&models[_i], "use base slots flops");
    struct watch flops = watch_cpu(rig, "cpu.flops", SIM_FLOPS, 1);

    watch_for(&flops, 1, SECONDS(20), SECONDS(1));
    if (models[_i].gives & FLOPS)
        assert_true_values(&flops, 0.01);
    else
        ck_assert_uint_eq(flops.values, 0);
    rig_free(rig);
}
END_TEST

START_TEST(flops_fit_beside_the_default_where_the_hardware_has_room)
{
    static const struct model roomy[] = {
        {"zen1", 0, NULL}, {"zen5", 0, NULL}, {"skx", 0, SKX_WITHOUT_SMT}, {"icx", 0, NULL},
        {"spr", 0, NULL},  {"adl", 0, NULL},  {"neoverse-v2", 0, NULL},
    };
    struct rig *rig = small_rig(&roomy[_i], "use base slots flops");

    assert_all_at_duty_one(rig);
    rig_free(rig);
}
END_TEST

static void assert_topdown(struct rig *rig, int cpu, uint64_t interval_ns)
{
    struct watch parts[] = {
        watch_cpu(rig, "cpu.topdown.slots", SIM_SLOTS, cpu),
        watch_cpu(rig, "cpu.topdown.retiring", SIM_RETIRING, cpu),
        watch_cpu(rig, "cpu.topdown.bad_speculation", SIM_BAD_SPECULATION, cpu),
        watch_cpu(rig, "cpu.topdown.frontend_bound", SIM_FRONTEND_BOUND, cpu),
        watch_cpu(rig, "cpu.topdown.backend_bound", SIM_BACKEND_BOUND, cpu),
        watch_cpu(rig, "cpu.topdown.smt_contention", SIM_SLOTS, cpu),
    };
    double sum = 0;

    watch_for(parts, COUNT_OF(parts), SECONDS(20), interval_ns);
    for (size_t i = 0; i < COUNT_OF(parts); i++) {
        /* One part in 255 of the slots is 5% of the smallest share. */
        if (i < 5)
            assert_true_values(&parts[i], i == 2 ? 0.05 : 0.01);
        sum += i ? watch_growth(&parts[i]) : 0;
    }
    assert_near(rig, sum, watch_growth(&parts[0]), 0.01);
}

START_TEST(topdown_shares_are_true_and_sum_to_one)
{
    struct rig *rig = small_rig(&models[_i], "use base topdown");

    if (models[_i].gives & TOPDOWN) {
        assert_topdown(rig, 0, SECONDS(10));
        assert_topdown(rig, last_cpu(rig), MS(7));
    } else {
        assert_no_value(rig, "cpu.topdown.retiring", 0);
    }
    rig_free(rig);
}
END_TEST

START_TEST(every_set_at_once_counts)
{
    struct rig *rig =
        small_rig(&models[_i], "use base topdown flops branches cache tlb memory energy");
    struct watches watches = {0};

    rig_poll(rig, SECONDS(2), SECONDS(1));
    array_each (series, &rig->agent->plan->system.series)
        require(!(*series)->terms.count || rig_status(rig, (*series)->title).counting, "%s: %s: %s",
                rig->machine, (*series)->title, counters_reason(rig->agent->counters, *series));
    add(&watches, watch_cpu(rig, "cpu.instructions", SIM_INSTRUCTIONS, last_cpu(rig)));
    if (!(models[_i].gives & ONLY_IPC))
        add(&watches, watch_socket(rig, "cpu.llc_misses", SIM_LLC_MISSES, 0));
    assert_all_true(&watches, SECONDS(20), 0.01);
    rig_free(rig);
}
END_TEST

START_TEST(a_users_topdown_lines_get_slots_as_their_leader)
{
    static const char *const configs[] = {
        "cpu/topdown-retiring/ name=retiring\ncpu/topdown-be-bound/ name=backend",
        "cycles\n{cpu/topdown-retiring/ name=retiring, cpu/topdown-be-bound/ name=backend}",
        "{cpu/topdown-retiring/ name=retiring, cpu/slots/}\ncpu/topdown-be-bound/ name=backend",
        "cpu/umask=0x80/ name=retiring\nuse base slots\ncpu/topdown-be-bound/ 1 name=backend",
    };
    struct rig *rig = rig_running("spr", 2, NULL, configs[_i]);
    struct watches watches = {0};

    add(&watches, watch_cpu(rig, "retiring", SIM_RETIRING, 1));
    add(&watches, watch_cpu(rig, "backend", SIM_BACKEND_BOUND, 1));
    assert_all_true(&watches, SECONDS(8), 0.01);
    ck_assert(sim_grouped(rig->sim, 1, 0x400, 0x8000));
    assert_all_at_duty_one(rig);
    rig_free(rig);
}
END_TEST

START_TEST(topdown_is_read_every_few_seconds_with_nobody_asking)
{
    struct rig *rig = rig_running("icx", 2, NULL, NULL);

    rig_run(rig, SECONDS(600));
    rig_fetch_all(rig);
    ck_assert_uint_le(sim_totals(rig->sim).longest_topdown_silence_ns, SECONDS(10));
    rig_free(rig);
}
END_TEST

START_TEST(topdown_shares_the_slots_counter_with_another_tool)
{
    struct rig *rig = rig_running("spr", 2, NULL, NULL);
    struct event_attr slots = sim_event(rig->sim, NULL, 1, 0x400);

    sim_rival_open(rig->sim, &slots, 1, 1, false);
    rig_poll(rig, SECONDS(2), SECONDS(1));
    assert_topdown(rig, 1, SECONDS(1));
    rig_free(rig);
}
END_TEST

START_TEST(topdown_returns_after_hotplug_and_after_a_pinned_slots_user)
{
    struct rig *rig = rig_running("spr", 2, NULL, NULL);
    struct event_attr slots = sim_event(rig->sim, NULL, 1, 0x400);
    int rival = sim_rival_open(rig->sim, &slots, 1, 1, true);

    rig_poll(rig, SECONDS(3), MS(100));
    assert_no_value(rig, "cpu.topdown.retiring", 1);
    assert_valued(rig, "cpu.cycles", 1);
    sim_rival_close(rig->sim, rival);
    rig_poll(rig, SECONDS(2), MS(100));
    assert_topdown(rig, 1, SECONDS(1));
    rig_set_online(rig, 1, false, _i);
    rig_set_online(rig, 1, true, _i);
    rig_poll(rig, SECONDS(2), MS(100));
    assert_topdown(rig, 1, SECONDS(1));
    rig_free(rig);
}
END_TEST

START_TEST(a_generic_event_covers_both_core_types)
{
    struct rig *rig = rig_running("adl", 0, NULL, "{cycles, instructions}");
    struct watches watches = {0};

    for (int cpu = 15; cpu <= 16; cpu++) {
        add(&watches, watch_cpu(rig, "cycles", SIM_CYCLES, cpu));
        add(&watches, watch_cpu(rig, "instructions", SIM_INSTRUCTIONS, cpu));
    }
    watch_for(watches.at, watches.count, SECONDS(4), SECONDS(1));
    /* The stock filters may leave out guests, but alike for every event and CPU. */
    for (size_t i = 0; i < watches.count; i++) {
        assert_true_values(&watches.at[i], 0.151);
        assert_near(rig, watch_accuracy(&watches.at[i]), watch_accuracy(&watches.at[0]), EXACT);
    }
    rig_free(rig);
}
END_TEST

START_TEST(power_events_move_to_equivalent_codes_to_avoid_multiplexing)
{
    static const struct {
        const char *machine;
        uint64_t codes[4];
    } cases[] = {
        {"power8", {0x1001e, 0x10002, 0x100f8, 0x400f6}},
        {"power9", {0x1001e, 0x10002, 0x100f8, 0x400f6}},
        {"power9", {0x200f4, 0x400fa, 0x200fe, 0x400f6}},
        {"power10", {0x100f0, 0x100fe, 0x100f8, 0x400f6}},
    };
    struct watches watches = {0};
    char *config = NULL;

    for (int i = 0; i < 4; i++)
        text_append(&config, "cpu/event=%#x/ name=%c\n", (unsigned)cases[_i].codes[i], 'a' + i);
    struct rig *rig = rig_running(cases[_i].machine, 2, NULL, config);
    assert_all_at_duty_one(rig);
    for (int i = 0; i < 4; i++)
        add(&watches, watch_code(rig, (char[]){(char)('a' + i), 0}, NULL, cases[_i].codes[i], 1));
    assert_all_true(&watches, SECONDS(4), EXACT);
    free(config);
    rig_free(rig);
}
END_TEST

START_TEST(power9s_four_pmc1_events_take_turns)
{
    struct rig *rig = rig_running("power9", 2, NULL, "use base topdown");
    struct watches watches = {0};

    add(&watches, watch_code(rig, "cpu.cpi.dispatch_stall", NULL, 0x100f8, 1));
    add(&watches, watch_code(rig, "cpu.cpi.completion_stall", NULL, 0x1e054, 1));
    add(&watches, watch_code(rig, "cpu.cpi.thread_blocked", NULL, 0x1001c, 1));
    add(&watches, watch_code(rig, "cpu.cpi.completing", NULL, 0x100f2, 1));
    assert_all_true(&watches, SECONDS(20), 0.01);
    rig_free(rig);
}
END_TEST

START_TEST(power9s_l2_events_count_beside_their_pmc4_partner)
{
    struct rig *rig = rig_running("power9", 2, NULL,
                                  _i ? "cpu/event=0x16880/ name=l2\ncpu/event=0x46880/ name=pmc4"
                                     : "cpu/event=0x46880/ name=pmc4\ncpu/event=0x16880/ name=l2");
    struct watches watches = {0};

    add(&watches, watch_code(rig, "l2", NULL, 0x16880, 1));
    assert_all_true(&watches, SECONDS(4), EXACT);
    rig_free(rig);
}
END_TEST

Suite *test_suite(void)
{
    Suite *suite = suite_create("machines");
    TCase *cases = tcase_create("machines");

    tcase_add_loop_test(cases, the_default_runs_at_duty_one_and_gives_true_figures, 0,
                        COUNT_OF(models));
    tcase_add_test(cases, the_default_in_a_vm_counts_what_needs_no_pmu);
    tcase_add_loop_test(cases, the_default_on_an_unknown_cpu_gives_true_figures, 0, 5);
    tcase_add_loop_test(cases, flops_are_true_or_absent, 0, COUNT_OF(models));
    tcase_add_loop_test(cases, flops_fit_beside_the_default_where_the_hardware_has_room, 0, 7);
    tcase_add_loop_test(cases, topdown_shares_are_true_and_sum_to_one, 0, COUNT_OF(models));
    tcase_add_loop_test(cases, every_set_at_once_counts, 0, COUNT_OF(models));
    tcase_add_loop_test(cases, a_users_topdown_lines_get_slots_as_their_leader, 0, 4);
    tcase_add_test(cases, topdown_is_read_every_few_seconds_with_nobody_asking);
    tcase_add_test(cases, topdown_shares_the_slots_counter_with_another_tool);
    tcase_add_loop_test(cases, topdown_returns_after_hotplug_and_after_a_pinned_slots_user, 0, 2);
    tcase_add_test(cases, a_generic_event_covers_both_core_types);
    tcase_add_loop_test(cases, power_events_move_to_equivalent_codes_to_avoid_multiplexing, 0, 4);
    tcase_add_test(cases, power9s_four_pmc1_events_take_turns);
    tcase_add_loop_test(cases, power9s_l2_events_count_beside_their_pmc4_partner, 0, 2);
    suite_add_tcase(suite, cases);
    return suite;
}
