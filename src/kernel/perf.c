#include "kernel/perf.h"

#include <errno.h>
#include <linux/perf_event.h>
#include <string.h>
#include <sys/ioctl.h>
#include <sys/syscall.h>
#include <unistd.h>

/* config3 came with Linux 6.3. Older kernels accept the longer attribute while it is zero. */
enum {
    CONFIG3_OFFSET = 128,
    ATTR_SIZE = 136,
};

union attr {
    struct perf_event_attr fields;
    unsigned char bytes[ATTR_SIZE];
};

static int open_event(const struct group_request *request, const struct event_attr *event,
                      int leader)
{
    unsigned long flags = PERF_FLAG_FD_CLOEXEC;
    union attr attr;

    memset(&attr, 0, sizeof(attr));
    attr.fields.size = ATTR_SIZE;
    attr.fields.type = event->type;
    attr.fields.config = event->config[0];
    attr.fields.config1 = event->config[1];
    attr.fields.config2 = event->config[2];
    memcpy(attr.bytes + CONFIG3_OFFSET, &event->config[3], sizeof(event->config[3]));
    attr.fields.read_format =
        PERF_FORMAT_GROUP | PERF_FORMAT_TOTAL_TIME_ENABLED | PERF_FORMAT_TOTAL_TIME_RUNNING;
    /* Drivers leave disabled members out when they check that a group fits. */
    attr.fields.disabled = leader < 0;
    attr.fields.exclude_user = !!(event->exclude & EXCLUDE_USER);
    attr.fields.exclude_kernel = !!(event->exclude & EXCLUDE_KERNEL);
    attr.fields.exclude_hv = !!(event->exclude & EXCLUDE_HV);
    attr.fields.exclude_idle = !!(event->exclude & EXCLUDE_IDLE);
    attr.fields.exclude_host = !!(event->exclude & EXCLUDE_HOST);
    attr.fields.exclude_guest = !!(event->exclude & EXCLUDE_GUEST);
    if (request->cgroup_fd >= 0)
        flags |= PERF_FLAG_PID_CGROUP;

    long fd = syscall(SYS_perf_event_open, &attr, request->cgroup_fd, request->cpu, leader, flags);
    return fd < 0 ? -errno : (int)fd;
}

void perf_open_group(const struct group_request *request, perf_vet *vet, void *context, int *fds)
{
    size_t opened = 0;
    int leader = -1;

    for (size_t i = 0; i < request->count; i++) {
        const struct event_attr *event = &request->events[i];
        int error = opened == request->limit ? -EAGAIN : vet ? vet(context, event) : 0;

        fds[i] = error ? error : open_event(request, event, leader);
        if (fds[i] >= 0 && opened++ == 0)
            leader = fds[i];
    }
}

int perf_enable(int fd, bool on)
{
    return ioctl(fd, on ? PERF_EVENT_IOC_ENABLE : PERF_EVENT_IOC_DISABLE, 0) < 0 ? -errno : 0;
}

int perf_read(int fd, uint64_t *words, size_t capacity)
{
    ssize_t size = read(fd, words, capacity * sizeof(*words));

    return size < 0 ? -errno : (int)((size_t)size / sizeof(*words));
}
