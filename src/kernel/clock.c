#include "kernel/clock.h"

#include <errno.h>
#include <limits.h>
#include <time.h>

static uint64_t read_ns(clockid_t clock)
{
    struct timespec now;

    clock_gettime(clock, &now);
    return (uint64_t)now.tv_sec * SECOND_NS + (uint64_t)now.tv_nsec;
}

uint64_t clock_now_ns(void)
{
    return read_ns(CLOCK_MONOTONIC);
}

int64_t clock_suspended_ns(void)
{
    uint64_t boot_ns = read_ns(CLOCK_BOOTTIME);

    return (int64_t)(boot_ns - clock_now_ns());
}

int clock_timeout_ms(uint64_t deadline_ns)
{
    if (deadline_ns == NEVER_NS)
        return -1;
    uint64_t now_ns = clock_now_ns();
    if (deadline_ns <= now_ns)
        return 0;
    uint64_t left_ms = (deadline_ns - now_ns - 1) / MILLISECOND_NS + 1;
    return left_ms < INT_MAX ? (int)left_ms : INT_MAX;
}

void clock_sleep_ns(uint64_t duration_ns)
{
    struct timespec left = {
        .tv_sec = (time_t)(duration_ns / SECOND_NS),
        .tv_nsec = (long)(duration_ns % SECOND_NS),
    };

    while (nanosleep(&left, &left) < 0 && errno == EINTR)
        continue;
}
