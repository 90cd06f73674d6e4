/* The agent's side of reservations, on a lock file and socket of the test's own. */
#include "agent/booking.h"
#include "agent/reservations.h"
#include "kernel/clock.h"
#include "tests/unit/sandbox.h"
#include "tests/unit/test.h"

#include <errno.h>
#include <fcntl.h>
#include <grp.h>
#include <poll.h>
#include <signal.h>
#include <string.h>
#include <sys/prctl.h>
#include <sys/socket.h>
#include <sys/wait.h>
#include <unistd.h>

enum {
    LIMIT = 8,
    USER = 60001,
};

static struct reservations *reservations;
static struct report *report;
static FILE *log_file;
static const char *lock_path;
static char yielded[128]; /* "CORE/UNCORE" */
static int unanswered = -1;

static void yield(void *context, const struct cpuset *core, const struct cpuset *uncore)
{
    char *lists[] = {cpuset_format(core), cpuset_format(uncore)};

    (void)context;
    ck_assert_int_eq(poll(&(struct pollfd){.fd = unanswered, .events = POLLIN}, 1, 0), 0);
    snprintf(yielded, sizeof(yielded), "%s/%s", lists[0], lists[1]);
    free(lists[0]);
    free(lists[1]);
}

static void limit_to(const char *group)
{
    reservations_configure(reservations, &(struct cpuset){(int[]){0, 1, 2, 3}, 4}, group);
}

static void open_at(const char *path)
{
    struct diags diags = {0};

    lock_path = path;
    reservations =
        reservations_open(&(struct reservations_options){path, LIMIT, yield, NULL}, &diags);
    ck_assert_uint_eq(diags.count, 0);
    reservations_start(reservations, report);
    limit_to(NULL);
}

static void set_up(void)
{
    log_file = tmpfile();
    report = report_new(log_file);
    open_at(sandbox_path("lock"));
}

static void tear_down(void)
{
    reservations_close(reservations);
    report_free(report);
    fclose(log_file);
}

/* Waits as the agent's loop does, and takes one turn. */
static void turn(void)
{
    struct pollfd ready = {.fd = reservations_fd(reservations), .events = POLLIN};

    poll(&ready, 1, clock_timeout_ms(reservations_deadline_ns(reservations)));
    reservations_work(reservations);
}

static int connect_as(uid_t uid)
{
    ck_assert_int_eq(setegid(uid), 0);
    ck_assert_int_eq(seteuid(uid), 0);
    int fd = booking_connect(lock_path);
    ck_assert(seteuid(0) == 0 && setegid(0) == 0);
    ck_assert_int_ge(fd, 0);
    return fd;
}

static const char *answer_on(int fd)
{
    static char answer[BOOKING_ANSWER_SIZE];
    ssize_t size;

    unanswered = fd;
    while ((size = recv(fd, answer, sizeof(answer) - 1, 0)) < 0)
        if (errno == EAGAIN)
            turn();
    unanswered = -1;
    answer[size] = '\0';
    return answer;
}

/* Returns the connection. The answer must contain `expected`. */
static int ask(uid_t uid, const char *list, const char *expected)
{
    struct cpuset cpus = {0};
    int fd = connect_as(uid);

    cpuset_parse(&cpus, list);
    struct booking_request request = booking_encode(&cpus);
    cpuset_clear(&cpus);
    send(fd, &request, sizeof(request), 0);
    const char *answer = answer_on(fd);
    ck_assert_msg(strstr(answer, expected), "'%s' lacks '%s'", answer, expected);
    return fd;
}

static void await_holders(size_t count)
{
    while (reservations_count(reservations) != count)
        turn();
}

/* A process that locks the file as the stock perfalloc does, and unlocks it after `hold_ms`. */
static pid_t lock_as(uid_t uid, unsigned delay_ms, unsigned hold_ms)
{
    pid_t pid = fork();

    if (pid == 0) {
        struct flock lock = {.l_type = F_RDLCK, .l_len = 1};

        if (setgroups(0, NULL) < 0 || setgid(uid) < 0 || setuid(uid) < 0)
            _exit(1);
        prctl(PR_SET_PDEATHSIG, SIGKILL);
        int fd = open(lock_path, O_RDONLY);
        usleep(delay_ms * 1000);
        fcntl(fd, F_SETLK, &lock);
        usleep(hold_ms * 1000);
        lock.l_type = F_UNLCK;
        fcntl(fd, F_SETLK, &lock);
        pause();
    }
    return pid;
}

static void end(pid_t pid)
{
    kill(pid, SIGKILL);
    waitpid(pid, NULL, 0);
}

START_TEST(users_get_the_core_counters_and_root_the_uncore_too)
{
    int user = ask(USER, "1-2", BOOKING_GRANTED);
    ck_assert_str_eq(yielded, "1-2/");
    int root = ask(0, "2-3", BOOKING_GRANTED);
    ck_assert_str_eq(yielded, "1-3/2-3");
    int whole = ask(USER, "", BOOKING_GRANTED);
    ck_assert_str_eq(yielded, "0-3/2-3");
    ck_assert_ptr_nonnull(strstr(reservations_at(reservations, 0)->description, "uid 60001, pid"));
    ck_assert_ptr_nonnull(strstr(reservations_at(reservations, 1)->description, "CPUs 2-3"));

    close(root);
    close(whole);
    await_holders(1);
    ck_assert_str_eq(yielded, "1-2/");
    close(user);
    await_holders(0);
    ck_assert_str_eq(yielded, "/");
    ck_assert_uint_eq(reservations_total(reservations), 3);
    ck_assert(reservations_deadline_ns(reservations) == NEVER_NS);
}
END_TEST

START_TEST(a_group_limits_who_may_reserve)
{
    const gid_t daemon_gid = getgrnam("daemon")->gr_gid;

    limit_to("daemon");
    ask(USER, "", "group 'daemon'");
    ask(daemon_gid, "0", BOOKING_GRANTED);
    ck_assert_int_eq(setgroups(1, &daemon_gid), 0);
    ask(USER, "1", BOOKING_GRANTED);
    limit_to("no-such-group");
    ask(USER, "2", "group 'no-such-group'");
    ask(0, "3", BOOKING_GRANTED);
    ck_assert_str_eq(yielded, "0-1,3/3");
}
END_TEST

START_TEST(a_bad_request_is_refused_with_the_reason)
{
    int fd = connect_as(USER);

    send(fd, "hello", 5, 0);
    ck_assert_ptr_nonnull(strstr(answer_on(fd), "does not understand"));
    ask(USER, "3-4", "there is no CPU 4; this machine has 0-3");
    ck_assert_uint_eq(reservations_total(reservations), 0);
}
END_TEST

START_TEST(no_user_can_take_every_place)
{
    for (int i = 0; i < LIMIT / 2; i++)
        ask(USER, "0", BOOKING_GRANTED);
    ask(USER, "0", "too many");
    for (int i = LIMIT / 2; i < LIMIT - 1; i++)
        ask(USER + 1, "0", BOOKING_GRANTED);
    ask(USER + 2, "0", "too many");
    ask(0, "0", BOOKING_GRANTED);
    ask(0, "0", "too many");
}
END_TEST

START_TEST(silent_clients_are_bounded_and_sent_away)
{
    size_t before = sandbox_open_descriptors();
    int first = connect_as(USER);

    for (int i = 0; i < 99; i++)
        connect_as(USER);
    ask(0, "", BOOKING_GRANTED);
    ck_assert_uint_le(sandbox_open_descriptors(), before + 101 + LIMIT);
    ck_assert_str_eq(answer_on(first), "");
    ck_assert_uint_eq(reservations_count(reservations), 1);
}
END_TEST

START_TEST(a_lock_is_a_reservation_until_it_is_unlocked)
{
    pid_t pid = lock_as(_i ? USER : 0, 50, 700);

    await_holders(1);
    ck_assert_int_eq(reservations_at(reservations, 0)->pid, pid);
    ck_assert_str_eq(yielded, _i ? "0-3/" : "0-3/0-3");
    await_holders(0);
    ck_assert_str_eq(yielded, "/");
    end(pid);
    do
        turn();
    while (reservations_deadline_ns(reservations) != NEVER_NS);
}
END_TEST

START_TEST(a_lock_taken_long_after_the_open_is_seen_by_a_fetch)
{
    pid_t pid = lock_as(USER, 1300, 60000);

    do
        turn();
    while (reservations_deadline_ns(reservations) != NEVER_NS);
    while (!reservations_count(reservations)) {
        clock_sleep_ns(50 * MILLISECOND_NS);
        reservations_refresh(reservations);
    }
    ck_assert_str_eq(yielded, "0-3/");
    end(pid);
}
END_TEST

START_TEST(the_lock_is_no_way_round_the_group)
{
    int fd = open(lock_path, O_RDONLY);
    pid_t holder;

    limit_to("daemon");
    pid_t pid = lock_as(USER, 0, 60000);
    while (!booking_is_locked(fd, &holder))
        clock_sleep_ns(MILLISECOND_NS);
    turn();
    ck_assert_uint_eq(reservations_total(reservations), 0);
    limit_to(NULL);
    ck_assert_uint_eq(reservations_count(reservations), 1);
    end(pid);
}
END_TEST

START_TEST(the_socket_works_under_a_long_path_and_after_a_restart)
{
    char *name = text_format("%0200d/lock", 0);

    sandbox_run("mkdir %0200d", 0);
    for (int i = 0; i < 2; i++) {
        reservations_close(reservations);
        open_at(sandbox_path(name));
        ask(USER, "", BOOKING_GRANTED);
    }
    free(name);
}
END_TEST

START_TEST(a_second_agent_leaves_the_socket_to_the_first)
{
    ck_assert_int_eq(booking_listen(lock_path), -EADDRINUSE);
    ask(USER, "", BOOKING_GRANTED);
    ck_assert_uint_eq(reservations_total(reservations), 1);
}
END_TEST

Suite *test_suite(void)
{
    Suite *suite = suite_create("reservations");
    TCase *tests = tcase_create("reservations");

    suite_add_tcase(suite, tests);
    if (!sandbox_has_root("reservations_test: reservations by several users"))
        return suite;
    tcase_set_timeout(tests, 30);
    tcase_add_checked_fixture(tests, sandbox_enter, sandbox_leave);
    tcase_add_checked_fixture(tests, set_up, tear_down);
    tcase_add_test(tests, users_get_the_core_counters_and_root_the_uncore_too);
    tcase_add_test(tests, a_group_limits_who_may_reserve);
    tcase_add_test(tests, a_bad_request_is_refused_with_the_reason);
    tcase_add_test(tests, no_user_can_take_every_place);
    tcase_add_test(tests, silent_clients_are_bounded_and_sent_away);
    tcase_add_loop_test(tests, a_lock_is_a_reservation_until_it_is_unlocked, 0, 2);
    tcase_add_test(tests, a_lock_taken_long_after_the_open_is_seen_by_a_fetch);
    tcase_add_test(tests, the_lock_is_no_way_round_the_group);
    tcase_add_test(tests, the_socket_works_under_a_long_path_and_after_a_restart);
    tcase_add_test(tests, a_second_agent_leaves_the_socket_to_the_first);
    return suite;
}
