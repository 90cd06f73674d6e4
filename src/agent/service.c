#include "agent/service.h"

#include "agent/booking.h"
#include "agent/hotplug.h"
#include "agent/watch.h"
#include "kernel/clock.h"
#include "kernel/direct.h"
#include "kernel/opener.h"
#include "kernel/privilege.h"
#include "kernel/trust.h"

#include <errno.h>
#include <malloc.h>
#include <signal.h>
#include <string.h>
#include <sys/epoll.h>
#include <sys/param.h>
#include <sys/signalfd.h>
#include <unistd.h>

/* How long counters are opened before the first request is taken. */
#define START_NS (300 * MILLISECOND_NS)
/* A burst of hotplug is one rescan. A new PMU's files also appear a moment after its uevent. */
#define HOTPLUG_NS (50 * MILLISECOND_NS)

enum {
    /* With the fixed descriptors, this fits in what the plan keeps back from the counters. */
    CLIENT_LIMIT = 480,
    RUNNING = -1, /* in place of an exit status */
};

/* In the order of handling, so that a request sees every change that came before it. */
enum source {
    SOURCE_SIGNALS,
    SOURCE_OPENER,
    SOURCE_HOTPLUG,
    SOURCE_WATCH,
    SOURCE_RESERVATIONS,
    SOURCE_CGROUPS,
    SOURCE_REQUESTS,
    SOURCE_COUNT,
};

struct service {
    struct plan_options plan_options;
    char *config_path;
    char *lock_path;
    struct opener *opener;
    struct kernel *kernel;
    struct sysfs *sysfs;
    struct report *report;
    struct agent *agent;
    struct watch *watch;
    struct reservations *reservations;
    struct cgroups *cgroups;
    int epoll;
    int signals;
    int uevents;
    uint64_t rescan_ns;
    bool trim_due;
    struct strings problems; /* those of the start, then the watch's if it has one */
    char *watch_problem;     /* as last logged */
    char *cgroups_problem;
    int status;
};

/* Until the loop runs, SIGTERM must keep its usual effect: the caller may wait in accept(). */
static int take_signals(int fd, bool all)
{
    sigset_t signals;

    sigemptyset(&signals);
    sigaddset(&signals, SIGHUP);
    if (all) {
        sigaddset(&signals, SIGTERM);
        sigaddset(&signals, SIGINT);
    }
    pthread_sigmask(SIG_BLOCK, &signals, NULL);
    return signalfd(fd, &signals, SFD_NONBLOCK | SFD_CLOEXEC);
}

static void yield(void *context, const struct cpuset *core, const struct cpuset *uncore)
{
    struct service *service = context;

    counters_yield(service->agent->counters, core, uncore);
    cgroups_yield(service->cgroups, core, uncore);
}

static void open_reservations(struct service *service, struct diags *diags)
{
    struct reservations_options options = {
        .lock_path = service->lock_path,
        .client_limit = MAX(2, MIN(CLIENT_LIMIT, service->plan_options.file_limit / 8)),
        .yield = yield,
        .context = service,
    };

    service->reservations = reservations_open(&options, diags);
}

static bool root_may_make_lock(const char *lock_path)
{
    char *socket_path = booking_socket_path(lock_path);
    bool trusted = trust_path(lock_path) && trust_path(socket_path);

    free(socket_path);
    return trusted;
}

static bool split_privilege(struct service *service, const char *user, struct diags *diags)
{
    int error = opener_start(&service->opener, service->config_path);

    if (error) {
        diag_error(diags, (struct place){0},
                   "cannot start the process that opens counters: %s; check pmcd's limits on "
                   "processes and files, and that the kernel has seccomp",
                   strerror(-error));
        return false;
    }
    if (root_may_make_lock(service->lock_path))
        open_reservations(service, diags);
    error = privilege_drop(user);
    if (error) {
        diag_error(diags, (struct place){0},
                   "cannot become the user '%s': %s; name another with -U", user,
                   error == -ENOENT ? "there is no such user" : strerror(-error));
        return false;
    }
    if (!service->reservations)
        open_reservations(service, diags);
    return true;
}

static bool open_loop(struct service *service, struct diags *diags)
{
    service->signals = take_signals(-1, false);
    if (service->signals >= 0)
        service->epoll = epoll_create1(EPOLL_CLOEXEC);
    if (service->epoll < 0)
        diag_error(diags, (struct place){0},
                   "cannot start: %s (the open-file limit is %zu); raise pmcd's hard limit",
                   strerror(errno), service->plan_options.file_limit);
    return service->epoll >= 0;
}

struct service *service_open(const struct service_options *options, struct diags *diags)
{
    struct service *service = alloc_zero(1, sizeof(*service));

    *service = (struct service){
        .plan_options = options->plan,
        .config_path = text_copy(options->config_path),
        .lock_path = text_copy(options->lock_path),
        .epoll = -1,
        .signals = -1,
        .uevents = -1,
        .rescan_ns = NEVER_NS,
        .status = RUNNING,
    };
    service->plan_options.file_limit = privilege_raise_file_limit();
    signal(SIGPIPE, SIG_IGN);
    signal(SIGXFSZ, SIG_IGN);
    if (!open_loop(service, diags) || !split_privilege(service, options->user, diags)) {
        service_close(service);
        return NULL;
    }
    array_each (diag, diags)
        strings_add(&service->problems, diag->text);
    service->kernel = direct_kernel_new_with(service->opener);
    service->sysfs = sysfs_new(direct_kernel_files(service->kernel));
    return service;
}

static int poll_source(struct service *service, enum source source, int fd)
{
    struct epoll_event event = {.events = EPOLLIN, .data.u32 = source};

    return epoll_ctl(service->epoll, EPOLL_CTL_ADD, fd, &event) < 0 ? -errno : 0;
}

/* Logs a standing problem when it first appears. */
static void log_problem(struct service *service, char **logged, const char *problem)
{
    if (problem ? *logged && strcmp(*logged, problem) == 0 : !*logged)
        return;
    free(*logged);
    *logged = text_copy(problem);
    if (problem)
        report_line(service->report, "%s", problem);
}

static void follow_plan(void *context)
{
    struct service *service = context;
    const struct plan *plan = service->agent->plan;

    cgroups_apply(service->cgroups, plan);
    reservations_configure(service->reservations, &plan->machine->present, plan->reservation_group);
    service->trim_due = true;
}

static void follow_config(struct service *service)
{
    const struct config *config = service->agent->config;

    watch_follow(service->watch, &config->files, &config->patterns);
    if (service->watch_problem)
        free(service->problems.at[--service->problems.count]);
    log_problem(service, &service->watch_problem, watch_problem(service->watch));
    if (service->watch_problem)
        strings_add(&service->problems, service->watch_problem);
}

static bool config_settled(void *context)
{
    const struct service *service = context;

    return watch_undisturbed(service->watch);
}

static void reload(struct service *service)
{
    if (watch_begin(service->watch) && agent_reload(service->agent) != -EAGAIN)
        follow_config(service);
}

static void rescan(struct service *service)
{
    service->rescan_ns = NEVER_NS;
    agent_rescan(service->agent);
}

static void take_hotplug(struct service *service)
{
    struct hotplug_news news = {0};

    hotplug_drain(service->uevents, &news);
    cpuset_each (cpu, &news.stopped)
        counters_cpu_stopped(service->agent->counters, cpu);
    /* A cgroup's counter that has stopped looks idle, so it cannot find out by itself. */
    if (news.overrun)
        cpuset_add_all(&news.stopped, &service->agent->machine->online);
    cpuset_each (cpu, &news.stopped)
        cgroups_cpu_stopped(service->cgroups, cpu);
    if (news.changed)
        service->rescan_ns = clock_earlier(service->rescan_ns, clock_now_ns() + HOTPLUG_NS);
    cpuset_clear(&news.stopped);
}

static void take_signal(struct service *service)
{
    struct signalfd_siginfo info;

    if (read(service->signals, &info, sizeof(info)) != sizeof(info))
        return;
    if (info.ssi_signo == SIGHUP) {
        watch_request(service->watch);
    } else {
        report_line(service->report, "Stopping: %s", strsignal((int)info.ssi_signo));
        service->status = EXIT_SUCCESS;
    }
}

static void take_changes(struct service *service, const bool *ready)
{
    if (ready[SOURCE_SIGNALS])
        take_signal(service);
    if (ready[SOURCE_OPENER] && service->status == RUNNING) {
        /* Not through the running log, which may have said all that it is allowed to. */
        report_print(stderr, "The process that opens counters (perf-opener) has died; "
                             "exiting, so that pmcd starts the agent again");
        service->status = EXIT_FAILURE;
    }
    if (ready[SOURCE_HOTPLUG])
        take_hotplug(service);
    if (ready[SOURCE_WATCH])
        watch_drain(service->watch);
    if (ready[SOURCE_RESERVATIONS])
        reservations_work(service->reservations);
    if (ready[SOURCE_CGROUPS])
        cgroups_drain(service->cgroups);
}

static uint64_t counting_deadline_ns(struct service *service)
{
    return clock_earlier(agent_deadline_ns(service->agent), cgroups_deadline_ns(service->cgroups));
}

static uint64_t deadline_ns(struct service *service)
{
    uint64_t changes_ns = clock_earlier(watch_deadline_ns(service->watch),
                                        reservations_deadline_ns(service->reservations));

    return clock_earlier(clock_earlier(changes_ns, service->rescan_ns),
                         counting_deadline_ns(service));
}

/* One slice of whatever is due. The system-wide counters come before those of cgroups. */
static void work(struct service *service)
{
    uint64_t now_ns = clock_now_ns();

    if (watch_deadline_ns(service->watch) <= now_ns)
        reload(service);
    else if (service->rescan_ns <= now_ns)
        rescan(service);
    if (agent_deadline_ns(service->agent) <= now_ns)
        agent_work(service->agent);
    if (agent_deadline_ns(service->agent) > now_ns &&
        cgroups_deadline_ns(service->cgroups) <= now_ns) {
        if (cgroups_work(service->cgroups) &&
            machine_online_changed(service->agent->machine, service->sysfs))
            rescan(service);
        log_problem(service, &service->cgroups_problem, cgroups_problem(service->cgroups));
    }
    if (reservations_deadline_ns(service->reservations) <= now_ns)
        reservations_work(service->reservations);

    report_update(service->report, service->agent);
    if (service->trim_due && counters_settled(service->agent->counters)) {
        service->trim_due = false;
        malloc_trim(0);
    }
}

void service_start(struct service *service)
{
    uint64_t until_ns = clock_now_ns() + START_NS;
    struct agent_options options = {
        .config_path = service->config_path,
        .opener = direct_kernel_files(service->kernel),
        .sysfs = service->sysfs,
        .kernel = service->kernel,
        .plan = service->plan_options,
    };

    /* Listen first and read second, so that no change falls in between. */
    service->report = report_new(stderr);
    service->uevents = hotplug_open();
    if (service->uevents < 0) {
        char *problem =
            text_format("cannot listen for hotplug: %s; send the agent SIGHUP after adding a CPU",
                        strerror(-service->uevents));

        report_line(service->report, "%s", problem);
        array_add(&service->problems, problem);
    }
    service->watch = watch_new(service->config_path);
    service->cgroups = cgroups_new(service->kernel, NULL);
    reservations_start(service->reservations, service->report);

    service->agent = agent_new(&options);
    service->agent->on_plan = follow_plan;
    service->agent->config_settled = config_settled;
    service->agent->on_plan_context = service;
    follow_plan(service);
    follow_config(service);
    do
        work(service);
    while (counting_deadline_ns(service) <= clock_now_ns() && clock_now_ns() < until_ns);
}

static void take_request(struct service *service, int (*serve)(void *context), void *context)
{
    if (watch_look(service->watch, direct_kernel_files(service->kernel)))
        reload(service);
    if (service->rescan_ns != NEVER_NS)
        rescan(service);
    reservations_refresh(service->reservations);
    agent_begin(service->agent);
    if (serve(context) < 0)
        service->status = EXIT_SUCCESS;
}

int service_run(struct service *service, int fd, int (*serve)(void *context), void *context)
{
    /* epoll refuses a file that is always readable, such as /dev/null. */
    bool always_ready = poll_source(service, SOURCE_REQUESTS, fd) < 0;

    take_signals(service->signals, true);
    poll_source(service, SOURCE_OPENER, opener_fd(service->opener));
    poll_source(service, SOURCE_SIGNALS, service->signals);
    poll_source(service, SOURCE_HOTPLUG, service->uevents);
    poll_source(service, SOURCE_WATCH, watch_fd(service->watch));
    poll_source(service, SOURCE_RESERVATIONS, reservations_fd(service->reservations));
    poll_source(service, SOURCE_CGROUPS, cgroups_fd(service->cgroups));

    while (service->status == RUNNING) {
        struct epoll_event events[SOURCE_COUNT];
        bool ready[SOURCE_COUNT] = {[SOURCE_REQUESTS] = always_ready};
        int timeout_ms = always_ready ? 0 : clock_timeout_ms(deadline_ns(service));
        int count = epoll_wait(service->epoll, events, SOURCE_COUNT, timeout_ms);

        for (int i = 0; i < count; i++)
            ready[events[i].data.u32] = true;
        take_changes(service, ready);
        if (service->status == RUNNING && ready[SOURCE_REQUESTS])
            take_request(service, serve, context);
        if (service->status == RUNNING)
            work(service);
    }
    return service->status;
}

void service_close(struct service *service)
{
    if (!service)
        return;
    /* The socket goes first, for the next agent: closing tracepoints can take seconds. */
    reservations_close(service->reservations);
    cgroups_free(service->cgroups);
    agent_free(service->agent);
    watch_free(service->watch);
    report_free(service->report);
    sysfs_free(service->sysfs);
    opener_stop(service->opener);
    direct_kernel_free(service->kernel);

    const int fds[] = {service->epoll, service->signals, service->uevents};
    for (size_t i = 0; i < COUNT_OF(fds); i++)
        if (fds[i] >= 0)
            close(fds[i]);
    strings_clear(&service->problems);
    free(service->watch_problem);
    free(service->cgroups_problem);
    free(service->config_path);
    free(service->lock_path);
    free(service);
}

struct agent *service_agent(const struct service *service)
{
    return service->agent;
}

struct report *service_report(const struct service *service)
{
    return service->report;
}

const struct strings *service_problems(const struct service *service)
{
    return &service->problems;
}

const struct cgroups *service_cgroups(const struct service *service)
{
    return service->cgroups;
}

const struct reservations *service_reservations(const struct service *service)
{
    return service->reservations;
}
