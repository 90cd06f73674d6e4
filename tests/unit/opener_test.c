/* The opener's rules, and a real opener that each test starts for itself. */
#include "base/alloc.h"
#include "kernel/channel.h"
#include "kernel/opener.h"
#include "kernel/order.h"
#include "kernel/perf.h"
#include "kernel/privilege.h"
#include "tests/unit/sandbox.h"
#include "tests/unit/test.h"

#include <errno.h>
#include <fcntl.h>
#include <linux/perf_event.h>
#include <poll.h>
#include <string.h>
#include <sys/mman.h>
#include <sys/resource.h>
#include <sys/socket.h>
#include <sys/wait.h>
#include <unistd.h>

static const struct event_attr clock_event = {.type = PERF_TYPE_SOFTWARE};

static const struct {
    const char *path;
    bool allowed;
} files[] = {
    {"/sys/kernel/tracing/available_events", true},
    {"/sys/kernel/tracing/events/sched/sched_switch/id", true},
    {"/sys/kernel/debug/tracing/events/sched/sched_switch/id", true},
    {"/sys/class/powercap/intel-rapl:0:1/energy_uj", true},
    {"/sys/class/powercap/intel-rapl:a/constraint_1_max_power_uw", true},
    {"/sys/kernel/tracing/trace_pipe", false},
    {"/sys/kernel/tracing/events/sched/sched_switch/enable", false},
    {"/sys/kernel/tracing/events/a/b/c/id", false},
    {"/sys/kernel/tracing/events/../../id", false},
    {"/sys/kernel/tracing/events/././id", false},
    {"/sys/kernel/tracing/events///id", false},
    {"/sys/class/powercap/intel-rapl:0/device/name", false},
    {"sys/kernel/tracing/available_events", false},
    {"", false},
};

START_TEST(only_the_files_that_counting_needs_are_allowed)
{
    ck_assert_msg(order_allows_file(files[_i].path) == files[_i].allowed, "%s", files[_i].path);
}
END_TEST

START_TEST(an_order_must_be_exactly_as_long_as_it_says)
{
    struct order group = {.kind = ORDER_GROUP, .count = 2, .limit = 2};
    struct order file = {.kind = ORDER_FILE, .count = 1, .path = "/abc"};

    for (size_t size = 0; size <= sizeof(group) + 1; size++)
        if (order_is_valid(&group, size) != (size == 16 + 2 * 40) ||
            order_is_valid(&file, size) != (size == 16 + 5))
            ck_abort_msg("wrong at %zu bytes", size);
}
END_TEST

START_TEST(an_order_out_of_range_is_invalid)
{
    struct order order = {.kind = ORDER_GROUP, .count = 1, .cpu = -1};

    ck_assert(!order_is_valid(&order, 56));
    order.cpu = 8192;
    ck_assert(!order_is_valid(&order, 56));
    order = (struct order){.kind = 3, .count = 1};
    ck_assert(!order_is_valid(&order, 56));
    order = (struct order){.kind = ORDER_GROUP, .count = 1 + (UINT32_C(1) << 29)};
    ck_assert(!order_is_valid(&order, 56));
    order = (struct order){.kind = ORDER_FILE, .count = 300, .path = "/"};
    ck_assert(!order_is_valid(&order, 18));
    order.count = 1;
    memset(order.events, 'x', sizeof(order.events));
    order.path[PATH_MAX - 1] = 'x';
    ck_assert(!order_is_valid(&order, 16 + PATH_MAX));
}
END_TEST

static struct opener *start(void)
{
    struct opener *opener;

    ck_assert_int_eq(opener_start(&opener, sandbox_path("etc/conf")), 0);
    return opener;
}

static void open_events(struct opener *opener, const struct event_attr *events, size_t count,
                        size_t limit, int *fds)
{
    opener_open_group(opener, &(struct group_request){events, count, limit, 0, -1}, fds);
}

static int open_one(struct opener *opener, struct event_attr event)
{
    int fd;

    open_events(opener, &event, 1, 1, &fd);
    return fd;
}

static void fill(struct event_attr *events, size_t count)
{
    for (size_t i = 0; i < count; i++)
        events[i] = clock_event;
}

START_TEST(the_largest_group_arrives_whole_and_counts)
{
    struct opener *opener = start();
    struct event_attr events[KERNEL_GROUP_MAX];
    uint64_t words[READ_COUNTS + KERNEL_GROUP_MAX];
    int fds[KERNEL_GROUP_MAX];

    fill(events, KERNEL_GROUP_MAX);
    open_events(opener, events, KERNEL_GROUP_MAX, SIZE_MAX, fds);
    ck_assert_int_eq(fcntl(fds[KERNEL_GROUP_MAX - 1], F_GETFD), FD_CLOEXEC);
    ck_assert_int_eq(perf_enable(fds[0], true), 0);
    ck_assert_int_eq(perf_read(fds[0], words, COUNT_OF(words)), COUNT_OF(words));
    ck_assert_uint_gt(words[COUNT_OF(words) - 1], 0);

    /* The opener has kept no copy. */
    close(fds[1]);
    ck_assert_int_eq(perf_read(fds[0], words, COUNT_OF(words)), COUNT_OF(words) - 1);
    opener_stop(opener);
}
END_TEST

START_TEST(each_event_gets_its_own_result)
{
    struct opener *opener = start();
    struct event_attr events[] = {
        {.type = PERF_TYPE_SOFTWARE, .config = {9999}},
        clock_event,
        {.type = PERF_TYPE_BREAKPOINT},
        clock_event,
        clock_event,
    };
    uint64_t words[8];
    int fds[5];

    open_events(opener, events, 5, 2, fds);
    ck_assert_int_eq(fds[0], -ENOENT);
    ck_assert_int_eq(fds[2], -EPERM);
    ck_assert_int_ge(fds[3], 0);
    ck_assert_int_eq(fds[4], -EAGAIN);
    ck_assert_int_eq(perf_read(fds[1], words, 8), READ_COUNTS + 2);
    opener_stop(opener);
}
END_TEST

START_TEST(events_past_the_open_file_limit_fail_and_leave_the_group)
{
    struct opener *opener = start();
    struct event_attr events[40];
    struct rlimit limit;
    uint64_t words[64];
    int fds[40];
    int opened = 0;

    fill(events, 40);
    getrlimit(RLIMIT_NOFILE, &limit);
    setrlimit(RLIMIT_NOFILE, &(struct rlimit){32, limit.rlim_max});
    open_events(opener, events, 40, 40, fds);
    setrlimit(RLIMIT_NOFILE, &limit);
    while (opened < 40 && fds[opened] >= 0)
        opened++;
    ck_assert(opened > 0 && opened < 32);
    for (int i = opened; i < 40; i++)
        ck_assert_int_eq(fds[i], -EMFILE);
    ck_assert_int_eq(perf_read(fds[0], words, 64), READ_COUNTS + opened);
    opener_stop(opener);
}
END_TEST

static const char *const not_counters[] = {"kprobe", "uprobe", "intel_pt", "ibs_op", "arm_spe_0"};

START_TEST(probes_and_trace_units_are_refused_even_if_loaded_late)
{
    sandbox_cover("/sys/bus/event_source/devices");
    struct opener *opener = start();

    ck_assert_int_eq(open_one(opener, (struct event_attr){.type = 9000}), -ENOENT);
    sandbox_run("cd /sys/bus/event_source/devices; mkdir %s; echo 9000 >%s/type", not_counters[_i],
                not_counters[_i]);
    ck_assert_int_eq(open_one(opener, (struct event_attr){.type = 9000}), -EPERM);
    opener_stop(opener);
}
END_TEST

START_TEST(the_configuration_is_opened_only_while_root_alone_controls_it)
{
    struct opener *opener = start();
    const char *path = sandbox_path("etc/conf");

    sandbox_run("mkdir etc; echo cs >etc/conf; echo secret >etc/other; chmod 600 etc/*");
    int fd = opener_open_file(opener, path);
    ck_assert_int_eq(fcntl(fd, F_GETFL) & O_ACCMODE, O_RDONLY);
    ck_assert_int_eq(opener_open_file(opener, sandbox_path("etc/other")), -EACCES);
    ck_assert_int_eq(opener_open_file(opener, sandbox_path("etc/../etc/conf")), -EACCES);
    sandbox_run("rm etc/conf; mkfifo etc/conf");
    ck_assert_int_eq(opener_open_file(opener, path), -ENXIO);
    sandbox_run("ln -sf other etc/conf; chown 1 etc");
    ck_assert_int_eq(opener_open_file(opener, path), -EACCES);
    opener_stop(opener);
}
END_TEST

START_TEST(a_malformed_order_ends_the_opener_and_later_ones_fail)
{
    struct opener *opener = start();
    struct pollfd gone = {.fd = opener_fd(opener), .events = POLLIN};

    ck_assert_int_eq(poll(&gone, 1, 0), 0);
    ck_assert_int_eq(channel_send(gone.fd, "junk", 4, NULL, 0), 0);
    ck_assert_int_eq(poll(&gone, 1, 20000), 1);
    ck_assert_int_eq(open_one(opener, clock_event), -EPIPE);
    ck_assert_int_eq(opener_open_file(opener, "/sys/kernel/tracing/available_events"), -EPIPE);
    opener_stop(opener);
}
END_TEST

START_TEST(the_opener_holds_no_inherited_descriptor)
{
    int ends[2];
    char byte;

    ck_assert_int_eq(pipe2(ends, O_NONBLOCK), 0);
    struct opener *opener = start();
    close(ends[1]);
    ck_assert_int_eq(read(ends[0], &byte, 1), 0);
    opener_stop(opener);
}
END_TEST

/* The number of the first rule that does not hold, or 0. */
static int try_confinement(void)
{
    char *const command[] = {"false", NULL};

    if (privilege_confine() != 0)
        return 1;
    if (open("file", O_RDONLY) < 0)
        return 2;
    if (open("file", O_WRONLY) >= 0 || open("new", O_RDONLY | O_CREAT, 0600) >= 0 ||
        open("file", O_RDONLY | O_TRUNC) >= 0 || unlink("file") == 0)
        return 3;
    if (socket(AF_UNIX, SOCK_STREAM, 0) >= 0)
        return 4;
    if (execv("/bin/false", command) == 0 || errno != EPERM)
        return 5;
    if (mmap(NULL, 4096, PROT_EXEC, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0) != MAP_FAILED)
        return 6;
    return open("private", O_RDONLY) >= 0 ? 7 : 0;
}

START_TEST(a_confined_process_cannot_write_connect_or_run_code)
{
    int status;

    sandbox_run("touch file private; chown 1 private; chmod 600 private");
    pid_t pid = fork();
    if (pid == 0)
        _exit(try_confinement());
    ck_assert_int_eq(waitpid(pid, &status, 0), pid);
    ck_assert_int_eq(status, 0);
}
END_TEST

Suite *test_suite(void)
{
    Suite *suite = suite_create("opener");
    TCase *rules = tcase_create("rules");
    TCase *process = tcase_create("process");

    tcase_add_loop_test(rules, only_the_files_that_counting_needs_are_allowed, 0, COUNT_OF(files));
    tcase_add_test(rules, an_order_must_be_exactly_as_long_as_it_says);
    tcase_add_test(rules, an_order_out_of_range_is_invalid);
    suite_add_tcase(suite, rules);
    suite_add_tcase(suite, process);
    if (!sandbox_has_root("opener_test: a real opener"))
        return suite;
    tcase_add_checked_fixture(process, sandbox_enter, sandbox_leave);
    tcase_add_test(process, the_largest_group_arrives_whole_and_counts);
    tcase_add_test(process, each_event_gets_its_own_result);
    tcase_add_test(process, events_past_the_open_file_limit_fail_and_leave_the_group);
    tcase_add_loop_test(process, probes_and_trace_units_are_refused_even_if_loaded_late, 0,
                        COUNT_OF(not_counters));
    tcase_add_test(process, the_configuration_is_opened_only_while_root_alone_controls_it);
    tcase_add_test(process, a_malformed_order_ends_the_opener_and_later_ones_fail);
    tcase_add_test(process, the_opener_holds_no_inherited_descriptor);
    tcase_add_test(process, a_confined_process_cannot_write_connect_or_run_code);
    return suite;
}
