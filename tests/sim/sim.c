/* The simulated system calls, and the script's competitors, hotplug, cgroups and faults. */
#include "tests/sim/model.h"

#include <err.h>
#include <errno.h>
#include <fnmatch.h>
#include <string.h>

enum {
    FIRST_FD = 10,
    FIRST_CGROUP_FD = 1000000000,
    HV_24X7_REQUESTS = 127,
    HV_24X7_REQUESTS_POWER8 = 255,
};

static struct sim *enter(struct kernel *kernel)
{
    struct sim *sim = (struct sim *)kernel;

    sim->now_ns += SIM_CALL_NS;
    return sim;
}

static const struct sim_fault *fault(struct sim *sim, enum sim_fault_kind kind,
                                     const struct event *event, int cpu)
{
    array_each (fault, &sim->faults) {
        if (fault->kind != kind || fault->times == UINT32_MAX ||
            (fault->one_cpu && fault->cpu != cpu) || (fault->code && fault->code != event->code) ||
            (fault->pmu && (!event->pmu || fnmatch(fault->pmu, event->pmu->name, 0) != 0)))
            continue;
        if (fault->after) {
            fault->after--;
            continue;
        }
        if (fault->times && --fault->times == 0)
            fault->times = UINT32_MAX;
        return fault;
    }
    return NULL;
}

static bool hcall_fails(struct sim *sim, const struct event *event, int cpu)
{
    return (event->pmu->driver == DRIVER_HV_24X7 || event->pmu->driver == DRIVER_HV_GPCI) &&
           fault(sim, SIM_HCALL_FAILS, event, cpu);
}

static struct event *find_event(struct sim *sim, int fd)
{
    if (fd >= FIRST_FD && (size_t)(fd - FIRST_FD) < sim->files.count &&
        sim->files.at[fd - FIRST_FD])
        return sim->files.at[fd - FIRST_FD];
    sim->totals.misuses++;
    return NULL;
}

static void unlist(struct group *group)
{
    *group->cpu_from = group->cpu_next;
    if (group->cpu_next)
        group->cpu_next->cpu_from = group->cpu_from;
}

void sim_group_move(struct sim *sim, struct group *group, int cpu)
{
    if (group->cpu_from)
        unlist(group);
    group->cpu = cpu;
    group->cpu_from = &sim->cpus.at[cpu].groups;
    group->cpu_next = *group->cpu_from;
    if (group->cpu_next)
        group->cpu_next->cpu_from = &group->cpu_next;
    *group->cpu_from = group;
}

static struct group *group_new(struct sim *sim, int cpu, int cgroup_fd)
{
    struct group *group = alloc_zero(1, sizeof(*group));

    group->cgroup_fd = cgroup_fd;
    group->order = ++sim->orders;
    sim_group_move(sim, group, cpu);
    return group;
}

static void group_free(struct sim *sim, struct group *group)
{
    group->on = false;
    schedule_update(sim, group);
    unlist(group);
    free(group->events.at);
    free(group);
}

void sim_group_dissolve(struct sim *sim, struct group *group)
{
    size_t count = group->events.count;

    group->events.count = 1;
    schedule_shrunk(group);
    for (size_t i = 1; i < count; i++) {
        struct event *event = group->events.at[i];
        struct group *single = group_new(sim, group->cpu, group->cgroup_fd);
        array_add(&single->events, event);
        event->group = single;
        single->pmu = event->pmu;
        single->context = driver_is_software(event->pmu) ? NULL : group->context;
        single->rival = group->rival;
        single->dead = group->dead;
        single->on = !group->dead;
        single->failed = driver_is_metric(event);
        single->enabled_ns = group->enabled_ns;
        single->running_ns = group->running_ns;
        single->work_s = group->work_s;
        schedule_settle(sim, single);
        schedule_update(sim, single);
    }
}

static int check_open(struct sim *sim, const struct group_request *request, bool rival,
                      const struct group *group, struct event *event)
{
    int cpu = request->cpu;
    size_t cgroup = (size_t)(request->cgroup_fd - FIRST_CGROUP_FD);

    if (!rival && sim->descriptor_limit && sim->totals.descriptors >= sim->descriptor_limit)
        return -EMFILE;
    if (cpu < 0 || cpu >= sim_cpus(sim))
        return -EINVAL;
    if (request->cgroup_fd >= 0 && cgroup >= sim->cgroups.count)
        return -EBADF;
    if (request->cgroup_fd >= 0 && !sim->cgroups.at[cgroup])
        return -ENOENT;
    int error = driver_init(sim, event, cpu, request->cgroup_fd >= 0);
    const struct sim_fault *scripted = rival ? NULL : fault(sim, SIM_OPEN_FAILS, event, cpu);
    if (scripted || error)
        return scripted ? -scripted->error : error;
    if (hcall_fails(sim, event, cpu))
        return event->pmu->driver == DRIVER_HV_24X7 ? -EIO : -EINVAL;
    /* An uncore driver moves the event to the CPU that serves its counters. */
    if (event->pmu->shared ? event->pmu->readers[host_place(sim, event->pmu, cpu)] < 0
                           : !sim->cpus.at[cpu].online && event->pmu->driver != DRIVER_POWERCAP)
        return sim->hybrid && event->pmu->driver == DRIVER_CORE ? -ENOENT : -ENODEV;
    return driver_validate(group ?: &(struct group){0}, event);
}

static int add_event(struct sim *sim, struct group *group, const struct event *model, int cpu)
{
    struct event *event = alloc_copy(model, 1, sizeof(*model));
    struct sim_pmu *pmu = event->pmu;

    if (sim->free_files.count) {
        event->fd = sim->free_files.at[--sim->free_files.count];
    } else {
        event->fd = FIRST_FD + (int)sim->files.count;
        array_add(&sim->files, NULL);
    }
    sim->files.at[event->fd - FIRST_FD] = event;
    event->group = group;
    event->rate = workload_rate(sim, event, cpu);
    array_add(&group->events, event);
    if (!group->pmu || (driver_is_software(group->pmu) && !driver_is_software(pmu))) {
        int place = host_place(sim, pmu, cpu);
        group->pmu = pmu;
        group->context = pmu->general ? &pmu->places[place] : NULL;
        if (group->context)
            group->context->active = true;
        if (pmu->shared)
            sim_group_move(sim, group, pmu->readers[place]);
    }
    if (!group->rival && ++sim->totals.descriptors > sim->totals.most_descriptors)
        sim->totals.most_descriptors = sim->totals.descriptors;
    return event->fd;
}

static struct group *open_events(struct sim *sim, const struct group_request *request, bool rival,
                                 int *fds)
{
    struct group *group = NULL;

    for (size_t i = 0; i < request->count; i++) {
        struct event event = {.attr = request->events[i]};
        if ((group ? group->events.count : 0) >= request->limit) {
            fds[i] = -EAGAIN;
            continue;
        }
        sim->totals.opens += !rival;
        fds[i] = check_open(sim, request, rival, group, &event);
        if (fds[i] < 0)
            continue;
        group = group ?: group_new(sim, request->cpu, request->cgroup_fd);
        group->rival = rival;
        fds[i] = add_event(sim, group, &event, request->cpu);
    }
    return group;
}

static void switch_group(struct sim *sim, struct group *group, bool on)
{
    schedule_settle(sim, group);
    if (on && !group->on)
        group->read_ns = sim->now_ns;
    group->on = on;
    if (on && !driver_is_metric(group->events.at[0]))
        group->failed = false;
    schedule_update(sim, group);
}

static void close_event(struct sim *sim, struct event *event)
{
    struct group *group = event->group;
    size_t at = 0;

    sim->totals.descriptors -= !group->rival;
    schedule_settle(sim, group);
    while (group->events.at[at] != event)
        at++;
    if (at == 0) {
        group->on = false;
        schedule_update(sim, group);
        sim_group_dissolve(sim, group);
        group_free(sim, group);
    } else {
        memmove(group->events.at + at, group->events.at + at + 1,
                (--group->events.count - at) * sizeof(struct event *));
        schedule_shrunk(group);
    }
    sim->files.at[event->fd - FIRST_FD] = NULL;
    array_add(&sim->free_files, event->fd);
    free(event);
}

static void call_open_group(struct kernel *kernel, const struct group_request *request, int *fds)
{
    struct sim *sim = enter(kernel);

    sim->totals.misuses += request->count > KERNEL_GROUP_MAX;
    open_events(sim, request, false, fds);
}

static int call_enable(struct kernel *kernel, int fd, bool on)
{
    struct sim *sim = enter(kernel);
    struct event *event = find_event(sim, fd);

    if (!event)
        return -EBADF;
    sim->totals.enables += !event->group->rival;
    sim->totals.misuses += event != event->group->events.at[0];
    const struct sim_fault *scripted =
        on ? fault(sim, SIM_ENABLE_FAILS, event, event->group->cpu) : NULL;
    if (scripted)
        return -scripted->error;
    if (on && !event->group->on)
        event->started_blind = hcall_fails(sim, event, event->group->cpu);
    switch_group(sim, event->group, on);
    return 0;
}

static void note_read(struct sim *sim, struct group *group)
{
    uint64_t *longest_ns = &sim->totals.longest_topdown_silence_ns;

    sim->totals.visits += !sim->totals.reads || group->cpu != sim->read_cpu;
    sim->read_cpu = group->cpu;
    sim->totals.reads++;
    sim->cpus.at[group->cpu].reads++;
    array_each (event, &group->events)
        if (group->queued && driver_is_metric(*event) && sim->now_ns - group->read_ns > *longest_ns)
            *longest_ns = sim->now_ns - group->read_ns;
    group->read_ns = sim->now_ns;
}

static int read_group(struct sim *sim, struct group *group, uint64_t *words)
{
    const struct event *leader = group->events.at[0];
    enum driver driver = group->pmu->driver;
    size_t count = group->events.count;
    bool blind = hcall_fails(sim, leader, group->cpu);

    if (driver == DRIVER_HV_24X7 &&
        count > (sim->core == CORE_POWER8 ? HV_24X7_REQUESTS_POWER8 : HV_24X7_REQUESTS))
        return -EINVAL;
    if (driver == DRIVER_HV_24X7 && blind && count > 1)
        return -EIO;
    words[READ_MEMBERS] = count;
    words[READ_ENABLED_NS] = group->enabled_ns;
    words[READ_RUNNING_NS] = group->running_ns;
    for (size_t i = 0; i < count; i++)
        words[READ_COUNTS + i] = workload_count(sim, group->events.at[i], blind);
    return READ_COUNTS + (int)count;
}

static int call_read(struct kernel *kernel, int fd, uint64_t *words, size_t capacity)
{
    struct sim *sim = enter(kernel);
    struct event *event = find_event(sim, fd);

    if (!event)
        return -EBADF;
    struct group *group = event->group;
    const struct event *leader = group->events.at[0];
    schedule_settle(sim, group);
    if (!group->rival)
        note_read(sim, group);
    if (!group->rival && fault(sim, SIM_READ_ZERO, leader, group->cpu)) {
        group->failed = true;
        schedule_update(sim, group);
    }
    if (group->failed)
        return 0;
    if (capacity < READ_COUNTS + group->events.count) {
        sim->totals.misuses++;
        return -ENOSPC;
    }
    if (group->rival)
        return read_group(sim, group, words);
    const struct sim_fault *scripted = fault(sim, SIM_READ_FAILS, leader, group->cpu);
    int result = scripted ? -scripted->error : read_group(sim, group, words);
    if (result > 0 && fault(sim, SIM_READ_SHORT, leader, group->cpu))
        words[--result] = UINT64_C(0xbad0bad0bad0bad);
    return result;
}

static void call_close(struct kernel *kernel, int fd, uint32_t type)
{
    struct sim *sim = enter(kernel);
    struct event *event = find_event(sim, fd);

    if (!event)
        return;
    sim->totals.closes++;
    sim->totals.misuses += event->group->rival || (event->pmu->driver == DRIVER_TRACEPOINT) !=
                                                      (type == PERF_TYPE_TRACEPOINT);
    close_event(sim, event);
}

static uint64_t call_now_ns(struct kernel *kernel)
{
    return enter(kernel)->now_ns;
}

static unsigned call_resumes(struct kernel *kernel)
{
    return ((struct sim *)kernel)->resumes;
}

struct sim *sim_new(const struct sim_options *options)
{
    struct sim *sim = alloc_zero(1, sizeof(*sim));

    sim->kernel = (struct kernel){
        .open_group = call_open_group,
        .enable = call_enable,
        .read = call_read,
        .close = call_close,
        .now_ns = call_now_ns,
        .resumes = call_resumes,
    };
    sim->load.level = 1;
    sim->now_ns = 100 * SECOND_NS;
    host_load(sim, options);
    for (int cpu = 0; cpu < sim_cpus(sim); cpu++) {
        sim->cpus.at[cpu].cgroup_fd = -1;
        sim_start_watchdog(sim, cpu);
    }
    return sim;
}

void sim_free(struct sim *sim)
{
    if (!sim)
        return;
    array_each (cpu, &sim->cpus) {
        for (struct group *group = cpu->groups, *next; group; group = next) {
            next = group->cpu_next;
            free(group->events.at);
            free(group);
        }
    }
    array_each (event, &sim->files)
        free(*event);
    host_free(sim);
    free(sim->files.at);
    free(sim->free_files.at);
    free(sim->cgroups.at);
    free(sim->faults.at);
    free(sim);
}

struct kernel *sim_kernel(struct sim *sim)
{
    return &sim->kernel;
}

uint64_t sim_now_ns(const struct sim *sim)
{
    return sim->now_ns;
}

void sim_pass(struct sim *sim, uint64_t duration_ns)
{
    sim->now_ns += duration_ns;
}

int sim_rival_open(struct sim *sim, const struct event_attr *events, size_t count, int cpu,
                   bool pinned)
{
    struct group_request request = {events, count, count, cpu, -1};
    int fds[KERNEL_GROUP_MAX];
    struct group *group = open_events(sim, &request, true, fds);

    if (!group || group->events.count < count)
        errx(2, "sim: a competitor's group does not open on CPU %d", cpu);
    group->pinned = pinned;
    switch_group(sim, group, true);
    return fds[0];
}

void sim_rival_close(struct sim *sim, int fd)
{
    const struct event *leader = find_event(sim, fd);

    if (!leader || !leader->group->rival)
        errx(2, "sim: %d is not a competitor", fd);
    struct group *group = leader->group;
    for (size_t i = group->events.count; i-- > 0;)
        close_event(sim, group->events.at[i]);
}

/* POWER has a watchdog of its own, which takes no counter. */
void sim_start_watchdog(struct sim *sim, int cpu)
{
    struct event_attr cycles = {.type = PERF_TYPE_HARDWARE, .config = {PERF_COUNT_HW_CPU_CYCLES}};
    struct sim_cpu *state = &sim->cpus.at[cpu];

    state->watchdog_fd = -1;
    if (sim->watchdog && state->online && host_core_pmu(sim, cpu) && !IS_POWER(sim->core))
        state->watchdog_fd = sim_rival_open(sim, &cycles, 1, cpu, true);
}

int sim_cgroup_new(struct sim *sim)
{
    array_add(&sim->cgroups, true);
    return FIRST_CGROUP_FD + (int)sim->cgroups.count - 1;
}

void sim_cgroup_run(struct sim *sim, int cgroup_fd, int cpu)
{
    struct sim_cpu *state = &sim->cpus.at[cpu];
    int steps[] = {-1, cgroup_fd};

    for (struct group *group = state->groups; group; group = group->cpu_next)
        schedule_settle(sim, group);
    for (size_t i = 0; i < COUNT_OF(steps); i++) {
        state->cgroup_fd = steps[i];
        for (struct group *group = state->groups; group; group = group->cpu_next)
            schedule_update(sim, group);
    }
}

void sim_cgroup_remove(struct sim *sim, int cgroup_fd)
{
    sim->cgroups.at[cgroup_fd - FIRST_CGROUP_FD] = false;
}

void sim_add_fault(struct sim *sim, const struct sim_fault *fault)
{
    array_add(&sim->faults, *fault);
}

void sim_clear_faults(struct sim *sim)
{
    sim->faults.count = 0;
}

void sim_limit_descriptors(struct sim *sim, size_t limit)
{
    sim->descriptor_limit = limit;
}

struct sim_totals sim_totals(const struct sim *sim)
{
    return sim->totals;
}

size_t sim_reads_on(const struct sim *sim, int cpu)
{
    return sim->cpus.at[cpu].reads;
}

struct sim_census sim_census(const struct sim *sim, int cpu)
{
    struct sim_census census = {0};

    for (const struct group *group = sim->cpus.at[cpu].groups; group; group = group->cpu_next) {
        if (group->rival)
            continue;
        census.groups++;
        if (group->context) {
            census.hardware_groups++;
            census.hardware_events += group->events.count;
            census.enabled_hardware_groups += group->queued;
            census.enabled_core_groups += group->queued && group->pmu->driver == DRIVER_CORE;
        }
        if (group->pmu->driver > DRIVER_TRACEPOINT && group->events.count > census.largest)
            census.largest = group->events.count;
    }
    return census;
}

bool sim_grouped(const struct sim *sim, int cpu, uint64_t code, uint64_t other_code)
{
    for (const struct group *group = sim->cpus.at[cpu].groups; group; group = group->cpu_next) {
        bool has_one = false, has_other = false;
        array_each (event, &group->events) {
            has_one |= (*event)->code == code;
            has_other |= (*event)->code == other_code;
        }
        if (has_one && has_other && !group->rival)
            return true;
    }
    return false;
}
