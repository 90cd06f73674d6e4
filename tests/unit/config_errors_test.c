/* Wrong family facts, and numbers and files that are out of range. */
#include "config/config.h"
#include "tests/unit/test.h"

#include <string.h>

static struct config *config;
static struct diags diags;

static void parse(const char *text)
{
    config = config_parse("f", text, &diags);
}

static void forget(void)
{
    config_free(config);
    diags_clear(&diags);
}

static void assert_said(const char *words)
{
    array_each (diag, &diags)
        if (strstr(diag->text, words))
            return;
    ck_abort_msg("'%s' was not said, but: %s", words, diags.count ? diags.at[0].text : "nothing");
}

static const char *const bad_facts[][2] = {
    {"match model=9-3", "model needs numbers such as"},
    {"match model", "expected model=VALUE"},
    {"counters cpu 0 code=x", "'x' is not a code"},
    {"counters cpu 0 code=1/y", "'y' is not a code"},
    {"counters cpu 0 width=3", "width must be from 1 to 2, not '3'"},
    {"counters cpu 0 depth=1", "'depth' is not an option of a counters line"},
    {"counters cpu 0 smt=maybe", "use on or off"},
    {"watchdog cycles", "'cycles' is not a code"},
    {"recode A b", "expected 'recode EVENT CODE'"},
};

START_TEST(a_bad_fact_of_a_family_costs_its_line_only)
{
    char *text =
        text_format("[f:family]\nmatch family=6\n%s\ncounters cpu 0-3\n", bad_facts[_i][0]);

    parse(text);
    ck_assert_uint_eq(diags.errors, 1);
    assert_said("f:3: ");
    assert_said(bad_facts[_i][1]);

    const struct config_section *family = config->sections.at;
    ck_assert_uint_eq(family->matches.count, 1);
    ck_assert_uint_eq(family->counters.count, 1);
    ck_assert_uint_eq(family->counters.at->allowed, 0xf);
    ck_assert(!family->has_watchdog && !family->recodes.count);
    free(text);
}
END_TEST

START_TEST(a_number_too_large_for_a_double_is_refused)
{
    char *text = text_format(
        "[d:derived]\na 1%0400d\n[s:set]\ncycles = 1e200 * a\nflops = 1e200 * $cycles", 0);

    parse(text);
    ck_assert_uint_eq(diags.errors, 2);
    assert_said("f:2: the scale '1000");
    assert_said("f:5: the weight of 'a' is too large");
    free(text);
}
END_TEST

START_TEST(a_flood_of_errors_does_not_hide_why_the_file_is_not_loaded)
{
    char *text = NULL;

    for (int i = 0; i <= DIAG_LIMIT; i++)
        text_append(&text, "a 3-1\n");
    for (int i = 0; i <= 1024; i++)
        text_append(&text, "a 0-8191\n");
    parse(text);
    ck_assert_ptr_null(config);
    assert_said(
        "at most 8388608 CPUs in the CPU lists of its events; the configuration is not loaded");
    free(text);
}
END_TEST

Suite *test_suite(void)
{
    Suite *suite = suite_create("config errors");
    TCase *cases = tcase_create("errors");

    tcase_add_checked_fixture(cases, NULL, forget);
    tcase_add_loop_test(cases, a_bad_fact_of_a_family_costs_its_line_only, 0, COUNT_OF(bad_facts));
    tcase_add_test(cases, a_number_too_large_for_a_double_is_refused);
    tcase_add_test(cases, a_flood_of_errors_does_not_hide_why_the_file_is_not_loaded);
    suite_add_tcase(suite, cases);
    return suite;
}
