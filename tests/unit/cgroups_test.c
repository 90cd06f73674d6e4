/* Directories stand in for cgroups, and the simulated kernel counts for them. */
#include "agent/cgroup_names.h"
#include "agent/cgroups.h"
#include "kernel/clock.h"
#include "tests/sim/rig.h"
#include "tests/unit/sandbox.h"

#include <fcntl.h>
#include <poll.h>
#include <unistd.h>

#define ID "0123456789abcdef0123456789abcdef0123456789abcdef0123456789abcdef"

static const struct {
    const char *path, *unit, *job, *container;
} names[] = {
    {"/", NULL, NULL, NULL},
    {"/system.slice", "system.slice", NULL, NULL},
    {"/system.slice/cron.service", "cron.service", NULL, NULL},
    {"/system.slice/plain", NULL, NULL, NULL},
    {"/system.slice/systemd-udevd.service/udev", "systemd-udevd.service", NULL, NULL},
    {"/user.slice/user@1000.service/app.slice/a.scope", "a.scope", NULL, NULL},
    {"/system.slice/slurmstepd.scope/job_42/step_0/user/task_1", "slurmstepd.scope", "42", NULL},
    {"/job_/job_4x", NULL, NULL, NULL},
    {"/docker/" ID, NULL, NULL, ID},
    {"/system.slice/docker-" ID ".scope", "docker-" ID ".scope", NULL, ID},
    {"/kubepods/cri-containerd-" ID ".scope/init", "cri-containerd-" ID ".scope", NULL, ID},
    {"/libpod-conmon-" ID ".scope", "libpod-conmon-" ID ".scope", NULL, NULL},
    {"/docker/" ID "0", NULL, NULL, NULL},
    {"/lxc.payload.web-1", NULL, NULL, "web-1"},
};

START_TEST(a_path_shows_its_unit_job_and_container)
{
    char *got[] = {cgroup_unit(names[_i].path), cgroup_slurm_job(names[_i].path),
                   cgroup_container(names[_i].path)};

    ck_assert_pstr_eq(got[0], names[_i].unit);
    ck_assert_pstr_eq(got[1], names[_i].job);
    ck_assert_pstr_eq(got[2], names[_i].container);
    for (size_t i = 0; i < COUNT_OF(got); i++)
        free(got[i]);
}
END_TEST

static struct rig *rig;
static struct cgroups *cgroups;
static struct kernel kernel; /* the simulator's, with descriptors of directories translated */
static int checkout;
static int sim_cgroups[1024];
static int newest_cgroup;

static void open_group(struct kernel *self, const struct group_request *request, int *fds)
{
    struct group_request translated = *request;
    int *cgroup = &sim_cgroups[request->cgroup_fd];

    (void)self;
    if (!*cgroup)
        *cgroup = newest_cgroup = sim_cgroup_new(rig->sim);
    translated.cgroup_fd = *cgroup;
    sim_kernel(rig->sim)->open_group(sim_kernel(rig->sim), &translated, fds);
}

static int enable(struct kernel *self, int fd, bool on)
{
    self = sim_kernel(rig->sim);
    return self->enable(self, fd, on);
}

static int read_group(struct kernel *self, int fd, uint64_t *words, size_t capacity)
{
    self = sim_kernel(rig->sim);
    return self->read(self, fd, words, capacity);
}

static void close_event(struct kernel *self, int fd, uint32_t type)
{
    self = sim_kernel(rig->sim);
    self->close(self, fd, type);
}

static uint64_t now_ns(struct kernel *self)
{
    (void)self;
    return sim_now_ns(rig->sim);
}

static unsigned resumes(struct kernel *self)
{
    self = sim_kernel(rig->sim);
    return self->resumes(self);
}

static void follow_plan(void *context)
{
    (void)context;
    cgroups_apply(cgroups, rig->agent->plan);
}

/* Changes whenever a cgroup comes or goes, since a new one has the highest id. */
static uint64_t membership(void)
{
    size_t count = cgroups_count(cgroups);

    return count ? (uint64_t)cgroups_at(cgroups, count - 1)->id << 32 | count : 0;
}

/* Works until nothing is due for a simulated second. */
static void settle(void)
{
    for (int quiet = 0; quiet < 10; quiet++) {
        uint64_t before = membership();

        cgroups_drain(cgroups);
        if (cgroups_deadline_ns(cgroups) != NEVER_NS)
            clock_sleep_ns(5 * MILLISECOND_NS);
        cgroups_work(cgroups);
        rig_run(rig, MS(100));
        uint64_t due_ns = cgroups_deadline_ns(cgroups);
        bool scan_due = due_ns > clock_now_ns() - SECOND_NS && due_ns < clock_now_ns() + SECOND_NS;
        if (before != membership() || due_ns == 0 || scan_due)
            quiet = 0;
    }
}

static void start(const char *config, size_t file_limit)
{
    kernel = (struct kernel){open_group, enable, read_group, close_event, now_ns, resumes};
    ck_assert_int_eq(fchdir(checkout), 0);
    rig = rig_new("power9", 2, NULL);
    rig->file_limit = file_limit;
    rig_start(rig, config);
    rig->agent->on_plan = follow_plan;
    cgroups = cgroups_new(&kernel, sandbox_path("."));
    follow_plan(NULL);
    settle();
}

static void change(const char *command)
{
    sandbox_run("cd %s && %s", sandbox_path("."), command);
    settle();
}

static void set_up(void)
{
    checkout = open(".", O_RDONLY | O_CLOEXEC);
    sandbox_enter();
}

static void tear_down(void)
{
    cgroups_free(cgroups);
    rig_free(rig);
    sandbox_leave();
}

static const struct cgroup *find(const char *path)
{
    for (size_t i = 0; i < cgroups_count(cgroups); i++)
        if (strcmp(cgroups_at(cgroups, i)->path, path) == 0)
            return cgroups_at(cgroups, i);
    return NULL;
}

static void assert_counted(const char *expected)
{
    struct strings paths = {0};

    for (size_t i = 0; i < cgroups_count(cgroups); i++) {
        strings_add(&paths, cgroups_at(cgroups, i)->path);
        ck_assert(i == 0 || cgroups_at(cgroups, i)->id > cgroups_at(cgroups, i - 1)->id);
    }
    strings_sort(&paths);
    char *got = strings_join(&paths, " ");
    ck_assert_str_eq(got, expected);
    free(got);
    strings_clear(&paths);
}

static bool has_value(const char *path, const char *name)
{
    const struct cgroup *cgroup = find(path);
    double sum;

    counters_begin(cgroup->counters);
    array_each (series, &cgroup->layout->series)
        if ((*series)->kind == SERIES_EVENT && strcmp((*series)->name, name) == 0)
            return counters_sum(cgroup->counters, *series, &sum);
    ck_abort_msg("no event %s", name);
}

START_TEST(matches_come_and_go_at_any_depth)
{
    sandbox_run("mkdir -p a/x/job1 a/x/other b/job2; touch a/x/job.file");
    start("[cgroups]\npath a/*/job*\npath c\ncs\n", 0);
    assert_counted("/a/x/job1");
    change("mkdir -p a/y/job3/job4 c/d");
    assert_counted("/a/x/job1 /a/y/job3 /c");
    change("rm -r a");
    assert_counted("/c");
    change("mkdir -p a/z/job5");
    assert_counted("/a/z/job5 /c");
    ck_assert(has_value("/a/z/job5", "cs"));
    ck_assert_ptr_null(cgroups_problem(cgroups));
    ck_assert(cgroups_deadline_ns(cgroups) == NEVER_NS);

    sandbox_run("mkdir %s", sandbox_path("b/unwatched"));
    ck_assert_int_eq(poll(&(struct pollfd){.fd = cgroups_fd(cgroups), .events = POLLIN}, 1, 0), 0);
}
END_TEST

START_TEST(a_reused_path_is_another_cgroup)
{
    sandbox_run("mkdir a");
    start("[cgroups]\npath *\ncs\n", 0);
    int id = find("/a")->id;
    change("rmdir a; mkdir a");
    assert_counted("/a");
    ck_assert_int_gt(find("/a")->id, id);
}
END_TEST

START_TEST(a_cgroup_over_the_limit_is_reported_and_gets_the_next_free_place)
{
    sandbox_run("mkdir a1 a2 b1");
    start("[cgroups]\npath a*\nlimit 2\ncs\n[cgroups]\npath *\ncs\n", 0);
    change("mkdir a3");
    assert_counted("/a1 /a2 /b1");
    ck_assert_uint_eq(cgroups_refused(cgroups), 1);
    ck_assert_ptr_nonnull(strstr(cgroups_problem(cgroups), "limit of 2"));
    change("rmdir a1");
    assert_counted("/a2 /a3 /b1");
    ck_assert_uint_eq(cgroups_refused(cgroups), 0);
    ck_assert_ptr_null(cgroups_problem(cgroups));
}
END_TEST

START_TEST(a_reload_keeps_the_cgroups_that_still_match)
{
    sandbox_run("mkdir -p a b c/d");
    start("[cgroups]\npath [ab]\ncs\n", 0);
    int id = find("/b")->id;
    size_t opens = sim_totals(rig->sim).opens;
    rig_reload(rig, "[cgroups]\npath c/*\ncs\n[cgroups]\npath b\ncs\n");
    ck_assert(has_value("/b", "cs"));
    settle();
    assert_counted("/b /c/d");
    ck_assert_int_eq(find("/b")->id, id);
    ck_assert_uint_eq(sim_totals(rig->sim).opens, opens + 2);
    rig_reload(rig, "");
    assert_counted("");
    /* The closing is left to later slices, which may come after yet another plan. */
    ck_assert(cgroups_deadline_ns(cgroups) == 0);
    rig_reload(rig, "");
    settle();
    ck_assert_uint_eq(sim_totals(rig->sim).descriptors, 0);
}
END_TEST

START_TEST(descriptors_go_back_at_once_when_the_system_needs_them)
{
    sandbox_run("mkdir $(seq 30)");
    start("[cgroups]\npath *\ncs\n", 64);
    size_t spare = rig->agent->plan->spare_descriptors;
    ck_assert_uint_eq(cgroups_count(cgroups), spare / 3);
    ck_assert_uint_eq(cgroups_refused(cgroups), 30 - spare / 3);
    ck_assert_ptr_nonnull(strstr(cgroups_problem(cgroups), "open-file limit"));
    rig_reload(rig, "cpu-clock\npage-faults\nminor-faults\n[cgroups]\npath *\ncs\n");
    ck_assert_uint_eq(cgroups_count(cgroups), (spare - 6) / 3);
    ck_assert_uint_le(sim_totals(rig->sim).descriptors, (spare - 6) / 3 * 2);
}
END_TEST

START_TEST(deep_nesting_does_not_crowd_out_the_system_wide_counters)
{
    sandbox_run("mkdir -p a/b/c/d/e/f");
    start("r100f8\n[cgroups]\npath a\npath a/b\npath a/b/c\npath a/b/c/d\npath a/b/c/d/e\n"
          "path a/b/c/d/e/f\nrc4 name=hardware\ncs\n",
          0);
    ck_assert(has_value("/a", "hardware"));
    ck_assert(!has_value("/a/b/c/d/e/f", "hardware"));
    ck_assert(has_value("/a/b/c/d/e/f", "cs"));
}
END_TEST

START_TEST(a_reservation_covers_cgroups_that_appear_during_it)
{
    struct cpuset all = {(int[]){0, 1}, 2};
    struct cpuset none = {0};

    sandbox_run("mkdir a");
    start("[cgroups]\npath *\ncycles\ncs\n", 0);
    sim_cgroup_run(rig->sim, newest_cgroup, 0);
    ck_assert_uint_eq(sim_census(rig->sim, 0).enabled_hardware_groups, 1);
    cgroups_yield(cgroups, &all, &none);
    ck_assert_uint_eq(sim_census(rig->sim, 0).enabled_hardware_groups, 0);
    change("mkdir b");
    sim_cgroup_run(rig->sim, newest_cgroup, 0);
    ck_assert_uint_eq(sim_census(rig->sim, 0).enabled_hardware_groups, 0);
    ck_assert(!has_value("/b", "cycles") && has_value("/b", "cs"));
    cgroups_yield(cgroups, &none, &none);
    settle();
    ck_assert(has_value("/a", "cycles") && has_value("/b", "cycles"));
}
END_TEST

START_TEST(a_cpu_that_goes_offline_does_not_keep_the_agent_busy)
{
    sandbox_run("mkdir a");
    start("[cgroups]\npath *\ncs\n", 0);
    for (int online = 0; online < 2; online++) {
        rig_set_online(rig, 1, online, true);
        if (!online)
            cgroups_cpu_stopped(cgroups, 1);
        settle();
        ck_assert(has_value("/a", "cs"));
    }
}
END_TEST

Suite *test_suite(void)
{
    Suite *suite = suite_create("cgroups");
    TCase *paths = tcase_create("paths");
    TCase *tree = tcase_create("tree");

    tcase_add_loop_test(paths, a_path_shows_its_unit_job_and_container, 0, COUNT_OF(names));
    tcase_add_checked_fixture(tree, set_up, tear_down);
    tcase_add_test(tree, matches_come_and_go_at_any_depth);
    tcase_add_test(tree, a_reused_path_is_another_cgroup);
    tcase_add_test(tree, a_cgroup_over_the_limit_is_reported_and_gets_the_next_free_place);
    tcase_add_test(tree, a_reload_keeps_the_cgroups_that_still_match);
    tcase_add_test(tree, descriptors_go_back_at_once_when_the_system_needs_them);
    tcase_add_test(tree, deep_nesting_does_not_crowd_out_the_system_wide_counters);
    tcase_add_test(tree, a_reservation_covers_cgroups_that_appear_during_it);
    tcase_add_test(tree, a_cpu_that_goes_offline_does_not_keep_the_agent_busy);
    suite_add_tcase(suite, paths);
    suite_add_tcase(suite, tree);
    return suite;
}
