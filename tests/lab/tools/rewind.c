/*
 * rewind
 * Makes up for a fault in QEMU 7.2's POWER PMU. When a counter reaches 2^31, which takes 2.1 s of
 * cycles, it freezes all the counters and never delivers the interrupt that would restart them.
 *
 * Linux starts a counter from 0 each time it schedules an event, and schedules all of a CPU's
 * events anew when a pinned one is enabled. This enables one twice a second on each CPU. It is a
 * software event, so it takes no counter; a hardware member that stays disabled moves it to the
 * core PMU.
 */
#include <linux/perf_event.h>
#include <sys/ioctl.h>
#include <sys/syscall.h>
#include <unistd.h>

static void reschedule(int cpu)
{
    struct perf_event_attr attr = {
        .size = sizeof attr,
        .type = PERF_TYPE_SOFTWARE,
        .config = PERF_COUNT_SW_DUMMY,
        .disabled = 1,
        .pinned = 1,
    };
    int leader = (int)syscall(SYS_perf_event_open, &attr, -1, cpu, -1, 0);
    if (leader < 0)
        return; /* the CPU is offline */

    attr.type = PERF_TYPE_HARDWARE;
    attr.config = PERF_COUNT_HW_CPU_CYCLES;
    attr.pinned = 0;
    int member = (int)syscall(SYS_perf_event_open, &attr, -1, cpu, leader, 0);
    if (member >= 0) {
        ioctl(leader, PERF_EVENT_IOC_ENABLE, 0);
        close(member);
    }
    close(leader);
}

int main(void)
{
    for (long cpus = sysconf(_SC_NPROCESSORS_CONF);; usleep(500000))
        for (int cpu = 0; cpu < cpus; cpu++)
            reschedule(cpu);
}
