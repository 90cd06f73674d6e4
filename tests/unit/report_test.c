#include "agent/report.h"
#include "tests/sim/rig.h"

#include <errno.h>

static struct rig *rig;
static struct report *report;
static FILE *log_file;
static char *log_text;
static size_t log_size;
static size_t log_seen;

static void start_agent(const char *config)
{
    rig_start(rig, config);
    log_file = open_memstream(&log_text, &log_size);
    log_seen = 0;
    report = report_new(log_file);
}

static void start(const char *machine, int cpus, const char *config)
{
    rig = rig_new(machine, cpus, NULL);
    start_agent(config);
}

static void stop(void)
{
    report_free(report);
    fclose(log_file);
    free(log_text);
    rig_free(rig);
}

/* Lets the agent settle, and returns what the log has gained since the last call. */
static const char *news(void)
{
    size_t seen = log_seen;

    report_update(report, rig->agent);
    rig_settle(rig);
    report_update(report, rig->agent);
    fflush(log_file);
    log_seen = log_size;
    return log_text + seen;
}

static size_t occurrences(const char *text, const char *part)
{
    size_t count = 0;

    for (; (text = strstr(text, part)); text += strlen(part))
        count++;
    return count;
}

#define assert_once(text, part)                                                                    \
    ck_assert_msg(occurrences(text, part) == 1, "not once: '%s' in %.1500s", part, text)

START_TEST(the_log_opens_with_a_short_summary_and_then_lists_events)
{
    start("zen2", 256, "[amd64_fam17h]\nRETIRED_INSTRUCTIONS\n");

    const char *text = news();
    const char *found = strstr(text, "\nFound PMU: ");
    ck_assert(text_starts(text, "CPU: AMD") && found);
    ck_assert_uint_lt(occurrences(text, "\n") - occurrences(found, "\n"), 15);
    ck_assert(strstr(text, "Counting 1 of 1: RETIRED_INSTRUCTIONS\n") < found);
    ck_assert_ptr_nonnull(strstr(text, "\nUsing configuration entry [amd64_fam17h] ("));
    assert_once(found, "Found PMU: amd64_fam17h_zen2 (");
    assert_once(found, "Found PMU: msr (");
    ck_assert_ptr_nonnull(strstr(found, "LS_DISPATCH ("));
    ck_assert_str_eq(news(), "");
}
END_TEST

START_TEST(one_failure_of_many_events_on_many_cpus_is_one_line)
{
    char *events = rig_events(20);

    start("zen3", 256, events);
    sim_add_fault(rig->sim, &(struct sim_fault){.kind = SIM_OPEN_FAILS, .error = EACCES});

    const char *text = news();
    assert_once(text, "permission denied");
    assert_once(text, "e7 and 12 more: failed: ");
    assert_once(text, "Counting 0 of 20\n");
    free(events);
}
END_TEST

START_TEST(a_change_of_state_and_its_end_are_logged)
{
    start("zen3", 4, "cycles\ncs\n");
    news();
    rig_yield(rig, "0-3", "0-3");

    const char *text = news();
    assert_once(text, "cycles: yielded: ");
    assert_once(text, "Counting 1 of 2: cs\n");
    rig_yield(rig, "", "");
    text = news();
    assert_once(text, "Counting 2 of 2");
    assert_once(text, "\n");
}
END_TEST

START_TEST(a_reload_repeats_the_summary_only_if_it_has_changed)
{
    start("vm", 2, "cs\n");
    news();
    rig_reload(rig, "cs\n");

    const char *text = news();
    assert_once(text, "Reloaded the configuration, with 0 errors\n");
    assert_once(text, "\n");
    rig_reload(rig, "cs\nnope\n");
    text = news();
    assert_once(text, "with 1 error\n");
    assert_once(text, "no event 'nope'");
    ck_assert_ptr_null(strstr(text, "Found PMU"));
}
END_TEST

START_TEST(a_failed_reload_says_why_and_that_counting_goes_on)
{
    start("vm", 2, "cs\n");
    news();
    /* The rig removes its file after each load. */
    ck_assert_int_lt(agent_reload(rig->agent), 0);

    const char *text = news();
    assert_once(text, "the running configuration stays: ");
    assert_once(text, "No such file");
}
END_TEST

START_TEST(hotplug_and_a_new_pmu_add_only_what_is_new)
{
    rig = rig_new("zen3", 4, NULL);
    sim_set_loaded(rig->sim, "power", false);
    start_agent("cs\n");
    ck_assert_ptr_null(strstr(news(), "Found PMU: power ("));
    rig_set_online(rig, 3, false, true);

    const char *text = news();
    assert_once(text, "CPUs: 0-2 online, 3 offline");
    ck_assert_ptr_null(strstr(text, "CPU: "));
    sim_set_loaded(rig->sim, "power", true);
    rig_rescan(rig);
    text = news();
    assert_once(text, "Found PMU: power (");
    ck_assert_ptr_null(strstr(text, "Found PMU: cpu ("));
}
END_TEST

START_TEST(a_flood_is_cut_off_and_counted_and_the_state_is_then_told)
{
    start("vm", 2, "cs\n");
    news();
    for (int i = 0; i < 5000; i++)
        report_line(report, "flood");
    rig_reload(rig, "cs\nnope\n");

    const char *text = news();
    size_t written = occurrences(text, "] flood\n");
    ck_assert(written > 100 && written <= 1000);
    assert_once(text, "Too many messages");
    ck_assert_ptr_null(strstr(text, "nope"));
    rig_run(rig, SECONDS(600));
    text = news();
    ck_assert_uint_ge(strtoul(strstr(text, "] ") + 2, NULL, 10), 5000 - written);
    assert_once(text, "messages were dropped");
    assert_once(text, "no event 'nope'");
}
END_TEST

START_TEST(an_hour_of_flapping_leaves_a_bounded_log)
{
    size_t lines = 0;

    start("zen3", 2, "cycles\n");
    news();
    for (int i = 0; i < 3600; i++) {
        rig_yield(rig, i % 2 ? "" : "0-1", "");
        rig_run(rig, SECONDS(1));
        lines += occurrences(news(), "\n");
    }
    ck_assert_uint_gt(lines, 1000);
    ck_assert_uint_lt(lines, 1100 + sim_now_ns(rig->sim) / SECONDS(8));
}
END_TEST

START_TEST(text_cannot_forge_a_line)
{
    start("vm", 2, "cs\n");
    news();
    report_line(report, "%s", "a\nFound PMU: %s\x1b");
    assert_once(news(), "] a?Found PMU: %s?\n");
}
END_TEST

START_TEST(messages_come_in_line_order_with_errors_first_and_each_text_once)
{
    const char *const expected[] = {
        ":2: nope: ",         ":3: '3-'",   ":9: no set is called 'nosuch'",
        ":10: '3-'",          ":11: nope:", "\nnote: ",
        ":1: no file matches"};

    start("vm", 2, "cs\n");
    news();
    FILE *file = fopen(rig->config_path, "we");
    fputs("include absent*.conf\nnope\ncs 3-\n\n\n\n\n\nuse nosuch nosuch\ncs 3-\nnope 0\n", file);
    fclose(file);
    ck_assert_int_eq(agent_reload(rig->agent), 0);
    remove(rig->config_path);

    const char *text = news();
    const char *at = text;
    for (size_t i = 0; i < COUNT_OF(expected); i++) {
        assert_once(text, expected[i]);
        ck_assert_msg((at = strstr(at, expected[i])), "'%s' is too early in %s", expected[i], text);
    }
    assert_once(text, "with 5 errors\n");
}
END_TEST

START_TEST(events_that_take_turns_are_one_line)
{
    char *events = rig_events(12);

    start("zen3", 2, events);

    const char *text = news();
    assert_once(text, "Counting 12 of 12: ");
    assert_once(text, "e7 and 4 more: multiplexed: they take turns");
    free(events);
}
END_TEST

START_TEST(a_long_summary_is_cut_short_after_a_reload)
{
    char *config = NULL;

    start("vm", 2, "cs\n");
    news();
    for (int i = 0; i < 300; i++)
        text_append(&config, "nope%d\n", i);
    rig_reload(rig, config);

    const char *text = news();
    assert_once(text, "with 300 errors\n");
    assert_once(text, "more lines are left out");
    ck_assert_uint_lt(occurrences(text, "\n"), 210);
    free(config);
}
END_TEST

Suite *test_suite(void)
{
    Suite *suite = suite_create("report");
    TCase *cases = tcase_create("report");

    tcase_add_checked_fixture(cases, NULL, stop);
    tcase_add_test(cases, the_log_opens_with_a_short_summary_and_then_lists_events);
    tcase_add_test(cases, one_failure_of_many_events_on_many_cpus_is_one_line);
    tcase_add_test(cases, a_change_of_state_and_its_end_are_logged);
    tcase_add_test(cases, a_reload_repeats_the_summary_only_if_it_has_changed);
    tcase_add_test(cases, a_failed_reload_says_why_and_that_counting_goes_on);
    tcase_add_test(cases, hotplug_and_a_new_pmu_add_only_what_is_new);
    tcase_add_test(cases, a_flood_is_cut_off_and_counted_and_the_state_is_then_told);
    tcase_add_test(cases, an_hour_of_flapping_leaves_a_bounded_log);
    tcase_add_test(cases, text_cannot_forge_a_line);
    tcase_add_test(cases, messages_come_in_line_order_with_errors_first_and_each_text_once);
    tcase_add_test(cases, events_that_take_turns_are_one_line);
    tcase_add_test(cases, a_long_summary_is_cut_short_after_a_reload);
    suite_add_tcase(suite, cases);
    return suite;
}
