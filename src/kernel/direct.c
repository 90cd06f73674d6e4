#include "kernel/direct.h"

#include "kernel/clock.h"
#include "kernel/closer.h"
#include "kernel/opener.h"
#include "kernel/perf.h"
#include "kernel/zone.h"
#include "machine/machine.h"

#include <errno.h>
#include <linux/perf_event.h>
#include <unistd.h>

/* More than two readings of the clocks differ by, and less than any sleep. */
#define SUSPEND_MIN_NS ((int64_t)(100 * MILLISECOND_NS))

struct direct {
    struct kernel kernel;
    struct opener *opener;
    struct file_opener files;
    struct closer *closer;
    ARRAY(struct zone_counter) powercaps;
    int64_t suspended_ns; /* the most that the clocks have shown */
    unsigned resumes;
};

static struct direct *direct_of(struct kernel *kernel)
{
    return (struct direct *)kernel;
}

static struct zone_counter *find_powercap(struct kernel *kernel, int fd)
{
    array_each (counter, &direct_of(kernel)->powercaps)
        if (counter->fd == fd)
            return counter;
    return NULL;
}

static int open_powercap(struct kernel *kernel, const struct event_attr *event)
{
    struct zone_counter counter;
    int error = zone_counter_open(&counter, event, direct_kernel_files(kernel));

    if (error)
        return error;
    array_add(&direct_of(kernel)->powercaps, counter);
    return counter.fd;
}

/* Like the kernel's uncore PMUs, this one counts for no cgroup. It has room for one event. */
static void open_powercap_group(struct kernel *kernel, const struct group_request *request,
                                int *fds)
{
    size_t opened = 0;

    for (size_t i = 0; i < request->count; i++) {
        if (opened == request->limit)
            fds[i] = -EAGAIN;
        else if (opened || request->cgroup_fd >= 0 || request->events[i].type != PMU_TYPE_POWERCAP)
            fds[i] = -EINVAL;
        else
            fds[i] = open_powercap(kernel, &request->events[i]);
        opened += fds[i] >= 0;
    }
}

static bool has_tracepoint(const struct group_request *request)
{
    for (size_t i = 0; i < request->count; i++)
        if (request->events[i].type == PERF_TYPE_TRACEPOINT)
            return true;
    return false;
}

static void open_group(struct kernel *kernel, const struct group_request *request, int *fds)
{
    struct direct *direct = direct_of(kernel);
    bool tracepoints = has_tracepoint(request);

    if (tracepoints)
        closer_pause(direct->closer);
    if (request->count && request->events[0].type == PMU_TYPE_POWERCAP)
        open_powercap_group(kernel, request, fds);
    else if (direct->opener)
        opener_open_group(direct->opener, request, fds);
    else
        perf_open_group(request, NULL, NULL, fds);
    if (tracepoints)
        closer_resume(direct->closer);
}

static int enable(struct kernel *kernel, int fd, bool on)
{
    struct zone_counter *counter = find_powercap(kernel, fd);

    return counter ? zone_counter_enable(counter, on) : perf_enable(fd, on);
}

static int read_group(struct kernel *kernel, int fd, uint64_t *words, size_t capacity)
{
    struct zone_counter *counter = find_powercap(kernel, fd);

    return counter ? zone_counter_read(counter, words, capacity) : perf_read(fd, words, capacity);
}

static void close_event(struct kernel *kernel, int fd, uint32_t type)
{
    struct direct *direct = direct_of(kernel);
    struct zone_counter *counter = find_powercap(kernel, fd);

    if (counter)
        *counter = direct->powercaps.at[--direct->powercaps.count];
    if (type == PERF_TYPE_TRACEPOINT) {
        perf_enable(fd, false);
        closer_add(direct->closer, fd);
    } else {
        close(fd);
    }
}

static uint64_t now_ns(struct kernel *kernel)
{
    (void)kernel;
    return clock_now_ns();
}

static unsigned resumes(struct kernel *kernel)
{
    struct direct *direct = direct_of(kernel);
    int64_t suspended_ns = clock_suspended_ns();

    direct->resumes += suspended_ns > direct->suspended_ns + SUSPEND_MIN_NS;
    if (suspended_ns > direct->suspended_ns)
        direct->suspended_ns = suspended_ns;
    return direct->resumes;
}

/* Reading tracefs takes the same mutex as closing a tracepoint. */
static int open_file(void *context, const char *path)
{
    struct direct *direct = context;

    closer_pause(direct->closer);
    int fd = opener_open_file(direct->opener, path);
    closer_resume(direct->closer);
    return fd;
}

struct kernel *direct_kernel_new_with(struct opener *opener)
{
    struct direct *direct = alloc_zero(1, sizeof(*direct));

    direct->kernel = (struct kernel){
        .open_group = open_group,
        .enable = enable,
        .read = read_group,
        .close = close_event,
        .now_ns = now_ns,
        .resumes = resumes,
    };
    direct->suspended_ns = clock_suspended_ns();
    direct->opener = opener;
    direct->files = (struct file_opener){.open = open_file, .context = direct};
    direct->closer = closer_new();
    return &direct->kernel;
}

struct kernel *direct_kernel_new(void)
{
    return direct_kernel_new_with(NULL);
}

const struct file_opener *direct_kernel_files(struct kernel *kernel)
{
    struct direct *direct = direct_of(kernel);

    return direct->opener ? &direct->files : NULL;
}

void direct_kernel_free(struct kernel *kernel)
{
    struct direct *direct = direct_of(kernel);

    if (!direct)
        return;
    closer_free(direct->closer);
    free(direct->powercaps.at);
    free(direct);
}
