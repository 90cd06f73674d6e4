/*
 * booker LOCK_FILE time|flood COUNT
 *
 * time:  makes that many reservations in turn. Prints the median, the 99th percentile and the
 *        longest of the waits for the agent's answer, in milliseconds.
 * flood: makes that many connections as fast as it can. Of each three, one asks and leaves without
 *        the answer, one sends rubbish and one says nothing and stays for a while.
 */
#include "agent/booking.h"
#include "agent/claim.h"
#include "base/alloc.h"
#include "kernel/clock.h"

#include <err.h>
#include <errno.h>
#include <stdio.h>
#include <string.h>
#include <sys/socket.h>
#include <unistd.h>

enum {
    SILENT_MAX = 500
};

static const struct cpuset every_cpu;

static int ascending(const void *a, const void *b)
{
    return (*(const double *)a > *(const double *)b) - (*(const double *)a < *(const double *)b);
}

static void time_reservations(const char *lock_path, size_t count)
{
    double *waits_ms = alloc_zero(count, sizeof(*waits_ms));

    for (size_t i = 0; i < count; i++) {
        struct claim claim = {.lock_path = lock_path, .cpus = &every_cpu};
        uint64_t start_ns = clock_now_ns();
        const char *refusal = claim_acquire(&claim);

        waits_ms[i] = (double)(clock_now_ns() - start_ns) / 1e6;
        if (!claim.granted)
            errx(EXIT_FAILURE, "%s", refusal ? refusal : "no agent answered");
        claim_release(&claim);
        /* Let the agent take the counters back, so that there is something to give up. */
        clock_sleep_ns(2 * MILLISECOND_NS);
    }
    qsort(waits_ms, count, sizeof(*waits_ms), ascending);
    printf("%.2f %.2f %.2f\n", waits_ms[count / 2], waits_ms[count * 99 / 100],
           waits_ms[count - 1]);
    free(waits_ms);
}

static void flood(const char *lock_path, size_t count)
{
    struct booking_request request = booking_encode(&every_cpu);
    int silent[SILENT_MAX] = {0};

    for (size_t i = 0; i < count; i++) {
        int fd;

        while ((fd = booking_connect(lock_path)) == -EAGAIN)
            clock_sleep_ns(MILLISECOND_NS);
        if (fd < 0)
            errx(EXIT_FAILURE, "%s", strerror(-fd));
        if (i % 3 < 2) {
            send(fd, &request, i % 3 ? 7 : sizeof(request), MSG_NOSIGNAL);
            close(fd);
        } else {
            if (silent[i / 3 % SILENT_MAX])
                close(silent[i / 3 % SILENT_MAX]);
            silent[i / 3 % SILENT_MAX] = fd;
        }
    }
}

int main(int argc, char **argv)
{
    size_t count = argc == 4 ? strtoul(argv[3], NULL, 10) : 0;

    if (!count)
        errx(EXIT_FAILURE, "usage: booker LOCK_FILE time|flood COUNT");
    if (strcmp(argv[2], "time") == 0)
        time_reservations(argv[1], count);
    else
        flood(argv[1], count);
    return EXIT_SUCCESS;
}
