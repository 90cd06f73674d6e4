/* The agent's methods, called as libpcp_pmda calls them, on simulated machines. */
#include "pmda/server.h"
#include "tests/sim/rig.h"

#include <unistd.h>

#define HW "perfevent.hwcounters."
#define METHODS (dispatch.version.seven)

static pmdaInterface dispatch;
static struct rig *rig;
static struct record record;
static struct report *report;
static struct server *server;
static char directory[] = P_tmpdir "/perfevent-server-XXXXXX";
static char *answer; /* what the last helper returned */

static void start(const char *machine, const char *config)
{
    rig = rig_running(machine, 0, NULL, config);
    record.path = text_format("%s/ids", (char *)alloc_check(mkdtemp(directory)));
    rig->agent->options.plan.vet = exports_vet;
    rig->agent->options.plan.context = &record;
    report = report_new(stderr);
    pmdaDaemon(&dispatch, PMDA_INTERFACE_7, "perfevent", 127, NULL, NULL);
    server = server_new(&dispatch, &(struct server_options){
                                       .agent = rig->agent, .record = &record, .report = report});
}

static void stop(void)
{
    server_free(server);
    report_free(report);
    rig_free(rig);
    char *spare = text_format("%s.spare", record.path);
    unlink(spare);
    free(spare);
    unlink(record.path);
    rmdir(directory);
    free((char *)record.path);
    record_clear(&record);
    free(answer);
}

static const char *keep(char *text)
{
    free(answer);
    return answer = text ? text : text_copy("");
}

static pmID pmid_of(const char *name)
{
    pmID pmid;

    ck_assert_msg(METHODS.pmid(name, &pmid, METHODS.ext) == 0, "no metric %s", name);
    return pmid;
}

static pmDesc desc_of(const char *name)
{
    pmDesc desc;

    ck_assert_int_eq(METHODS.desc(pmid_of(name), &desc, METHODS.ext), 0);
    return desc;
}

/* Type, semantics and units, in PCP's own words. */
static const char *describe(const char *name)
{
    pmDesc desc = desc_of(name);

    return keep(
        text_format("%s %s %s", pmTypeStr(desc.type), pmSemStr(desc.sem), pmUnitsStr(&desc.units)));
}

/* The names, each followed by a blank, and a subtree's by a dot; or the error. */
static const char *children(const char *name, bool traverse)
{
    char **names = NULL;
    int *kinds = NULL;
    int count = METHODS.children(name, traverse, &names, &kinds, METHODS.ext);
    char *text = count < 0 ? text_copy(pmErrStr(count)) : NULL;

    for (int i = 0; i < count; i++)
        text_append(&text, "%s%s ", names[i], kinds[i] == PMNS_NONLEAF_STATUS ? "." : "");
    free(names);
    free(kinds);
    return keep(text);
}

static const char *instances(const char *name)
{
    pmInResult *result;
    char *text = NULL;

    ck_assert_int_eq(
        METHODS.instance(desc_of(name).indom, (int)PM_IN_NULL, NULL, &result, METHODS.ext), 0);
    for (int i = 0; i < result->numinst; i++) {
        text_append(&text, "%d=%s ", result->instlist[i], result->namelist[i]);
        free(result->namelist[i]);
    }
    free(result->namelist);
    free(result->instlist);
    free(result);
    return keep(text);
}

static const char *labels(unsigned ident, int type, unsigned instance)
{
    pmLabelSet *sets = NULL;
    int count = METHODS.label((int)ident, type, &sets, METHODS.ext);
    char *text = NULL;

    for (int i = 0; i < count; i++)
        if (sets[i].inst == instance)
            text = text_copy_n(sets[i].json, sets[i].jsonlen);
    pmFreeLabelSets(sets, count);
    return keep(text);
}

static const char *item_labels(const char *name)
{
    return labels(pmid_of(name), PM_LABEL_ITEM, PM_IN_NULL);
}

static const char *instance_labels(const char *name, unsigned instance)
{
    return labels(desc_of(name).indom, PM_LABEL_INSTANCES, instance);
}

static pmdaResult *fetch_pmid(pmID pmid)
{
    pmdaResult *result;

    agent_begin(rig->agent);
    ck_assert_int_eq(METHODS.fetch(1, &pmid, &result, METHODS.ext), 0);
    return result;
}

static const pmValueSet *fetch(const char *name)
{
    return fetch_pmid(pmid_of(name))->vset[0];
}

static double first_value(const char *name)
{
    const pmValueSet *set = fetch(name);
    pmAtomValue atom;

    ck_assert_int_gt(set->numval, 0);
    ck_assert_int_eq(
        pmExtractValue(set->valfmt, set->vlist, desc_of(name).type, &atom, PM_TYPE_DOUBLE), 0);
    return atom.d;
}

START_TEST(dots_in_a_name_make_levels)
{
    start("vm", "cs name=a\ncs name=a.b\ncs name=a_c\ncs name=ab\ncs name=e10\ncs name=e9\n");
    ck_assert_str_eq(children("perfevent.hwcounters", false), "a. a_c. ab. e9. e10. ");
    ck_assert_str_eq(children(HW "a", false), "b. dutycycle value ");
    ck_assert_str_eq(children(HW "a", true),
                     HW "a.b.dutycycle " HW "a.b.value " HW "a.dutycycle " HW "a.value ");
    ck_assert_str_eq(children(HW "a.value", false), "");
    ck_assert_str_eq(children(HW "a.value", true), HW "a.value ");
    ck_assert_str_eq(children("perfevent.raw.ab", false), "count enabled running ");
    ck_assert_str_eq(children("perfevent.derived", false), "active ");
    ck_assert_str_eq(children("perfevent.status", false),
                     "cgroup. config. event. pmu. reservation. ");
    ck_assert_str_eq(children("perfevent.host.memory", false),
                     "read_bytes total_bytes write_bytes ");
}
END_TEST

START_TEST(near_misses_are_not_names)
{
    static const char *const wrong[] = {
        HW "c",
        HW "cs.val",
        HW "cs.value.x",
        HW ".value",
        HW "value",
        HW "cs.",
        "",
        "perfevent.status.e",
        "perfevent.ho",
        "perfevent.cpu.memory.read_bytes",
        "other.hwcounters.cs.value",
    };
    pmDesc desc;
    pmID pmid;

    start("vm", "cs\n");
    for (size_t i = 0; i < COUNT_OF(wrong); i++) {
        ck_assert_int_eq(METHODS.pmid(wrong[i], &pmid, METHODS.ext), PM_ERR_NAME);
        ck_assert_str_eq(children(wrong[i], false), pmErrStr(PM_ERR_NAME));
        ck_assert_str_eq(children(wrong[i], true), pmErrStr(PM_ERR_NAME));
    }
    pmID unused[] = {pmID_build(127, 0, 2), pmID_build(127, 2, 2), pmid_of(HW "cs.value") - 1};
    for (size_t i = 0; i < COUNT_OF(unused); i++) {
        ck_assert_int_eq(METHODS.desc(unused[i], &desc, METHODS.ext), PM_ERR_PMID);
        ck_assert_int_eq(fetch_pmid(unused[i])->vset[0]->numval, PM_ERR_PMID);
    }
}
END_TEST

START_TEST(every_name_has_its_own_pmid_clear_of_the_stock_agents)
{
    static const char *const roots[] = {"hwcounters", "raw",  "derived", "cpu",
                                        "socket",     "host", "cgroup",  "status"};
    struct strings names = {0};

    start("skx", "use base memory\ncs\n[d:derived]\ncs\n[cgroups]\npath *\ncs\n");
    for (size_t i = 0; i < COUNT_OF(roots); i++) {
        char *root = text_format("perfevent.%s", roots[i]);

        strings_split(&names, children(root, true), " ");
        free(root);
    }
    ck_assert(strings_have(&names, "perfevent.cgroup.events.cs"));
    array_each (name, &names) {
        pmDesc desc = desc_of(*name);
        char **found;
        char *help;

        ck_assert_int_eq(METHODS.name(desc.pmid, &found, METHODS.ext), 1);
        ck_assert_str_eq(found[0], *name);
        ck_assert(pmID_cluster(desc.pmid) < 2 || pmID_item(desc.pmid) > 1);
        ck_assert(desc.indom == PM_INDOM_NULL || pmInDom_serial(desc.indom) >= 4096);
        METHODS.text((int)desc.pmid, PM_TEXT_PMID | PM_TEXT_ONELINE, &help, METHODS.ext);
        ck_assert(*help && !strchr(help, '\n'));
        ck_assert_int_ge(fetch(*name)->numval, 0);
        free(found);
    }
    strings_clear(&names);
}
END_TEST

START_TEST(descriptors_have_real_units_except_for_stock_names)
{
    start("skx",
          "cpu-clock\nuncore_imc_*/cas_count_read/ name=reads\npower/energy-pkg/ name=energy\n");
    ck_assert_str_eq(describe(HW "cpu_clock.value"), "64 counter count");
    ck_assert_str_eq(describe(HW "cpu_clock.dutycycle"), "DOUBLE instant ");
    ck_assert_str_eq(describe(HW "reads.value"), "DOUBLE counter Mbyte");
    ck_assert_str_eq(describe(HW "energy.value"), "DOUBLE counter ");
    ck_assert_str_eq(describe("perfevent.raw.reads.count"), "U64 counter count");
    ck_assert_str_eq(describe("perfevent.raw.reads.running"), "U64 counter nanosec");
    ck_assert_str_eq(describe("perfevent.cpu.clock"), "U64 counter nanosec");
    ck_assert_str_eq(describe("perfevent.host.memory.read_bytes"), "U64 counter byte");
    ck_assert_str_eq(describe("perfevent.host.energy.dram_joules"), "DOUBLE counter ");
    ck_assert_str_eq(describe("perfevent.active"), "32 discrete ");
    ck_assert_str_eq(item_labels(HW "reads.value"),
                     "{\"event\":\"uncore_imc_*/cas_count_read/\",\"pmu\":\"uncore_imc\"}");
    ck_assert_str_eq(item_labels(HW "energy.value"),
                     "{\"event\":\"power/energy-pkg/\",\"pmu\":\"power\",\"units\":\"joules\"}");
    ck_assert_str_eq(item_labels("perfevent.socket.energy.dram_joules"), "{\"units\":\"joules\"}");
}
END_TEST

START_TEST(each_kind_of_shared_pmu_has_its_own_instances)
{
    start("skx", "cs\ncycles\nuncore_imc_0/cas_count_read/ name=a\n"
                 "uncore_imc_1/cas_count_read/ name=b\npower/energy-pkg/ name=c\n");
    ck_assert_uint_eq(desc_of(HW "cs.value").indom, desc_of(HW "cycles.value").indom);
    ck_assert_uint_eq(desc_of(HW "a.value").indom, desc_of(HW "b.value").indom);
    ck_assert_uint_ne(desc_of(HW "a.value").indom, desc_of(HW "c.value").indom);
    ck_assert_str_eq(instances(HW "a.value"), "0=cpu0 20=cpu20 ");
    ck_assert_str_eq(instances("perfevent.socket.cycles"), "0=socket0 1=socket1 ");
    ck_assert_str_eq(instance_labels(HW "cs.value", 60), "{\"cpu\":60,\"node\":1,\"socket\":1}");
    ck_assert_str_eq(instance_labels("perfevent.socket.cycles", 1), "{\"socket\":1}");
}
END_TEST

START_TEST(an_instance_is_found_by_name_and_by_id)
{
    pmInResult *result;

    start("skx", "cs\n");
    pmInDom indom = desc_of(HW "cs.value").indom;
    ck_assert_int_eq(METHODS.instance(indom, (int)PM_IN_NULL, "cpu79", &result, METHODS.ext), 0);
    ck_assert_int_eq(result->instlist[0], 79);
    free(result->instlist);
    free(result);
    ck_assert_int_eq(METHODS.instance(indom, 7, NULL, &result, METHODS.ext), 0);
    ck_assert_str_eq(keep(result->namelist[0]), "cpu7");
    free(result->namelist);
    free(result);
    ck_assert_int_eq(METHODS.instance(indom, 80, NULL, &result, METHODS.ext), PM_ERR_INST);
    ck_assert_int_eq(METHODS.instance(indom, (int)PM_IN_NULL, "cpu", &result, METHODS.ext),
                     PM_ERR_INST);
    ck_assert_int_eq(METHODS.instance(pmInDom_build(127, 1), 0, NULL, &result, METHODS.ext),
                     PM_ERR_INDOM);
}
END_TEST

START_TEST(a_hybrids_cpus_are_labelled_with_their_core_type)
{
    start("adl", "use base\n");
    ck_assert_ptr_nonnull(
        strstr(instance_labels("perfevent.cpu.cycles", 15), "\"core_type\":\"core\""));
    ck_assert_ptr_nonnull(
        strstr(instance_labels("perfevent.cpu.cycles", 16), "\"core_type\":\"atom\""));
    ck_assert_int_eq(fetch("perfevent.cpu.cycles")->numval, 24);
}
END_TEST

START_TEST(values_are_what_happened)
{
    static const struct {
        const char *name;
        enum sim_quantity quantity;
        int times;
    } cases[] = {
        {"perfevent.cpu.instructions", SIM_INSTRUCTIONS, 1},
        {"perfevent.host.clock", SIM_CLOCK, 80},
        {"perfevent.socket.memory.read_bytes", SIM_READ_BYTES, 1},
        {"perfevent.socket.energy.package_joules", SIM_PACKAGE_JOULES, 1},
        {HW "cpu_clock.value", SIM_CLOCK, 1},
        {"perfevent.raw.cpu_clock.running", SIM_CLOCK, 1},
    };

    start("skx", "use base memory energy\ncpu-clock\n");
    for (size_t i = 0; i < COUNT_OF(cases); i++) {
        double before = first_value(cases[i].name);
        double truth = sim_truth(rig->sim, cases[i].quantity, 0);

        rig_run(rig, SECONDS(5));
        assert_near(rig, first_value(cases[i].name) - before,
                    cases[i].times * (sim_truth(rig->sim, cases[i].quantity, 0) - truth), 0.01);
    }
}
END_TEST

START_TEST(a_profile_decides_which_cpus_are_read)
{
    int listed[] = {70, 3, 99};

    start("skx", "cs\ncycles\n");
    pmInDomProfile entry = {desc_of(HW "cs.value").indom, PM_PROFILE_EXCLUDE, 3, listed};
    pmProfile profile = {PM_PROFILE_INCLUDE, 1, &entry};
    size_t reads = sim_totals(rig->sim).reads;
    size_t reads_on_70 = sim_reads_on(rig->sim, 70);

    METHODS.profile(&profile, METHODS.ext);
    ck_assert_int_eq(fetch(HW "cs.value")->numval, 2);
    ck_assert_uint_eq(sim_totals(rig->sim).reads, reads + 2);
    ck_assert_uint_eq(sim_reads_on(rig->sim, 70), reads_on_70 + 1);
    entry.state = PM_PROFILE_INCLUDE;
    ck_assert_int_eq(fetch(HW "cs.value")->numval, 78);
    profile = (pmProfile){.state = PM_PROFILE_EXCLUDE};
    ck_assert_int_eq(fetch(HW "cs.value")->numval, 0);
    ck_assert_int_eq(fetch("perfevent.active")->numval, 1);
}
END_TEST

START_TEST(a_fetch_visits_each_cpu_once_for_all_its_groups)
{
    pmdaResult *result;

    start("skx", "{cs}\n{cycles}\n{page-faults} 0-9\nmetric moves cpu count Migrations\n"
                 "use own\n[own:set perf]\nmoves = cpu-migrations\n");
    pmID pmids[] = {pmid_of(HW "cs.value"), pmid_of("perfevent.raw.cycles.count"),
                    pmid_of(HW "page_faults.value"), pmid_of("perfevent.host.moves")};
    struct sim_totals before = sim_totals(rig->sim);

    agent_begin(rig->agent);
    METHODS.fetch(COUNT_OF(pmids), pmids, &result, METHODS.ext);
    ck_assert_int_eq(result->vset[3]->numval, 1);
    ck_assert_uint_eq(sim_totals(rig->sim).reads - before.reads, 3 * 80 + 10);
    ck_assert_uint_eq(sim_totals(rig->sim).visits - before.visits, 80);
}
END_TEST

START_TEST(an_offline_cpu_keeps_its_instance_and_has_no_value)
{
    start("skx", "cs\n");
    rig_set_online(rig, 5, false, true);
    ck_assert_int_eq(fetch(HW "cs.value")->numval, 79);
    ck_assert_ptr_nonnull(strstr(instances(HW "cs.value"), " 5=cpu5 "));
}
END_TEST

START_TEST(a_name_that_moves_to_another_kind_of_pmu_is_refused)
{
    start("skx", "cs name=mine\n");
    pmDesc before = desc_of(HW "mine.value");
    rig_reload(rig, "uncore_imc_0/event=4/ name=mine\n");
    pmDesc after = desc_of(HW "mine.value");

    ck_assert(before.pmid == after.pmid && before.indom == after.indom);
    ck_assert_int_eq(fetch(HW "mine.value")->numval, 0);
    ck_assert_str_eq(children("perfevent.hwcounters", true), "");
    assert_reason(rig, "mine", "give it another name");
}
END_TEST

static const struct {
    const char *before;
    const char *after;
    const char *metric; /* that `before` gives */
    bool clashes;
} renamings[] = {
    {"cs name=a\n", "cs name=a.value\n", HW "a.value", true},
    {"cs name=a\n", "cs name=a.count.b\n", HW "a.value", true},
    {"cs name=a.value.b\n", "cs name=a\n", HW "a.value.b.value", true},
    {"cs name=a\n", "cs name=a.values\n", HW "a.value", false},
    {"cs name=a.b\n", "cs name=a\n", HW "a.b.value", false},
    {"use s\nmetric a cpu count A.\n[s:set]\na = cs\n",
     "use s\nmetric a.b cpu count B.\n[s:set]\na.b = cs\n", "perfevent.cpu.a", true},
    {"use s\nmetric a.b cpu count B.\n[s:set]\na.b = cs\n",
     "use s\nmetric a cpu count A.\n[s:set]\na = cs\n", "perfevent.cpu.a.b", true},
};

START_TEST(a_retired_metric_never_becomes_a_subtree_nor_the_reverse)
{
    start("skx", renamings[_i].before);
    pmID before = desc_of(renamings[_i].metric).pmid;
    rig_reload(rig, renamings[_i].after);

    ck_assert_uint_eq(desc_of(renamings[_i].metric).pmid, before);
    ck_assert_uint_eq(rig->agent->plan_diags.errors, renamings[_i].clashes);
    if (renamings[_i].clashes)
        ck_assert(strstr(rig->agent->plan_diags.at[0].text, "both a metric and a subtree"));
}
END_TEST

START_TEST(help_names_the_events_behind_a_portable_metric)
{
    char *help;

    start("vm", "use base\n");
    METHODS.text((int)pmid_of("perfevent.host.migrations"), PM_TEXT_PMID | PM_TEXT_HELP, &help,
                 METHODS.ext);
    ck_assert_ptr_nonnull(strstr(help, "cpu-migrations"));
    METHODS.text((int)pmid_of("perfevent.cpu.flops"), PM_TEXT_PMID | PM_TEXT_ONELINE, &help,
                 METHODS.ext);
    ck_assert_str_eq(help, "Floating-point operations");
}
END_TEST

Suite *test_suite(void)
{
    Suite *suite = suite_create("server");
    TCase *tests = tcase_create("server");

    tcase_add_checked_fixture(tests, NULL, stop);
    tcase_add_test(tests, dots_in_a_name_make_levels);
    tcase_add_test(tests, near_misses_are_not_names);
    tcase_add_test(tests, every_name_has_its_own_pmid_clear_of_the_stock_agents);
    tcase_add_test(tests, descriptors_have_real_units_except_for_stock_names);
    tcase_add_test(tests, each_kind_of_shared_pmu_has_its_own_instances);
    tcase_add_test(tests, an_instance_is_found_by_name_and_by_id);
    tcase_add_test(tests, a_hybrids_cpus_are_labelled_with_their_core_type);
    tcase_add_test(tests, values_are_what_happened);
    tcase_add_test(tests, a_profile_decides_which_cpus_are_read);
    tcase_add_test(tests, a_fetch_visits_each_cpu_once_for_all_its_groups);
    tcase_add_test(tests, an_offline_cpu_keeps_its_instance_and_has_no_value);
    tcase_add_loop_test(tests, a_retired_metric_never_becomes_a_subtree_nor_the_reverse, 0,
                        COUNT_OF(renamings));
    tcase_add_test(tests, a_name_that_moves_to_another_kind_of_pmu_is_refused);
    tcase_add_test(tests, help_names_the_events_behind_a_portable_metric);
    suite_add_tcase(suite, tests);
    return suite;
}
