/* kernel.h on the running kernel, and on powercap zones made of ordinary files. */
#include "kernel/clock.h"
#include "kernel/closer.h"
#include "kernel/direct.h"
#include "machine/machine.h"
#include "tests/unit/sandbox.h"
#include "tests/unit/test.h"

#include <errno.h>
#include <fcntl.h>
#include <linux/perf_event.h>
#include <poll.h>
#include <sched.h>
#include <stdio.h>
#include <unistd.h>

#define ZONE "/sys/class/powercap/intel-rapl:a:1"
#define NEW_TIME 0x80 /* CLONE_NEWTIME, which older C libraries lack */

static const struct event_attr energy = {.type = PMU_TYPE_POWERCAP, .config = {0xa02}};
static struct kernel *kernel;
static uint64_t words[READ_COUNTS + 1];

static void set_up(void)
{
    kernel = direct_kernel_new();
}

static void tear_down(void)
{
    direct_kernel_free(kernel);
}

static int open_one(struct event_attr event)
{
    int fd;

    kernel->open_group(kernel, &(struct group_request){&event, 1, 1, 0, -1}, &fd);
    return fd;
}

static uint64_t count_of(int fd)
{
    ck_assert_int_eq(kernel->read(kernel, fd, words, COUNT_OF(words)), COUNT_OF(words));
    ck_assert_uint_eq(words[READ_MEMBERS], 1);
    return words[READ_COUNTS];
}

static void make_zone(void)
{
    sandbox_cover("/sys/class");
    sandbox_run("mkdir -p " ZONE "; cd " ZONE "; echo 1000 >max_energy_range_uj; "
                "echo 900 >energy_uj; echo 95000000 >constraint_0_max_power_uw");
}

START_TEST(a_counter_runs_only_while_it_is_enabled)
{
    int fd = open_one((struct event_attr){.type = PERF_TYPE_SOFTWARE});

    ck_assert_uint_eq(count_of(fd), 0);
    ck_assert_int_eq(kernel->enable(kernel, fd, true), 0);
    clock_sleep_ns(20 * MILLISECOND_NS);
    ck_assert_int_eq(kernel->enable(kernel, fd, false), 0);
    uint64_t count = count_of(fd);
    ck_assert_uint_ge(count, 19 * MILLISECOND_NS);
    ck_assert_uint_eq(words[READ_RUNNING_NS], words[READ_ENABLED_NS]);
    ck_assert_uint_eq(count_of(fd), count);
    ck_assert_int_eq(kernel->read(kernel, fd, words, READ_COUNTS), -ENOSPC);
    kernel->close(kernel, fd, PERF_TYPE_SOFTWARE);
    ck_assert_int_eq(fcntl(fd, F_GETFD), -1);
}
END_TEST

START_TEST(energy_adds_up_over_wraps_and_only_while_enabled)
{
    make_zone();
    int fd = open_one(energy);

    sandbox_run("echo 950 >" ZONE "/energy_uj");
    ck_assert_int_eq(kernel->enable(kernel, fd, true), 0);
    sandbox_run("echo 990 >" ZONE "/energy_uj");
    ck_assert_uint_eq(count_of(fd), 40);
    sandbox_run("echo 5 >" ZONE "/energy_uj");
    ck_assert_uint_eq(count_of(fd), 55);
    sandbox_run("echo 4 >" ZONE "/energy_uj");
    ck_assert_int_eq(kernel->enable(kernel, fd, false), 0);
    sandbox_run("echo 500 >" ZONE "/energy_uj");
    ck_assert_uint_eq(count_of(fd), 1054);

    uint64_t enabled_ns = words[READ_ENABLED_NS];
    ck_assert_uint_gt(enabled_ns, 0);
    ck_assert_uint_eq(words[READ_RUNNING_NS], enabled_ns);
    count_of(fd);
    ck_assert_uint_eq(words[READ_ENABLED_NS], enabled_ns);
    kernel->close(kernel, fd, PMU_TYPE_POWERCAP);
}
END_TEST

START_TEST(a_bad_energy_reading_is_an_error_and_loses_nothing)
{
    make_zone();
    int fd = open_one(energy);

    kernel->enable(kernel, fd, true);
    sandbox_run("echo nonsense >" ZONE "/energy_uj");
    ck_assert_int_eq(kernel->read(kernel, fd, words, COUNT_OF(words)), -EIO);
    sandbox_run("echo 1001 >" ZONE "/energy_uj");
    ck_assert_int_eq(kernel->read(kernel, fd, words, COUNT_OF(words)), -EIO);
    sandbox_run("echo 907 >" ZONE "/energy_uj");
    ck_assert_uint_eq(count_of(fd), 7);
    kernel->close(kernel, fd, PMU_TYPE_POWERCAP);
}
END_TEST

START_TEST(a_power_limit_is_a_plain_reading)
{
    struct event_attr limit = {.type = PMU_TYPE_POWERCAP,
                               .config = {0xa02, POWERCAP_LONG_TERM_MAX_UW}};

    make_zone();
    int fd = open_one(limit);
    kernel->enable(kernel, fd, true);
    ck_assert_uint_eq(count_of(fd), 95000000);
    sandbox_run("echo 65000000 >" ZONE "/constraint_0_max_power_uw");
    ck_assert_uint_eq(count_of(fd), 65000000);
    kernel->close(kernel, fd, PMU_TYPE_POWERCAP);

    /* The descriptor's number goes to an ordinary counter next. */
    ck_assert_int_eq(open_one((struct event_attr){.type = PERF_TYPE_SOFTWARE}), fd);
    ck_assert_uint_eq(count_of(fd), 0);
    limit.config[1] = POWERCAP_SHORT_TERM_MAX_UW;
    ck_assert_int_eq(open_one(limit), -ENOENT);
}
END_TEST

START_TEST(powercap_counts_one_event_to_a_group_and_no_cgroup)
{
    struct event_attr events[] = {energy, energy};
    int fds[2];

    make_zone();
    kernel->open_group(kernel, &(struct group_request){events, 2, 2, 0, -1}, fds);
    ck_assert_int_ge(fds[0], 0);
    ck_assert_int_eq(fds[1], -EINVAL);
    kernel->open_group(kernel, &(struct group_request){events, 1, 1, 0, 0}, fds);
    ck_assert_int_eq(fds[0], -EINVAL);
}
END_TEST

START_TEST(the_closer_waits_while_it_is_paused)
{
    struct closer *closer = closer_new();

    for (int round = 0; round < 2; round++) {
        int ends[2];

        ck_assert_int_eq(pipe(ends), 0);
        struct pollfd closed = {.fd = ends[0], .events = POLLIN};
        closer_pause(closer);
        closer_add(closer, ends[1]);
        ck_assert_int_eq(poll(&closed, 1, 150), 0);
        closer_resume(closer);
        ck_assert_int_eq(poll(&closed, 1, 20000), 1);
    }
    closer_free(closer);
}
END_TEST

START_TEST(freeing_the_closer_closes_everything)
{
    size_t before = sandbox_open_descriptors();
    struct closer *closer = closer_new();

    for (int i = 0; i < 100; i++)
        closer_add(closer, open("/dev/null", O_RDONLY));
    closer_free(closer);
    ck_assert_uint_eq(sandbox_open_descriptors(), before);
}
END_TEST

/* Moving into a time namespace puts the boot clock ahead of the monotonic one, as a suspend does.
 */
START_TEST(a_suspend_is_noticed_once)
{
    unsigned before = kernel->resumes(kernel);

    clock_sleep_ns(150 * MILLISECOND_NS);
    ck_assert_uint_eq(kernel->resumes(kernel), before);
    ck_assert_int_eq(unshare(NEW_TIME), 0);
    FILE *offsets = fopen("/proc/self/timens_offsets", "we");
    ck_assert_ptr_nonnull(offsets);
    fputs("monotonic 0 0\nboottime 5 0\n", offsets);
    ck_assert_int_eq(fclose(offsets), 0);
    int space = open("/proc/self/ns/time_for_children", O_RDONLY | O_CLOEXEC);
    ck_assert_int_eq(setns(space, NEW_TIME), 0);
    close(space);
    ck_assert_uint_eq(kernel->resumes(kernel), before + 1);
    ck_assert_uint_eq(kernel->resumes(kernel), before + 1);
}
END_TEST

Suite *test_suite(void)
{
    Suite *suite = suite_create("direct");
    TCase *tests = tcase_create("direct");

    suite_add_tcase(suite, tests);
    tcase_add_checked_fixture(tests, set_up, tear_down);
    tcase_add_test(tests, the_closer_waits_while_it_is_paused);
    tcase_add_test(tests, freeing_the_closer_closes_everything);
    if (!sandbox_has_root("direct_test: real counters and powercap zones"))
        return suite;
    tcase_add_test(tests, a_counter_runs_only_while_it_is_enabled);
    tcase_add_test(tests, energy_adds_up_over_wraps_and_only_while_enabled);
    tcase_add_test(tests, a_bad_energy_reading_is_an_error_and_loses_nothing);
    tcase_add_test(tests, a_power_limit_is_a_plain_reading);
    tcase_add_test(tests, powercap_counts_one_event_to_a_group_and_no_cgroup);
    if (access("/proc/self/ns/time", F_OK) == 0)
        tcase_add_test(tests, a_suspend_is_noticed_once);
    else
        puts("SKIP: direct_test: a suspend is noticed (the kernel has no time namespaces)");
    return suite;
}
