#include "tests/sim/scenarios/bed.h"

#include "kernel/direct.h"

#include <err.h>
#include <fcntl.h>
#include <linux/perf_event.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/stat.h>
#include <sys/syscall.h>
#include <unistd.h>

#define CGROUP "/sys/fs/cgroup/scenario"

void bed_open(struct bed *bed, const char *machine)
{
    char host[64] = "";

    *bed = (struct bed){.machine = machine ?: getenv("LAB_GUEST")};
    if (machine) {
        /* The guests' kernels have no watchdog that takes a counter. */
        bed->sim = sim_new(&(struct sim_options){
            .machine = machine, .edits = "/proc/sys/kernel/nmi_watchdog: 0", .cpus = 2});
        bed->kernel = sim_kernel(bed->sim);
        return;
    }
    gethostname(host, sizeof(host) - 1);
    if (!bed->machine || strcmp(host, bed->machine) != 0)
        errx(2, "this takes CPUs offline, so it runs on a real kernel only in a lab guest");
    bed->kernel = direct_kernel_new();
}

void bed_close(struct bed *bed)
{
    if (bed->sim)
        sim_free(bed->sim);
    else
        direct_kernel_free(bed->kernel);
}

void bed_wait(struct bed *bed, unsigned duration_ms)
{
    if (bed->sim)
        sim_pass(bed->sim, duration_ms * MILLISECOND_NS);
    else
        usleep(duration_ms * 1000);
}

static void write_file(const char *path, const char *text)
{
    FILE *file = fopen(path, "we");

    if (!file || fputs(text, file) < 0 || fclose(file) != 0)
        err(2, "cannot write %s", path);
}

void bed_set_online(struct bed *bed, int cpu, bool online)
{
    char path[64];

    snprintf(path, sizeof(path), "/sys/devices/system/cpu/cpu%d/online", cpu);
    if (bed->sim)
        sim_set_online(bed->sim, cpu, online);
    else
        write_file(path, online ? "1" : "0");
}

int bed_pin(struct bed *bed, int cpu, uint64_t code)
{
    struct event_attr event = {.type = PERF_TYPE_RAW, .config = {code}};
    struct perf_event_attr attr = {
        .size = sizeof(attr),
        .type = PERF_TYPE_RAW,
        .config = code,
        .pinned = true,
        .read_format =
            PERF_FORMAT_GROUP | PERF_FORMAT_TOTAL_TIME_ENABLED | PERF_FORMAT_TOTAL_TIME_RUNNING,
    };

    if (bed->sim)
        return sim_rival_open(bed->sim, &event, 1, cpu, true);
    long fd = syscall(SYS_perf_event_open, &attr, -1, cpu, -1, PERF_FLAG_FD_CLOEXEC);
    if (fd < 0)
        err(2, "cannot pin an event");
    return (int)fd;
}

void bed_unpin(struct bed *bed, int fd)
{
    if (bed->sim)
        sim_rival_close(bed->sim, fd);
    else
        close(fd);
}

int bed_cgroup_open(struct bed *bed)
{
    if (bed->sim)
        return sim_cgroup_new(bed->sim);
    /* A new mount has no perf_event state until some controller is enabled. */
    write_file("/sys/fs/cgroup/cgroup.subtree_control", "+pids");
    int fd = mkdir(CGROUP, 0755) == 0 ? open(CGROUP, O_RDONLY | O_DIRECTORY | O_CLOEXEC) : -1;
    if (fd < 0)
        err(2, "cannot make %s", CGROUP);
    return fd;
}

void bed_cgroup_remove(struct bed *bed, int fd)
{
    if (bed->sim)
        sim_cgroup_remove(bed->sim, fd);
    else if (rmdir(CGROUP) != 0)
        err(2, "cannot remove %s", CGROUP);
}

void bed_cgroup_close(struct bed *bed, int fd)
{
    if (!bed->sim)
        close(fd);
}
