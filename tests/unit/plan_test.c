/* Configurations planned on the stored machines. No family file is included unless it says so. */
#include "plan/plan.h"
#include "tests/unit/test.h"

#include <string.h>

struct planned {
    struct sysfs *sysfs;
    struct machine *machine;
    struct config *config;
    struct plan *plan;
    struct diags diags;
    struct plan_options options;
};

static struct planned it;

static void forget(void)
{
    plan_free(it.plan);
    config_free(it.config);
    machine_free(it.machine);
    sysfs_free(it.sysfs);
    diags_clear(&it.diags);
    it = (struct planned){.options = it.options};
}

static const struct layout *plan_on(const char *machine, const char *text)
{
    char *path = text_format("tests/machines/%s.txt", machine);

    forget();
    it.sysfs = sysfs_load(path, &it.diags);
    it.machine = machine_new(it.sysfs, NULL);
    it.config = config_parse("conf/perfevent.conf", text, &it.diags);
    it.plan = plan_new(it.config, it.machine, &it.options, &it.diags);
    free(path);
    return &it.plan->system;
}

static const struct series *find(const struct layout *layout, const char *title)
{
    array_each (series, &layout->series)
        if (strcmp((*series)->title, title) == 0)
            return *series;
    return NULL;
}

static const struct series *series_of(const char *title)
{
    const struct series *series = find(&it.plan->system, title);

    ck_assert_msg(series, "no series %s", title);
    return series;
}

static void assert_cpus(const char *title, const char *expected)
{
    char *cpus = cpuset_format(series_of(title)->cpus);

    ck_assert_msg(strcmp(cpus, expected) == 0, "%s is on '%s', not '%s'", title, cpus, expected);
    free(cpus);
}

static void assert_said(const char *words, size_t errors)
{
    bool said = false;

    array_each (diag, &it.diags)
        said |= strstr(diag->text, words) != NULL;
    ck_assert_msg(said, "nothing says '%s'; first: %s", words,
                  it.diags.count ? it.diags.at->text : "");
    ck_assert_uint_eq(it.diags.errors, errors);
}

/* The spellings of each bundle's members, such as "{a b} [c]" for a whole one and a loose one. */
static void assert_bundles(const char *expected)
{
    char *text = text_copy("");

    array_each (bundle, &it.plan->system.bundles) {
        text_append(&text, "%s%s", *text ? " " : "", bundle->whole ? "{" : "[");
        array_each (member, &bundle->members)
            text_append(&text, "%s%s", member == bundle->members.at ? "" : " ",
                        member->counter->spelling);
        text_append(&text, "%s", bundle->whole ? "}" : "]");
    }
    ck_assert_str_eq(text, expected);
    free(text);
}

/* This machine has CPUs 0-55 and 112-167 on node 0, and the rest of 224 on node 1. */
START_TEST(placements_follow_the_nodes_and_round_robin_starts_from_the_last_line)
{
    plan_on("spr", "cs node\nfaults node_rr\nmigrations node_rr\ncpu-clock cpu_rr\n"
                   "task-clock cpu_rr\nminor-faults 3,200-201\nmajor-faults 0\nmajor-faults 1\n");
    assert_cpus("cs", "0,56");
    assert_cpus("migrations", "0,56");
    assert_cpus("faults", "1,57");
    assert_cpus("task_clock", "0");
    assert_cpus("cpu_clock", "1");
    assert_cpus("minor_faults", "3,200-201");
    assert_cpus("major_faults", "0-1");
}
END_TEST

START_TEST(no_placement_takes_an_uncore_instance_twice)
{
    plan_on("spr", "uncore_imc_0/cas_count_read/ cpu name=all\n"
                   "uncore_imc_0/cas_count_write/ 5-9,60 name=listed\n");
    assert_cpus("all", "0,56");
    assert_cpus("listed", "5,60");
}
END_TEST

START_TEST(a_refused_line_leaves_its_name_to_a_good_one)
{
    plan_on("vm", "cs 99\ncs 1\n");
    assert_said("conf/perfevent.conf:1: cs: there is no CPU 99; this machine has CPUs 0-1", 1);
    assert_cpus("cs", "1");
}
END_TEST

START_TEST(names_that_would_share_a_node_are_refused)
{
    plan_on("vm", "cs name=a-b\nfaults name=a_b\nfaults name=a_b.value\nfaults name=c.count.d\n"
                  "faults name=c\nfaults name=a_b.other\n");
    assert_said(":2: faults: its metric name 'a_b' clashes with that of 'cs'", 3);
    ck_assert_ptr_nonnull(series_of("a_b.value")->refusal);
    ck_assert_ptr_nonnull(series_of("c")->refusal);
    ck_assert_ptr_null(series_of("a_b.other")->refusal);
}
END_TEST

START_TEST(one_encoding_is_one_counter_however_it_is_spelt)
{
    const struct layout *layout =
        plan_on("spr", "cpu/event=0xc0/ 0-3\ncpu/instructions/ 2-5\ninstructions:mg:mh:u:k:h 9\n");

    ck_assert_uint_eq(layout->counters.count, 1);
    ck_assert_uint_eq(layout->descriptors, 7);
}
END_TEST

START_TEST(only_the_first_section_gets_the_core_pmu)
{
    plan_on("zen3", "[amd64_rapl power]\npower/energy-pkg/ name=joules\n[AMD64_FAM19H]\nrc1\n"
                    "[perf]\ncycles\ncs\n[skx]\nfaults\n");
    assert_bundles("[power/energy-pkg/] [rc1] [cs]");
    ck_assert_int_eq(it.plan->sections.at[2].verdict, VERDICT_CORE_SKIPPED);
    ck_assert_int_eq(it.plan->sections.at[3].verdict, VERDICT_NO_MATCH);
}
END_TEST

START_TEST(a_section_that_nearly_matches_gets_a_suggestion)
{
    plan_on("zen3", "[amd64_fam19_zen3]\ncs\n");
    assert_said("did you mean 'amd64_fam19h_zen3'", 0);
}
END_TEST

/* Zen has six counters, of which the NMI watchdog takes one. */
START_TEST(groups_are_as_large_as_fit_and_keep_a_derived_metric_together)
{
    const struct layout *layout =
        plan_on("zen3", "rc1\nrc2\nrc3\nrc4\nrc5\nrc6\nrc7\n[x:derived]\nrc1\nrc7\n");

    assert_bundles("[rc1 rc7 rc2 rc3 rc4] [rc5 rc6]");
    ck_assert(layout->bundles.at->multiplexed);
    ck_assert(!plan_on("zen3", "rc1\nrc2\nrc3\nrc4\nrc5\n")->bundles.at->multiplexed);
}
END_TEST

START_TEST(groups_that_share_an_event_are_joined_if_they_fit_and_copied_if_not)
{
    plan_on("zen3", "{rc1, rc2}\n{rc1, rc3}\nrc2\n");
    assert_bundles("{rc1 rc2 rc3}");
    plan_on("zen3", "{rc1, rc2, rc3, rc4}\n{rc1 name=again, rc5, rc6}\n");
    assert_bundles("{rc1 rc2 rc3 rc4} {rc1 rc5 rc6}");
}
END_TEST

START_TEST(a_software_event_does_not_take_turns_because_a_group_also_has_it)
{
    plan_on("zen3", "{cs name=grouped, rc1}\ncs\n");
    assert_bundles("{rc1 cs} [cs]");
}
END_TEST

START_TEST(a_group_is_refused_whole)
{
    plan_on("zen3", "{rc1, rc2, rc3, rc4, rc5, rc6}\n");
    assert_said("too large: no counter is left for rc6", 6);
    plan_on("zen3", "{rc1, amd_l3/event=4/}\n");
    assert_said("mixes the cpu and amd_l3 PMUs", 2);
    plan_on("zen3", "{rc1, nonsense}\n");
    assert_said("its member nonsense is left out", 2);
    assert_bundles("");
}
END_TEST

START_TEST(top_down_events_get_slots_as_their_leader)
{
    plan_on("spr", "cpu/topdown-retiring/\ncpu/topdown-fe-bound/\n");
    assert_bundles("{slots cpu/topdown-retiring/ cpu/topdown-fe-bound/}");
    plan_on("spr", "{rc5, cpu/topdown-retiring/, cpu/slots/}\n");
    assert_bundles("{slots rc5 cpu/topdown-retiring/}");
}
END_TEST

START_TEST(a_lone_integer_is_a_cpu_only_where_the_member_is_on_just_that_one)
{
    plan_on("spr", "cs 2\nfaults\n[a:derived]\ncs 2\n[b:derived]\nfaults 2\n"
                   "[c:derived]\nmigrations\n||\nfaults -1.5\n");
    ck_assert_double_eq(series_of("derived.a")->terms.at->weight, 1);
    ck_assert_double_eq(series_of("derived.b")->terms.at->weight, 2);
    ck_assert_double_eq(series_of("derived.c")->terms.at->weight, -1.5);
}
END_TEST

START_TEST(a_derived_metric_is_refused_with_the_cause)
{
    plan_on("vm", "cs 0\nfaults 1\n[a:derived]\ncs\nfaults\n[b:derived]\ncs perf_scale\n"
                  "[c:derived]\nfaultz\n[active:derived]\ncs\n");
    assert_said("different CPUs: cs on 0 and faults on 1", 4);
    assert_said("no .scale file", 4);
    assert_said("did you mean 'faults'", 4);
    plan_on("vm", "[skx]\ncycles\n[a:derived]\ncycles\n");
    assert_said("sections that do not apply here", 0);
}
END_TEST

START_TEST(the_open_file_limit_is_spent_in_file_order)
{
    it.options.file_limit = 600;
    plan_on("spr", "cs\nfaults\nmigrations\ncontext-switches\n");
    assert_said(":3: migrations: the open-file limit of 600", 1);
    assert_cpus("faults", "0-223");
    assert_cpus("context_switches", "0-223");
    plan_on("spr", "include families/*.conf\nuse base\n");
    assert_said("llc_misses: the open-file limit of 600", 1);
}
END_TEST

START_TEST(a_users_line_wins_over_a_sets_name_for_it)
{
    plan_on("spr", "include families/*.conf\nuse base\nrc5 name=INSTRUCTION_RETIRED\n");
    ck_assert_uint_eq(series_of("INSTRUCTION_RETIRED")->terms.at->counter->encoding.code, 0xc5);
    ck_assert_ptr_eq(series_of("INSTRUCTIONS_RETIRED")->terms.at->counter,
                     series_of("cpu.instructions")->terms.at->counter);
    ck_assert_uint_eq(it.diags.errors, 0);
}
END_TEST

START_TEST(an_unknown_set_is_an_error_and_an_unavailable_one_a_note)
{
    plan_on("vm", "include families/*.conf\nuse energy flopz\n");
    assert_said("no set is called 'flopz'; did you mean 'flops'", 1);
    assert_said("set energy leaves out energy.package_joules", 1);
    plan_on("vm", "use base\n");
    assert_said("add 'include families/*.conf'", 1);
}
END_TEST

START_TEST(cgroups_get_only_the_counters_that_the_system_leaves)
{
    plan_on("zen3", "rc1\nrc2\nrc3\n[cgroups]\npath *\nrc1\nrc2\nrc3\ncs\namd_l3/event=4/\n");
    const struct cgroup_plan *cgroups = it.plan->cgroups.at;
    ck_assert_ptr_null(find(&cgroups->layout, "rc2")->refusal);
    ck_assert_ptr_null(find(&cgroups->layout, "cs")->refusal);
    assert_said(":8: rc3: the system-wide events come first", 2);
    assert_said("amd_l3 PMU cannot count this per cgroup", 2);
    ck_assert_uint_eq(cgroups->depth, 1);
    plan_on("zen3", "rc1\n[cgroups]\npath *\nrc1\nrc2\n");
    ck_assert_uint_eq(it.plan->cgroups.at->depth, 2);
    plan_on("zen3", "[cgroups]\npath *\nrc1\nrc2\n");
    ck_assert_uint_gt(it.plan->cgroups.at->depth, 2);
    ck_assert_uint_eq(it.plan->cgroups.at->exact_depth, 2);
}
END_TEST

Suite *test_suite(void)
{
    const TTest *tests[] = {
        placements_follow_the_nodes_and_round_robin_starts_from_the_last_line,
        no_placement_takes_an_uncore_instance_twice,
        a_refused_line_leaves_its_name_to_a_good_one,
        names_that_would_share_a_node_are_refused,
        one_encoding_is_one_counter_however_it_is_spelt,
        only_the_first_section_gets_the_core_pmu,
        a_section_that_nearly_matches_gets_a_suggestion,
        groups_are_as_large_as_fit_and_keep_a_derived_metric_together,
        groups_that_share_an_event_are_joined_if_they_fit_and_copied_if_not,
        a_software_event_does_not_take_turns_because_a_group_also_has_it,
        a_group_is_refused_whole,
        top_down_events_get_slots_as_their_leader,
        a_lone_integer_is_a_cpu_only_where_the_member_is_on_just_that_one,
        a_derived_metric_is_refused_with_the_cause,
        the_open_file_limit_is_spent_in_file_order,
        a_users_line_wins_over_a_sets_name_for_it,
        an_unknown_set_is_an_error_and_an_unavailable_one_a_note,
        cgroups_get_only_the_counters_that_the_system_leaves,
    };
    Suite *suite = suite_create("plan");
    TCase *all = tcase_create("plan");

    tcase_add_checked_fixture(all, NULL, forget);
    for (size_t i = 0; i < COUNT_OF(tests); i++)
        tcase_add_test(all, tests[i]);
    suite_add_tcase(suite, all);
    return suite;
}
