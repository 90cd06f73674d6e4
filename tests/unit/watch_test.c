#include "agent/watch.h"
#include "base/alloc.h"
#include "kernel/clock.h"
#include "tests/unit/sandbox.h"
#include "tests/unit/test.h"

#include <fcntl.h>
#include <poll.h>
#include <unistd.h>

static struct watch *watch;
static struct strings files;
static struct strings patterns;

/* As on Debian, the main file is a link. It includes a file, and two directories of them. */
static void set_up(void)
{
    sandbox_run("mkdir -p var etc/v1/d other; ln -s v1 etc/now; ln -s ../etc/now/main var/main; "
                "cd etc/v1; echo 1 >main; echo 1 >inc; echo 1 >d/a.conf; ln inc ../../other/hard");
    strings_add(&files, sandbox_path("var/main"));
    strings_add(&files, sandbox_path("etc/v1/inc"));
    strings_add(&files, sandbox_path("etc/v1/d/a.conf"));
    strings_add(&patterns, sandbox_path("etc/v1/d/*.conf"));
    strings_add(&patterns, sandbox_path("etc/v1/later\\[1\\]/deeper/*.conf"));
    watch = watch_new(files.at[0]);
    watch_follow(watch, &files, &patterns);
}

static void tear_down(void)
{
    watch_free(watch);
    strings_clear(&files);
    strings_clear(&patterns);
}

static bool is_woken(int timeout_ms)
{
    return poll(&(struct pollfd){.fd = watch_fd(watch), .events = POLLIN}, 1, timeout_ms) > 0;
}

/* Runs the agent's loop for this long, or until it loads. */
static bool loads_within(uint64_t duration_ms)
{
    uint64_t until_ns = clock_now_ns() + duration_ms * MILLISECOND_NS;

    do {
        if (is_woken(clock_timeout_ms(clock_earlier(until_ns, watch_deadline_ns(watch)))))
            watch_drain(watch);
        if (watch_deadline_ns(watch) <= clock_now_ns() && watch_begin(watch) &&
            watch_undisturbed(watch)) {
            watch_follow(watch, &files, &patterns);
            return true;
        }
    } while (clock_now_ns() < until_ns);
    return false;
}

static bool is_pending(void)
{
    watch_drain(watch);
    return watch_deadline_ns(watch) != NEVER_NS;
}

static const char *const edits[] = {
    "echo 2 >var/main",
    "echo 2 >>etc/v1/inc",
    "echo 2 >other/hard",
    "sed -i s/1/2/ etc/v1/main",
    "sed -i s/1/2/ var/main",
    "rm etc/v1/main; echo 2 >etc/v1/main",
    "mv etc/v1/main etc/v1/main~; echo 2 >etc/v1/main",
    "echo 2 >other/new; ln -sf ../other/new var/main",
    "cp -r etc/v1 etc/v2; ln -s v2 etc/next; mv -T etc/next etc/now",
    "cp -r etc/v1 etc/v2; mv etc/v1 etc/v0; mv etc/v2 etc/v1",
    "cp -r etc etc2; mv etc etc0; mv etc2 etc",
    "cp -r etc etc2; rm -r etc; mv etc2 etc",
    "chmod 600 etc/v1/main",
    "echo 2 >etc/v1/d/b.conf",
    "ln -s ../inc etc/v1/d/b.conf",
    "rm etc/v1/d/a.conf",
    "mkdir -p 'etc/v1/later[1]/deeper'",
};

START_TEST(a_save_is_loaded_once_and_the_next_is_noticed_too)
{
    ck_assert(!is_pending());
    sandbox_run("%s", edits[_i]);
    ck_assert_msg(loads_within(10000), "no load after: %s", edits[_i]);
    ck_assert_msg(!is_pending(), "two loads after: %s", edits[_i]);
    sandbox_run("echo 3 >var/main");
    ck_assert_msg(is_pending(), "deaf after: %s", edits[_i]);
    ck_assert_ptr_null(watch_problem(watch));
}
END_TEST

START_TEST(a_directory_that_appears_is_watched_for_matches)
{
    sandbox_run("mkdir -p 'etc/v1/later[1]/deeper'");
    ck_assert(loads_within(10000));
    sandbox_run("echo 1 >'etc/v1/later[1]/deeper/x.conf'");
    ck_assert(is_pending());
}
END_TEST

START_TEST(other_files_cause_no_load)
{
    sandbox_run("cat var/main >etc/v1/main~; echo 1 >etc/v1/.main.swp; echo 1 >var/log; "
                "cd etc/v1/d; echo 1 >a.conf~; echo 1 >.hidden.conf; rm a.conf~; mkdir sub");
    ck_assert(!is_pending());
}
END_TEST

START_TEST(directories_on_the_way_and_readers_cause_no_wake_up)
{
    sandbox_run("echo 1 >file; echo 1 >other/file; mkdir new; cat var/main >/dev/null");
    ck_assert(!is_woken(0));
}
END_TEST

static const char *const written[] = {"var/main", "etc/v1/inc", "other/hard", "etc/v1/d/new.conf"};

START_TEST(a_half_written_file_is_not_loaded_even_on_request)
{
    int fd = open(written[_i], O_WRONLY | O_CREAT | O_TRUNC, 0644);

    ck_assert_int_eq(write(fd, "ha", 2), 2);
    watch_request(watch);
    ck_assert(!loads_within(_i ? 250 : 1000));
    close(fd);
    ck_assert(loads_within(10000));
}
END_TEST

START_TEST(lines_added_by_a_writer_that_never_closes_are_loaded)
{
    int fd = open("var/main", O_WRONLY | O_APPEND);

    ck_assert_int_eq(write(fd, "2\n", 2), 2);
    ck_assert(loads_within(10000));
    close(fd);
}
END_TEST

static const char *const clearings[] = {": >var/main", ": >etc/v1/inc", "rm etc/v1/inc"};

START_TEST(a_file_just_emptied_or_removed_gets_time_to_come_back)
{
    uint64_t start_ns = clock_now_ns();

    sandbox_run("%s", clearings[_i]);
    ck_assert(loads_within(10000));
    ck_assert_uint_ge(clock_now_ns() - start_ns, 600 * MILLISECOND_NS);
}
END_TEST

START_TEST(a_write_during_a_load_spoils_it)
{
    watch_request(watch);
    ck_assert(watch_begin(watch));
    ck_assert(watch_undisturbed(watch));
    sandbox_run("echo 2 >etc/v1/inc");
    ck_assert(!watch_undisturbed(watch));
    ck_assert(loads_within(10000));
}
END_TEST

START_TEST(a_new_include_that_changed_before_it_was_watched_is_loaded_again)
{
    watch_request(watch);
    ck_assert(watch_begin(watch));
    sandbox_run("sleep 0.02; echo 2 >other/new");
    strings_add(&files, sandbox_path("other/new"));
    watch_follow(watch, &files, &patterns);
    ck_assert(is_pending());
}
END_TEST

START_TEST(a_file_that_is_no_longer_included_is_forgotten)
{
    free(files.at[--files.count]);
    strings_clear(&patterns);
    watch_follow(watch, &files, &patterns);
    ck_assert(!is_pending());
    sandbox_run("echo 2 >etc/v1/d/a.conf");
    ck_assert(!is_woken(0));
}
END_TEST

Suite *test_suite(void)
{
    Suite *suite = suite_create("watch");
    TCase *tests = tcase_create("watch");

    tcase_add_checked_fixture(tests, sandbox_enter, sandbox_leave);
    tcase_add_checked_fixture(tests, set_up, tear_down);
    tcase_add_loop_test(tests, a_save_is_loaded_once_and_the_next_is_noticed_too, 0,
                        COUNT_OF(edits));
    tcase_add_test(tests, a_directory_that_appears_is_watched_for_matches);
    tcase_add_test(tests, other_files_cause_no_load);
    tcase_add_test(tests, directories_on_the_way_and_readers_cause_no_wake_up);
    tcase_add_loop_test(tests, a_half_written_file_is_not_loaded_even_on_request, 0,
                        COUNT_OF(written));
    tcase_add_loop_test(tests, a_file_just_emptied_or_removed_gets_time_to_come_back, 0,
                        COUNT_OF(clearings));
    tcase_add_test(tests, lines_added_by_a_writer_that_never_closes_are_loaded);
    tcase_add_test(tests, a_write_during_a_load_spoils_it);
    tcase_add_test(tests, a_new_include_that_changed_before_it_was_watched_is_loaded_again);
    tcase_add_test(tests, a_file_that_is_no_longer_included_is_forgotten);
    suite_add_tcase(suite, tests);
    return suite;
}
