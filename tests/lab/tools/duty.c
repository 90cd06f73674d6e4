/*
 * duty CPU CODE...
 * A profiler that wants the whole PMU: counts the codes, unpinned, for several of the kernel's
 * rotations, and prints the lowest running/enabled. Exits 0 only if none ever lost its counter.
 */
#include "tests/lab/tools/raw.h"

#include <err.h>
#include <stdio.h>
#include <unistd.h>

enum {
    MAX_CODES = 32,
    COUNT_US = 20000
};

int main(int argc, char **argv)
{
    int fds[MAX_CODES], codes = argc - 2;
    if (codes < 1 || codes > MAX_CODES)
        errx(2, "usage: duty CPU CODE...");
    for (int i = 0; i < codes; i++)
        fds[i] = raw_open(argv[i + 2], argv[1], false);
    usleep(COUNT_US);

    double lowest = 1;
    for (int i = 0; i < codes; i++) {
        struct raw_times times = raw_read(fds[i]);
        double duty = times.enabled_ns ? (double)times.running_ns / (double)times.enabled_ns : 0;
        if (duty < lowest)
            lowest = duty;
    }
    printf("%f\n", lowest);
    return lowest < 1;
}
