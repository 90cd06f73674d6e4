/*
 * Who has the counters, as in kernel/events/core.c: pinned groups first, then flexible groups in
 * order until one does not fit. While one is left out, each tick moves the first to the back.
 * Nothing is worked out until someone looks.
 */
#include "tests/sim/model.h"

/* Finds a counter, moving earlier users to others that they can use. */
/* NOLINTNEXTLINE(misc-no-recursion): each level tries another of at most 64 counters. */
static bool place(struct assignment *assignment, uint64_t allowed, uint64_t *tried)
{
    while (allowed & ~*tried) {
        int counter = 63 - __builtin_clzll(allowed & ~*tried);
        *tried |= UINT64_C(1) << counter;
        if (!assignment->owners[counter] || place(assignment, assignment->owners[counter], tried)) {
            assignment->owners[counter] = allowed;
            return true;
        }
    }
    return false;
}

bool assignment_add(struct assignment *assignment, struct need need)
{
    return (!need.first || place(assignment, need.first, &(uint64_t){0})) &&
           (!need.second || place(assignment, need.second, &(uint64_t){0}));
}

static bool add_group(struct assignment *assignment, const struct group *group)
{
    array_each (event, &group->events)
        if (!assignment_add(assignment, (*event)->need))
            return false;
    return true;
}

static bool add_pinned(struct assignment *assignment, const struct context *context)
{
    array_each (group, &context->pinned)
        if (!add_group(assignment, *group))
            return false;
    return true;
}

static size_t reach(const struct context *context)
{
    struct group *head = context->head;

    if (!head)
        return 0;
    if (head->version != context->version) {
        struct assignment assignment = {0};
        add_pinned(&assignment, context);
        head->version = context->version;
        head->reach = 0;
        for (const struct group *group = head;
             head->reach < context->waiting && add_group(&assignment, group); group = group->next)
            head->reach++;
    }
    return head->reach;
}

static void credit(struct group *group, size_t count, uint64_t duration_ns, double work_s)
{
    for (; count--; group = group->next) {
        group->running_ns += duration_ns;
        group->work_s += work_s;
    }
}

static void run_until(const struct sim *sim, struct context *context, uint64_t time_ns)
{
    double work_s = workload_at(sim, time_ns);

    credit(context->head, context->running, time_ns - context->settled_ns,
           work_s - context->settled_work_s);
    context->settled_ns = time_ns;
    context->settled_work_s = work_s;
}

/* Under a steady load every turn of the ring is like the last, so many can be taken at once. */
static void skip_turns(const struct sim *sim, struct context *context, uint64_t rotation_ns)
{
    uint64_t turns = (sim->now_ns - context->settled_ns) / (rotation_ns * context->waiting);

    if (!turns || sim->load.period_ns)
        return;
    for (size_t i = 0; i < context->waiting; i++, context->head = context->head->next)
        credit(context->head, reach(context), turns * rotation_ns,
               sim->load.level * (double)(turns * rotation_ns) / 1e9);
    context->settled_ns += turns * rotation_ns * context->waiting;
    context->settled_work_s = workload_at(sim, context->settled_ns);
}

static void settle_context(struct sim *sim, struct context *context, uint64_t rotation_ns)
{
    while (context->tick_ns && context->tick_ns <= sim->now_ns) {
        run_until(sim, context, context->tick_ns);
        context->tick_ns = 0;
        if (!context->head)
            break;
        context->head->order = ++sim->orders;
        context->head = context->head->next;
        context->running = reach(context);
        if (context->running < context->waiting) {
            skip_turns(sim, context, rotation_ns);
            context->tick_ns = context->settled_ns + rotation_ns;
        }
    }
    run_until(sim, context, sim->now_ns);
}

void schedule_settle(struct sim *sim, struct group *group)
{
    uint64_t elapsed_ns = sim->now_ns - group->settled_ns;
    double work_s = workload_at(sim, sim->now_ns);

    if (group->context)
        settle_context(sim, group->context, group->pmu->rotation_ns);
    /* An event that is enabled after its CPU has come back ages, but never runs. */
    if (group->queued || (group->dead && group->on && group->context && group->context->active))
        group->enabled_ns += elapsed_ns;
    if (group->queued && (!group->context || group->pinned))
        credit(group, 1, elapsed_ns, work_s - group->settled_work_s);
    group->settled_ns = sim->now_ns;
    group->settled_work_s = work_s;
}

static void enter_ring(struct context *context, struct group *group)
{
    if (!context->head) {
        context->head = group->next = group->previous = group;
    } else {
        struct group *after = context->head->previous;
        size_t passed = 0;
        for (; passed < context->waiting && after->order > group->order; passed++)
            after = after->previous;
        group->previous = after;
        group->next = after->next;
        after->next = group->next->previous = group;
        if (passed == context->waiting)
            context->head = group;
    }
    context->waiting++;
}

static void enter(struct sim *sim, struct context *context, struct group *group)
{
    struct assignment assignment = {0};

    if (!group->pinned) {
        enter_ring(context, group);
    } else if (add_pinned(&assignment, context) && add_group(&assignment, group)) {
        array_add(&context->pinned, group);
    } else {
        group->failed = true;
        group->queued = false;
    }
    context->version++;
    context->running = reach(context);
    if (context->running < context->waiting && !context->tick_ns)
        context->tick_ns = sim->now_ns + group->pmu->rotation_ns;
}

/* The counters that it leaves stay idle until the next tick. */
static void leave(struct context *context, struct group *group)
{
    context->version++;
    if (group->pinned) {
        array_each (pinned, &context->pinned)
            if (*pinned == group)
                *pinned = context->pinned.at[--context->pinned.count];
        return;
    }
    const struct group *other = context->head;
    for (size_t i = 0; i < context->running; i++, other = other->next)
        if (other == group)
            context->running--;
    group->previous->next = group->next;
    group->next->previous = group->previous;
    if (context->head == group)
        context->head = group->next;
    if (--context->waiting == 0)
        context->head = NULL;
}

void schedule_update(struct sim *sim, struct group *group)
{
    bool in_cgroup = group->cgroup_fd < 0 || group->cgroup_fd == sim->cpus.at[group->cpu].cgroup_fd;
    bool queued = group->on && !group->failed && !group->dead && in_cgroup;

    if (queued == group->queued)
        return;
    group->queued = queued;
    if (group->context && queued)
        enter(sim, group->context, group);
    else if (group->context)
        leave(group->context, group);
}

void schedule_shrunk(struct group *group)
{
    if (group->context)
        group->context->version++;
}
