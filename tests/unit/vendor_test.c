#include "tests/unit/event_trial.h"
#include "tests/unit/test.h"

#include <errno.h>
#include <ftw.h>
#include <stdio.h>
#include <string.h>
#include <sys/stat.h>

static char top[] = "/tmp/perfevent-vendor.XXXXXX";
static struct diags diags;

static void set_up(void)
{
    memset(strrchr(top, '.') + 1, 'X', 6);
    ck_assert_ptr_nonnull(mkdtemp(top));
}

static int remove_one(const char *path, const struct stat *status, int kind, struct FTW *walk)
{
    (void)status, (void)kind, (void)walk;
    return remove(path);
}

static void tear_down(void)
{
    nftw(top, remove_one, 8, FTW_DEPTH | FTW_PHYS);
    diags_clear(&diags);
    trial_stop();
}

/* Writes a file, with " for each '. */
static void put(const char *name, const char *text)
{
    char *path = text_format("%s/%s", top, name);

    for (char *slash = path + strlen(top); (slash = strchr(slash + 1, '/'));) {
        *slash = '\0';
        mkdir(path, 0700);
        *slash = '/';
    }
    FILE *file = fopen(path, "we");
    ck_assert_ptr_nonnull(file);
    for (; *text; text++)
        fputc(*text == '\'' ? '"' : *text, file);
    fclose(file);
    free(path);
}

/* Returns the first message, or "". */
static const char *load(const char *name)
{
    char *path = text_format("%s/%s", top, name);

    diags_clear(&diags);
    resolver_add_vendor(trial.resolver, path, (struct place){"conf", 3}, &diags);
    free(path);
    return diags.count ? diags.at->text : "";
}

START_TEST(intels_perfmon_files_load)
{
    put("core.json",
        "\xef\xbb\xbf{'Header': {}, 'Events': [\r\n"
        "{'EventName': 'CYCLE_ACTIVITY.STALLS_TOTAL', 'EventCode': '0xa3', 'UMask': '0x04',"
        " 'CounterMask': '4', 'Invert': '0', 'MSRIndex': '0x00', 'BriefDescription': 'Stalls'},"
        "{'EventName': 'INST_RETIRED.ANY', 'EventCode': '0x00', 'UMask': '0x01',"
        " 'Counter': 'Fixed counter 0'},"
        "{'EventName': 'CPU_CLK_UNHALTED.THREAD_ANY', 'EventCode': '0x00', 'UMask': '0x02',"
        " 'Counter': 'Fixed counter 1', 'AnyThread': '1'},"
        "{'EventName': 'OCR:request=A:response=B', 'EventCode': '0xB7, 0xBB', 'UMask': '0x01',"
        " 'MSRIndex': '0x1a6,0x1a7', 'MSRValue': '0x3FBFC00001'},"
        "{'EventName': 'FRONTEND_RETIRED.DSB_MISS', 'EventCode': '0xC6', 'UMask': '0x01',"
        " 'MSRIndex': '0x3F7', 'MSRValue': '0x11'},"
        "{'EventName': 'UNC_M_WIDE', 'Unit': 'iMC', 'EventCode': '0x04', 'UMask': '0x0f',"
        " 'UMaskExt': '0x21', 'CounterMask': '1', 'Filter': 'na'},"
        "{'EventName': 'UNC_M_HCLOCKTICKS', 'Unit': 'iMC', 'EventCode': '0x00', 'UMask': '0x01',"
        " 'Counter': 'FIXED'}]}");
    trial_start(trial_skylake, "", "");
    ck_assert_str_eq(load("core.json"), "");
    assert_resolves("cycle_activity.stalls_total:u", "cpu 4:0x40004a3 -kG");
    ck_assert_str_eq(trial.last.description, "Stalls");
    assert_resolves("CYCLE_ACTIVITY:STALLS_TOTAL", "cpu 4:0x40004a3 -G");
    assert_resolves("cpu/cycle_activity.stalls_total,cmask=1/", "cpu 4:0x10004a3");
    assert_resolves("INST_RETIRED.ANY", "cpu 4:0xc0 -G");
    assert_resolves("CPU_CLK_UNHALTED.THREAD_ANY", "cpu 4:0x20003c -G");
    assert_resolves("OCR:request=A:response=B:k", "cpu 4:0x1b7,0x3fbfc00001 -uG");
    assert_resolves("FRONTEND_RETIRED.DSB_MISS", "cpu 4:0x1c6,0x11 -G");
    assert_resolves("UNC_M_WIDE", "uncore_imc_0 12:0x2101000f04 + uncore_imc_1 13:0x2101000f04");
    assert_resolves("uncore_imc_1/UNC_M_HCLOCKTICKS/", "uncore_imc_1 13:0xff");
    assert_refused("INST_RETIRED.ANNY", -ENOENT, "did you mean 'INST_RETIRED.ANY'");
}
END_TEST

START_TEST(what_cannot_be_encoded_faithfully_is_refused)
{
    put("a.json",
        "[{'EventName': 'LATENCY', 'EventCode': '0xcd', 'MSRIndex': '0x3F6', 'MSRValue': '4'},"
        "{'EventName': 'NEW_MSR', 'EventCode': '1', 'MSRIndex': '0x3E0', 'MSRValue': '4'},"
        "{'EventName': 'WIDE', 'EventCode': '1', 'UMask': '1', 'UMaskExt': '1'},"
        "{'EventName': 'EQUAL', 'EventCode': '1', 'Equal': '1'},"
        "{'EventName': 'WORDS', 'EventCode': 'tbd'},"
        "{'EventName': 'LIST', 'EventCode': [1]},"
        "{'EventName': 'NO_CODE'},"
        "{'EventName': 'FILTERED', 'Unit': 'iMC', 'EventCode': '1', 'Filter': 'Filter[22:18]'},"
        "{'EventName': 'FREE', 'Unit': 'iMC', 'EventCode': '0', 'CounterType': 'FREERUN'},"
        "{'EventName': 'ELSEWHERE', 'Unit': 'CHA', 'EventCode': '1'}, 7, null]");
    trial_start(trial_skylake, "", "");
    ck_assert_str_eq(load("a.json"), "");
    assert_refused("LATENCY", -EINVAL, "sampled");
    assert_refused("NEW_MSR", -EINVAL, "MSR 0x3e0");
    assert_refused("WIDE", -EINVAL, "does not fit");
    assert_refused("EQUAL", -EINVAL, "no term 'eq'");
    assert_refused("WORDS", -EINVAL, "not a number");
    assert_refused("LIST", -EINVAL, "not a number");
    assert_refused("NO_CODE", -EINVAL, "code");
    assert_refused("FILTERED", -EINVAL, "filter");
    assert_refused("FREE", -EINVAL, "free-running");
    assert_refused("ELSEWHERE", -ENODEV, "uncore_cha");
}
END_TEST

START_TEST(a_vendor_file_leaves_stock_spellings_alone)
{
    put("a.json", "[{'EventName': 'UNC_M_CAS_COUNT.RD', 'Unit': 'iMC', 'EventCode': '4',"
                  " 'UMask': '3'}, {'EventName': 'L1D.REPLACEMENT', 'EventCode': '0x51',"
                  " 'UMask': '1'}, {'EventName': 'INST_RETIRED.ANY', 'EventCode': '0xc0'}]");
    trial_start(trial_skylake, "", "skx");
    load("a.json");
    assert_resolves("UNC_M_CAS_COUNT:RD", "uncore_imc_0 12:0x304");
    assert_resolves("UNC_M_CAS_COUNT.RD", "uncore_imc_0 12:0x304 + uncore_imc_1 13:0x304");
    assert_resolves("L1D.REPLACEMENT:c=1", "cpu 4:0x1000151 -G");
    assert_refused("INST_RETIRED.ANY:c=1", -EINVAL, "no modifier 'c=1'");
}
END_TEST

START_TEST(each_core_of_a_hybrid_has_its_own_code)
{
    put("adl/x_gracemont_core.json", "[{'EventName': 'A.B', 'EventCode': '0x71'}]");
    put("adl/y.json", "[{'EventName': 'A.B', 'EventCode': '0x9c', 'Unit': 'cpu_core'},"
                      "{'EventName': 'A.B', 'EventCode': '0x01', 'Unit': 'cpu_core'},"
                      "{'EventName': 'EITHER', 'EventCode': '0x01'}]");
    trial_start(trial_alder_lake, "", "");
    ck_assert_str_eq(load("adl"), "");
    assert_resolves("A.B", "cpu_atom 10:0x71 -G + cpu_core 4:0x9c -G");
    assert_resolves("cpu_core/A.B/", "cpu_core 4:0x9c");
    assert_refused("EITHER", -EINVAL, "several core PMUs");
}
END_TEST

START_TEST(arms_architected_events_come_from_above)
{
    put("common-and-microarch.json", "[{'EventName': 'STALL_BACKEND', 'EventCode': '0x24'}]");
    put("arm/n1/a.json", "[{'ArchStdEvent': 'stall_backend'}, {'ArchStdEvent': 'ABSENT'}]");
    trial_start(trial_neoverse, "", "");
    ck_assert_str_eq(load("arm/n1"), "");
    assert_resolves("STALL_BACKEND", "armv8_pmuv3_0 10:0x24 -hG");
    assert_refused("ABSENT", -EINVAL, "common-and-microarch.json");
}
END_TEST

START_TEST(a_map_chooses_this_cpus_files_and_forbids_others)
{
    put("x86/mapfile.csv", "Family-model,Version,Filename,EventType\n"
                           "GenuineIntel-6-55-[01234],v1,skx,core\n"
                           "AuthenticAMD-25-6[[:xdigit:]],v1,/right/events/a.json,core\n"
                           "AuthenticAMD-25-[[:xdigit:]]+,v1,wrong,core\n");
    put("x86/right/events/a.json", "[{'EventName': 'ops', 'EventCode': '0x1a0', 'UMask': '1'}]");
    put("x86/wrong/a.json", "[{'EventName': 'ops', 'EventCode': '0x01'}]");
    put("x86/skx/a.json", "[{'EventName': 'ops', 'EventCode': '0x02'}]");
    trial_start(trial_zen4, "", "");
    ck_assert_ptr_nonnull(strstr(load("x86/wrong/a.json"), "has no events for"));
    ck_assert_ptr_nonnull(strstr(load("x86/skx/"), "has no events for"));
    ck_assert_str_eq(load("x86"), "");
    ck_assert_str_eq(load("x86/right/events"), "");
    assert_resolves("ops", "cpu 4:0x1000001a0 -hG");
    trial_start(trial_skylake, "", "");
    ck_assert_str_eq(load("x86"), "");
    assert_resolves("ops", "cpu 4:0x2 -G");
    trial_start(trial_neoverse, "", "");
    ck_assert_ptr_nonnull(strstr(load("x86"), "has no events for"));
}
END_TEST

START_TEST(a_bad_file_costs_that_file_only)
{
    put("d[1]/bad.json", "[\n{'EventName': }]");
    put("d[1]/good.json", "[{'EventName': 'good', 'EventCode': '0xc1'}]");
    put("other.json", "{'MetricName': 'ipc'}");
    trial_start(trial_zen4, "", "");
    ck_assert_ptr_nonnull(strstr(load("d[1]"), "bad.json:2: not JSON"));
    assert_resolves("good", "cpu 4:0xc1 -hG");
    ck_assert_ptr_nonnull(strstr(load("missing"), "conf:3: cannot read"));
    ck_assert_ptr_nonnull(strstr(load("other.json"), "no events in"));
}
END_TEST

Suite *test_suite(void)
{
    Suite *suite = suite_create("vendor");
    TCase *tests = tcase_create("vendor");

    tcase_add_checked_fixture(tests, set_up, tear_down);
    tcase_add_test(tests, intels_perfmon_files_load);
    tcase_add_test(tests, what_cannot_be_encoded_faithfully_is_refused);
    tcase_add_test(tests, each_core_of_a_hybrid_has_its_own_code);
    tcase_add_test(tests, arms_architected_events_come_from_above);
    tcase_add_test(tests, a_map_chooses_this_cpus_files_and_forbids_others);
    tcase_add_test(tests, a_bad_file_costs_that_file_only);
    if (trial_has_x86_tables()) {
        tcase_add_test(tests, a_vendor_file_leaves_stock_spellings_alone);
    }
    suite_add_tcase(suite, tests);
    return suite;
}
