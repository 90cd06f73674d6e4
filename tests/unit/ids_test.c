#include "base/text.h"
#include "config/config.h"
#include "pmda/ids.h"
#include "tests/unit/test.h"

#include <string.h>

#define NUMBER(cluster, item) ((cluster)*1024 + (item))

/* These two event names hash to this number, as a separate FNV-1a implementation computes it. */
#define FIRST "e849"
#define RIVAL "e1514"
#define CONTESTED NUMBER(1872, 248)

static const struct shape plain = {.indom = 4096};

static uint32_t add_event(struct ids *ids, const char *name)
{
    const struct id *id = ids_by_name(ids, ID_EVENT, name);

    return (id ? id : ids_add(ids, ID_EVENT, name, plain, false))->number;
}

static enum ids_text parse(struct ids *ids, const char *text)
{
    return ids_parse(ids, text, strlen(text));
}

/* The text of a record of the first name, and then perhaps the rival. */
static char *contested_text(bool with_rival)
{
    struct ids ids = {0};

    add_event(&ids, FIRST);
    if (with_rival)
        add_event(&ids, RIVAL);
    char *text = ids_format(&ids);
    ids_clear(&ids);
    return text;
}

START_TEST(numbers_are_the_same_in_every_release)
{
    struct ids ids = {0};

    ck_assert_uint_eq(add_event(&ids, "cs"), NUMBER(1475, 472));
    ck_assert_uint_eq(ids_add(&ids, ID_DERIVED, "sum", plain, false)->number, NUMBER(1210, 744));
    ck_assert_uint_eq(ids_add(&ids, ID_PORTABLE, "cycles", plain, true)->number, NUMBER(166, 968));
    ids_clear(&ids);
}
END_TEST

START_TEST(a_collision_moves_the_later_name)
{
    struct ids ids = {0};

    ck_assert_uint_eq(add_event(&ids, RIVAL), CONTESTED);
    ck_assert_uint_eq(add_event(&ids, FIRST), CONTESTED + ID_LEAVES);
    ids_clear(&ids);
}
END_TEST

START_TEST(nothing_displaces_a_built_in_metric)
{
    struct diags diags = {0};
    struct config *config = config_parse("none", "", &diags);
    struct ids crowded = {0};

    for (int i = 0; i < 50000; i++) {
        char *name = text_format("event%d", i);

        ids_add(&crowded, i % 2 ? ID_EVENT : ID_PORTABLE, name, plain, false);
        free(name);
    }
    ck_assert_uint_eq(crowded.by_number.count, 50000);
    ck_assert_uint_gt(config->metrics.count, 40);
    array_each (metric, &config->metrics) {
        struct ids alone = {0};

        ck_assert_msg(ids_add(&crowded, ID_PORTABLE, metric->name, plain, true)->number ==
                          ids_add(&alone, ID_PORTABLE, metric->name, plain, true)->number,
                      "the built-in metric %s collides with another; rename it", metric->name);
        ids_clear(&alone);
    }
    ids_clear(&crowded);
    config_free(config);
    diags_clear(&diags);
}
END_TEST

START_TEST(the_manuals_example_is_read_and_written)
{
    static const char text[] = "perfevent-ids 1\n"
                               "1475.472 d501f895 event integer counter count 4096 cs\n"
                               "end\n";
    struct ids ids = {0};

    ck_assert_int_eq(parse(&ids, text), IDS_SOUND);
    ck_assert_uint_eq(ids_by_name(&ids, ID_EVENT, "cs")->number, NUMBER(1475, 472));
    char *again = ids_format(&ids);
    ck_assert_str_eq(again, text);
    free(again);
    ids_clear(&ids);
}
END_TEST

START_TEST(every_kind_and_shape_survives_the_text_form)
{
    struct ids ids = {0};
    struct ids read = {0};

    for (unsigned i = 0; i < 96; i++) {
        char *name = text_format("a.b-c=%u", i / 4);
        struct shape shape = {4096 + i * 40000, i / 4 % 6, i / 24 % 2, i / 48};

        ids_add(&ids, i % 4, name, shape, false);
        free(name);
    }
    char *text = ids_format(&ids);
    ck_assert_int_eq(parse(&read, text), IDS_SOUND);
    ck_assert_int_eq(parse(&read, text), IDS_SOUND);
    ck_assert_uint_eq(read.all.count, 96);
    array_each (id, &ids.all) {
        const struct id *twin = ids_by_name(&read, (*id)->kind, (*id)->name);

        ck_assert(twin && twin->number == (*id)->number && shape_equal(twin->shape, (*id)->shape));
    }
    free(text);
    ids_clear(&ids);
    ids_clear(&read);
}
END_TEST

START_TEST(an_editors_line_ends_do_no_damage)
{
    char *text = contested_text(true);
    char *edited = text_copy("\xef\xbb\xbf");
    struct strings lines = {0};
    struct ids ids = {0};

    strings_split(&lines, text, "\n");
    array_each (line, &lines)
        text_append(&edited, "%s \r\n\r\n", *line);
    ck_assert_int_eq(parse(&ids, edited), IDS_SOUND);
    ck_assert_uint_eq(add_event(&ids, RIVAL), CONTESTED + ID_LEAVES);
    strings_clear(&lines);
    ids_clear(&ids);
    free(edited);
    free(text);
}
END_TEST

START_TEST(no_one_wrong_byte_gives_an_id_to_another_name)
{
    static const char wrong[] = {'7', 'x', ' ', '\n', '\0'};
    char *text = contested_text(_i);
    size_t size = strlen(text);

    for (size_t at = 0; at + 1 < size; at++) {
        for (size_t i = 0; i < sizeof(wrong); i++) {
            char right = text[at];
            struct ids ids = {0};

            text[at] = wrong[i];
            enum ids_text state = ids_parse(&ids, text, size);
            ck_assert_msg(state != IDS_SOUND || right == wrong[i], "byte %zu", at);
            ck_assert_msg(!_i || add_event(&ids, FIRST) != CONTESTED + ID_LEAVES, "byte %zu", at);
            ck_assert_msg(add_event(&ids, RIVAL) != CONTESTED, "byte %zu", at);
            text[at] = right;
            ids_clear(&ids);
        }
    }
    free(text);
}
END_TEST

START_TEST(a_record_that_is_cut_short_is_damaged)
{
    char *text = contested_text(true);

    for (size_t size = 0; size + 1 < strlen(text); size++) {
        struct ids ids = {0};

        ck_assert_int_eq(ids_parse(&ids, text, size), IDS_DAMAGED);
        ids_clear(&ids);
    }
    free(text);
}
END_TEST

START_TEST(a_lost_id_stays_reserved_when_written_again)
{
    struct ids ids = {0};
    struct ids read = {0};

    ck_assert_int_eq(parse(&ids, "perfevent-ids 1\n1872.248 torn " FIRST "\nend\n"), IDS_DAMAGED);
    char *text = ids_format(&ids);
    ck_assert_int_eq(parse(&read, text), IDS_SOUND);
    ck_assert_uint_ne(add_event(&read, RIVAL), CONTESTED);
    ck_assert_uint_eq(add_event(&read, FIRST), CONTESTED);
    free(text);
    ids_clear(&ids);
    ids_clear(&read);
}
END_TEST

START_TEST(a_newer_version_keeps_its_ids)
{
    struct ids ids = {0};

    ck_assert_int_eq(parse(&ids, "perfevent-ids 2\n1872.248 new words " FIRST "\n"), IDS_NEWER);
    ck_assert_uint_ne(add_event(&ids, RIVAL), CONTESTED);
    ck_assert_uint_eq(add_event(&ids, FIRST), CONTESTED);
    ids_clear(&ids);
}
END_TEST

START_TEST(ids_that_are_held_win_over_the_text)
{
    char *text = contested_text(true);
    struct ids ids = {0};

    add_event(&ids, RIVAL);
    ck_assert_int_eq(parse(&ids, text), IDS_DAMAGED);
    ck_assert_uint_eq(add_event(&ids, RIVAL), CONTESTED);
    ck_assert_uint_gt(add_event(&ids, FIRST), CONTESTED + ID_LEAVES);
    free(text);
    ids_clear(&ids);
}
END_TEST

START_TEST(names_that_would_break_a_line_are_invalid)
{
    static const char *const invalid[] = {"", "a b", "a\nb", "a\x7f", ".a", "a.", "a..b"};
    char *longest = text_format("%0*d", ID_NAME_MAX, 0);

    for (size_t i = 0; i < COUNT_OF(invalid); i++)
        ck_assert(!ids_name_is_valid(invalid[i]));
    ck_assert(ids_name_is_valid("perf--cpu-clock.u=1") && ids_name_is_valid(longest));
    text_append(&longest, "0");
    ck_assert(!ids_name_is_valid(longest));
    free(longest);
}
END_TEST

Suite *test_suite(void)
{
    Suite *suite = suite_create("ids");
    TCase *tests = tcase_create("ids");

    tcase_add_test(tests, numbers_are_the_same_in_every_release);
    tcase_add_test(tests, a_collision_moves_the_later_name);
    tcase_add_test(tests, nothing_displaces_a_built_in_metric);
    tcase_add_test(tests, the_manuals_example_is_read_and_written);
    tcase_add_test(tests, every_kind_and_shape_survives_the_text_form);
    tcase_add_test(tests, an_editors_line_ends_do_no_damage);
    tcase_add_loop_test(tests, no_one_wrong_byte_gives_an_id_to_another_name, 0, 2);
    tcase_add_test(tests, a_record_that_is_cut_short_is_damaged);
    tcase_add_test(tests, a_lost_id_stays_reserved_when_written_again);
    tcase_add_test(tests, a_newer_version_keeps_its_ids);
    tcase_add_test(tests, ids_that_are_held_win_over_the_text);
    tcase_add_test(tests, names_that_would_break_a_line_are_invalid);
    suite_add_tcase(suite, tests);
    return suite;
}
