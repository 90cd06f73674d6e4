/*
 * The simulator itself, where no guest can vouch for it: x86, uncore and hypervisor PMUs. These are
 * the traps that the other tests rely on it to set.
 */
#include "tests/sim/rig.h"

#include <errno.h>

struct group {
    struct rig *rig;
    int fds[KERNEL_GROUP_MAX];
    uint64_t words[READ_COUNTS + KERNEL_GROUP_MAX];
};

/* Opens and enables what it can of the codes. Returns how many opened. */
static size_t start(struct group *group, const char *pmu, int cpu, const uint64_t *codes,
                    size_t count)
{
    struct kernel *kernel = sim_kernel(group->rig->sim);
    struct event_attr events[KERNEL_GROUP_MAX];
    size_t opened = 0;

    for (size_t i = 0; i < count; i++)
        events[i] = sim_event(group->rig->sim, pmu, cpu, codes[i]);
    kernel->open_group(kernel, &(struct group_request){events, count, count, cpu, -1}, group->fds);
    for (size_t i = 0; i < count; i++)
        if (group->fds[i] >= 0 && opened++ == 0)
            kernel->enable(kernel, group->fds[i], true);
    return opened;
}

static int read_after(struct group *group, uint64_t duration_ns)
{
    struct kernel *kernel = sim_kernel(group->rig->sim);

    sim_pass(group->rig->sim, duration_ns);
    return kernel->read(kernel, group->fds[0], group->words, COUNT_OF(group->words));
}

static void finish(struct group *group, size_t count)
{
    struct kernel *kernel = sim_kernel(group->rig->sim);

    while (count--)
        if (group->fds[count] >= 0)
            kernel->close(kernel, group->fds[count], 0);
    rig_free(group->rig);
}

static const struct {
    const char *machine;
    const char *edits;
    size_t cpu;
    uint64_t codes[16]; /* ends at the first 0 */
    size_t opened;
    bool runs;
} groups[] = {
    /* Top-down before Ice Lake needs five general counters beside the watchdog. */
    {"skx", NULL, 0, {0x20003c, 0x10e, 0x2c2, 0x19c, 0x120010d}, 5, false},
    {"skx", NO_WATCHDOG, 0, {0x20003c, 0x10e, 0x2c2, 0x19c, 0x120010d}, 5, true},
    {"skx", NO_SMT, 0, {0x3c, 0x10e, 0x2c2, 0x19c, 0x100010d}, 5, true},
    {"skx", NO_SMT, 0, {0x1d1, 0x2d1, 0x4d1, 0x8d1, 0x10d1}, 4, true},
    {"zen4", NULL, 0, {0x76, 0x1000001a0, 0x100001ea0, 0x1000060a0, 0xc1, 0x7aa}, 6, false},
    {"zen4", NULL, 0, {0x76, 0xc0, 0xc3, 0x1f03}, 4, true},
    {"zen4", NULL, 0, {0x76, 0xc0, 0xc3, 0x1f03, 0xc2}, 5, false},
    {"zen4", NO_WATCHDOG, 0, {0x103, 0x203, 0x403, 0x803}, 3, true},
    {"spr",
     NULL,
     0,
     {0x400, 0x8000, 0x8700, 0xc0, 0x3c, 0x300, 0x412e, 0xc5, 0x3c7, 0x4c7, 0x18c7, 0x60c7, 0x80c7},
     13,
     true},
    {"spr", NULL, 0, {0x300, 0x300, 0x4a4, 0x8a4}, 2, true},
    {"spr", NULL, 0, {0x3c, 0x400, 0x8000}, 2, true},
    {"spr", NULL, 0, {0x400, 0x8000, 0x8000, 0x1008100}, 2, true},
    {"adl", NULL, 16, {0xc2, 0x73, 0x71, 0x74, 0xc4, 0xc5, 0x412e}, 6, true},
};

START_TEST(x86_groups_open_and_run_as_the_drivers_tables_say)
{
    struct group group = {.rig = rig_new(groups[_i].machine, 0, groups[_i].edits)};
    size_t count = 0;

    while (groups[_i].codes[count])
        count++;
    ck_assert_uint_eq(start(&group, NULL, (int)groups[_i].cpu, groups[_i].codes, count),
                      groups[_i].opened);
    read_after(&group, SECONDS(1));
    ck_assert_uint_eq(group.words[READ_RUNNING_NS],
                      groups[_i].runs ? group.words[READ_ENABLED_NS] : 0);
    finish(&group, count);
}
END_TEST

START_TEST(a_core_pmu_refuses_the_other_core_type)
{
    struct group group = {.rig = rig_new("adl", 0, NULL)};

    start(&group, "cpu_core", 16, &(uint64_t){0x3c}, 1);
    ck_assert_int_eq(group.fds[0], -ENOENT);
    finish(&group, 1);
}
END_TEST

START_TEST(topdown_has_a_resolution_of_one_in_255)
{
    struct group group = {.rig = rig_new("spr", 2, NULL)};

    start(&group, NULL, 0, (uint64_t[]){0x400, 0x8100}, 2);
    read_after(&group, SECONDS(1));
    /* The true share is 8%, or 20.4 in 255. */
    assert_near(group.rig, (double)group.words[READ_COUNTS + 1],
                (double)group.words[READ_COUNTS] * 20 / 255, 1e-6);
    finish(&group, 2);
}
END_TEST

START_TEST(a_hot_package_loses_energy_if_nobody_reads_it)
{
    struct group group = {.rig = rig_new("spr", 2, NULL)};

    start(&group, "power", 0, &(uint64_t){2}, 1);
    read_after(&group, SECONDS(500));
    assert_near(group.rig, (double)group.words[READ_COUNTS] / 0x1p32, 250 * 500, 1e-6);
    read_after(&group, SECONDS(1000));
    assert_near(group.rig, (double)group.words[READ_COUNTS] / 0x1p32, 250 * 1500 - 262144, 1e-5);
    finish(&group, 1);
}
END_TEST

START_TEST(powercap_loses_a_second_wrap)
{
    struct group group = {.rig = rig_new("gnr", 2, NULL)};

    start(&group, "powercap", 0, &(uint64_t){0}, 1);
    read_after(&group, SECONDS(1200));
    assert_near(group.rig, (double)group.words[READ_COUNTS], 250e6 * 1200 - 262143328850, 1e-5);
    finish(&group, 1);
}
END_TEST

START_TEST(hv_24x7_opens_a_group_that_it_cannot_read)
{
    struct group group = {.rig = rig_new("power9-lpar", 2, NULL)};
    uint64_t codes[128];

    for (size_t i = 0; i < COUNT_OF(codes); i++)
        codes[i] = (uint64_t)i << 35 | 1;
    ck_assert_uint_eq(start(&group, "hv_24x7", 0, codes, 128), 128);
    ck_assert_int_eq(read_after(&group, SECONDS(1)), -EINVAL);
    finish(&group, 128);
}
END_TEST

START_TEST(migration_moves_an_uncore_event_and_switches_it_on)
{
    struct group group = {.rig = rig_new("spr", 4, NULL)};
    struct sim *sim = group.rig->sim;

    start(&group, "uncore_imc_0", 3, &(uint64_t){0xcf05}, 1);
    sim_kernel(sim)->enable(sim_kernel(sim), group.fds[0], false);
    ck_assert_uint_eq(sim_census(sim, 2).groups, 1);
    sim_set_online(sim, 2, false);
    ck_assert_uint_eq(sim_census(sim, 3).enabled_hardware_groups, 1);
    char *text = sim_machine_text(sim);
    ck_assert_ptr_nonnull(strstr(text, "/uncore_imc_0/cpumask: 0,3\n"));
    free(text);
    finish(&group, 1);
}
END_TEST

Suite *test_suite(void)
{
    Suite *suite = suite_create("drivers");
    TCase *cases = tcase_create("drivers");

    tcase_add_loop_test(cases, x86_groups_open_and_run_as_the_drivers_tables_say, 0,
                        COUNT_OF(groups));
    tcase_add_test(cases, a_core_pmu_refuses_the_other_core_type);
    tcase_add_test(cases, topdown_has_a_resolution_of_one_in_255);
    tcase_add_test(cases, a_hot_package_loses_energy_if_nobody_reads_it);
    tcase_add_test(cases, powercap_loses_a_second_wrap);
    tcase_add_test(cases, hv_24x7_opens_a_group_that_it_cannot_read);
    tcase_add_test(cases, migration_moves_an_uncore_event_and_switches_it_on);
    suite_add_tcase(suite, cases);
    return suite;
}
