#include "base/alloc.h"
#include "kernel/trust.h"
#include "tests/unit/sandbox.h"
#include "tests/unit/test.h"

#include <errno.h>
#include <fcntl.h>
#include <unistd.h>

static const struct {
    const char *setup;
    const char *path;
    bool trusted;
} cases[] = {
    {"touch d/f", "d/f", true},
    {"true", "d/missing", true},
    {"true", "d", true},
    {"true", "d/missing/f", false},
    {"touch d/f", "d/f/below", false},
    {"touch d/f; chown 1 d/f", "d/f", false},
    {"touch d/f; chmod g+w d/f", "d/f", false},
    {"touch d/f; chmod o+w d/f", "d/f", false},
    {"touch d/f; chown 1 d", "d/f", false},
    {"touch d/f; chmod g+w d", "d/f", false},
    {"chmod 777 d", "d", false},
    {"mkdir d/e; touch d/e/f; chmod 777 d", "d/e/f", false},
    {"touch d/f; chmod 1777 d", "d/f", true},
    {"chmod 1777 d", "d/missing", false},
    {"touch f; ln f d/f; chmod 1777 d", "d/f", false},
    {"touch f; ln -s ../f d/l", "d/l", true},
    {"touch f; ln -s $PWD/f d/l", "d/l", true},
    {"touch f; ln -s ../f d/l; chmod 777 d", "d/l", false},
    {"touch f; ln -s ../f d/l; chown -h 1 d/l; chmod 1777 d", "d/l", false},
    {"touch d/f; chown 1 d; ln -s d/f l", "l", false},
    {"touch f; ln -s ../f d/l; chown 1 d; ln -s d/l l", "l", false},
    {"chown 1 d; ln -s d/missing l", "l", false},
    {"mkdir d/e; touch d/f; chown 1 d/f; touch f; ln -s d/e l", "l/../f", false},
    {"touch f; chown 1 d", "d/../f", false},
    {"touch f", ".//d/.././f", true},
    {"ln -s a b; ln -s b a", "a", false},
};

START_TEST(a_path_is_trusted_only_if_root_alone_can_change_it)
{
    sandbox_run("mkdir d; %s", cases[_i].setup);
    ck_assert_msg(trust_path(sandbox_path(cases[_i].path)) == cases[_i].trusted, "%s after %s",
                  cases[_i].path, cases[_i].setup);
    ck_assert(trust_path(cases[_i].path) == cases[_i].trusted);
}
END_TEST

/* Beside them is e/f, and d belongs to another user. */
static const struct {
    const char *setup;
    const char *path;
    int error;
} opens[] = {
    {"true", "e/f", 0},
    {"true", "d/new", 0},
    {"true", ".//d/../e/f", 0},
    {"true", "missing/f", ENOENT},
    {"ln -s e/f l", "l", 0},
    {"ln -s e l", "l/f", 0},
    {"ln -s ../e/f d/l", "d/l", ELOOP},
    {"ln -s ../e/new d/l", "d/l", ELOOP},
    {"ln -s ../e d/l", "d/l/new", ENOTDIR},
    {"ln -s ../e d/l; ln -s d/l l", "l/new", ENOTDIR},
};

START_TEST(root_opens_through_no_link_that_another_could_have_made)
{
    sandbox_run("mkdir d e; touch e/f; chown 1 d; %s", opens[_i].setup);
    const char *paths[] = {opens[_i].path, sandbox_path(opens[_i].path)};
    size_t before = sandbox_open_descriptors();

    for (size_t i = 0; i < COUNT_OF(paths); i++) {
        int fd = trust_open(paths[i], O_RDONLY | O_CREAT, 0644);

        ck_assert_int_eq(fd < 0 ? -fd : close(fd), opens[_i].error);
    }
    sandbox_run("test ! -e e/new");
    ck_assert_uint_eq(sandbox_open_descriptors(), before);
}
END_TEST

Suite *test_suite(void)
{
    Suite *suite = suite_create("trust");
    TCase *tests = tcase_create("trust");

    tcase_add_checked_fixture(tests, sandbox_enter, sandbox_leave);
    if (sandbox_has_root("trust_test: which paths root may follow")) {
        tcase_add_loop_test(tests, a_path_is_trusted_only_if_root_alone_can_change_it, 0,
                            COUNT_OF(cases));
        tcase_add_loop_test(tests, root_opens_through_no_link_that_another_could_have_made, 0,
                            COUNT_OF(opens));
    }
    suite_add_tcase(suite, tests);
    return suite;
}
