#include "tests/lab/tools/raw.h"

#include <err.h>
#include <linux/perf_event.h>
#include <stdlib.h>
#include <sys/syscall.h>
#include <unistd.h>

int raw_open(const char *code, const char *cpu, bool pinned)
{
    struct perf_event_attr attr = {
        .size = sizeof attr,
        .type = PERF_TYPE_RAW,
        .config = strtoull(code, NULL, 16),
        .pinned = pinned,
        .read_format = PERF_FORMAT_TOTAL_TIME_ENABLED | PERF_FORMAT_TOTAL_TIME_RUNNING,
    };
    long fd = syscall(SYS_perf_event_open, &attr, -1, strtol(cpu, NULL, 10), -1, 0);
    if (fd < 0)
        err(2, "cannot open %s on CPU %s", code, cpu);
    return (int)fd;
}

struct raw_times raw_read(int fd)
{
    struct raw_times times;
    if (read(fd, &times, sizeof times) != sizeof times)
        errx(2, "an event got no counter");
    return times;
}
