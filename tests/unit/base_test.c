#include "base/alloc.h"
#include "base/cpuset.h"
#include "base/diag.h"
#include "base/file.h"
#include "base/map.h"
#include "base/nearest.h"
#include "tests/unit/test.h"

#include <errno.h>
#include <stdio.h>
#include <string.h>
#include <sys/stat.h>
#include <unistd.h>

static void assert_text(char *got, const char *expected)
{
    ck_assert_str_eq(got, expected);
    free(got);
}

START_TEST(cpu_lists_are_sorted_and_folded)
{
    struct cpuset set = {0};

    ck_assert_int_eq(cpuset_parse(&set, "8,0-3,2,8191,5-6"), 0);
    ck_assert_int_eq(cpuset_find(&set, 5), 4);
    ck_assert_int_eq(cpuset_find(&set, 4), -1);
    ck_assert_int_eq(cpuset_find(&set, -1), -1);
    assert_text(cpuset_format(&set), "0-3,5-6,8,8191");
    cpuset_clear(&set);
}
END_TEST

START_TEST(a_bad_cpu_list_changes_nothing)
{
    static const char *const wrong[] = {"3-1", "1,", ",1", "1-", "-1", "a", "1 2", "1,,2"};
    struct cpuset set = {0};

    for (size_t i = 0; i < COUNT_OF(wrong); i++)
        ck_assert_int_eq(cpuset_parse(&set, wrong[i]), -EINVAL);
    ck_assert_int_eq(cpuset_parse(&set, "0,8192"), -ERANGE);
    ck_assert_int_eq(cpuset_parse(&set, "0-99999999999999999999"), -ERANGE);
    ck_assert_uint_eq(set.count, 0);
}
END_TEST

/* The expected hashes are those of the FNV reference test suite. */
START_TEST(the_hash_behind_recorded_ids_is_fnv_1a)
{
    ck_assert_uint_eq(map_hash("", 0), 0x811c9dc5);
    ck_assert_uint_eq(map_hash("a", 1), 0xe40c292c);
    ck_assert_uint_eq(map_hash("foobar", 6), 0xbf9cf968);
}
END_TEST

START_TEST(a_map_keeps_every_key_as_it_grows)
{
    static int keys[1000];
    struct map map = {0};
    int absent = -1;

    for (int i = 0; i < 1000; i++) {
        keys[i] = i * 4096;
        map_put(&map, &keys[i], sizeof(int), &absent);
        map_put(&map, &keys[i], sizeof(int), &keys[i]);
    }
    ck_assert_uint_eq(map.count, 1000);
    for (int i = 0; i < 1000; i++)
        ck_assert_ptr_eq(map_get(&map, &keys[i], sizeof(int)), &keys[i]);
    ck_assert_ptr_null(map_get(&map, &absent, sizeof(int)));
    map_clear(&map);
}
END_TEST

START_TEST(numbers_are_whole_texts_and_never_octal)
{
    uint64_t whole;
    double real;

    ck_assert(text_to_u64("010", &whole) && whole == 10);
    ck_assert(text_to_u64("0XfFffffffffffffff", &whole) && whole == UINT64_MAX);
    ck_assert(!text_to_u64("18446744073709551616", &whole));
    ck_assert(!text_to_u64("-1", &whole) && !text_to_u64("0x", &whole) && !text_to_u64("", &whole));
    ck_assert(text_to_double("-2.5e-1", &real) && real == -0.25);
    ck_assert(!text_to_double("nan", &real) && !text_to_double("1e999", &real));
}
END_TEST

START_TEST(the_nearest_names_come_first)
{
    struct nearest typo = {.wrong = "retired_instrutions"};
    struct nearest stranger = {.wrong = "zzz"};

    nearest_offer(&typo, "RETIRED_BRANCH_INSTRUCTIONS");
    nearest_offer(&typo, "RETIRED_INSTRUCTIONS");
    nearest_offer(&typo, "RETIRED_INSTRUCTIONS");
    nearest_offer(&stranger, "cycles");
    assert_text(nearest_finish(&typo), "; did you mean 'RETIRED_INSTRUCTIONS'?");
    assert_text(nearest_finish(&stranger), "");
}
END_TEST

START_TEST(a_short_name_is_near_only_by_one_slip)
{
    struct nearest nearest = {.wrong = "cup"};

    nearest_offer(&nearest, "cs");
    nearest_offer(&nearest, "cpu");
    nearest_offer(&nearest, "rap");
    assert_text(nearest_finish(&nearest), "; did you mean 'cpu'?");
}
END_TEST

START_TEST(diagnostics_are_single_lines_and_bounded)
{
    struct diags diags = {0};

    diag_note(&diags, (struct place){"a.conf", 3}, "%s", "x\ny%s");
    ck_assert_str_eq(diags.at[0].text, "a.conf:3: x?y%s");
    for (int i = 0; i < 5000; i++)
        diag_error(&diags, (struct place){0}, "wrong");
    ck_assert_uint_eq(diags.count, DIAG_LIMIT + 1);
    ck_assert_uint_eq(diags.errors, 5000);
    diags_clear(&diags);
}
END_TEST

START_TEST(only_regular_files_within_the_limit_are_read)
{
    char directory[] = P_tmpdir "/perfevent-base-XXXXXX";
    char *fifo = text_format("%s/fifo", mkdtemp(directory));
    char *text;

    ck_assert_int_eq(mkfifo(fifo, 0600), 0);
    ck_assert_int_eq(file_read(fifo, 100, NULL, &text, NULL), -ENXIO);
    ck_assert_int_eq(file_read("/dev/zero", 100, NULL, &text, NULL), -ENXIO);
    ck_assert_int_eq(file_read(directory, 100, NULL, &text, NULL), -EISDIR);
    ck_assert_int_eq(file_read("Makefile", 100, NULL, &text, NULL), -EFBIG);
    ck_assert_int_eq(file_read("/proc/sys/kernel/ostype", 6, NULL, &text, NULL), 0);
    assert_text(text, "Linux\n");
    unlink(fifo);
    rmdir(directory);
    free(fifo);
}
END_TEST

Suite *test_suite(void)
{
    Suite *suite = suite_create("base");
    TCase *all = tcase_create("base");

    tcase_add_test(all, cpu_lists_are_sorted_and_folded);
    tcase_add_test(all, a_bad_cpu_list_changes_nothing);
    tcase_add_test(all, the_hash_behind_recorded_ids_is_fnv_1a);
    tcase_add_test(all, a_map_keeps_every_key_as_it_grows);
    tcase_add_test(all, numbers_are_whole_texts_and_never_octal);
    tcase_add_test(all, the_nearest_names_come_first);
    tcase_add_test(all, a_short_name_is_near_only_by_one_slip);
    tcase_add_test(all, diagnostics_are_single_lines_and_bounded);
    tcase_add_test(all, only_regular_files_within_the_limit_are_read);
    suite_add_tcase(suite, all);
    return suite;
}
