/*
 * hog [-u] CPU CODE...
 * A competitor: pins one counter for each code. Once it holds them all it goes into the background
 * and prints its process id. It holds them until it is killed. With -u they are not pinned, so it
 * takes turns with other users, as perf stat does.
 */
#include "tests/lab/tools/raw.h"

#include <err.h>
#include <stdio.h>
#include <string.h>
#include <unistd.h>

int main(int argc, char **argv)
{
    bool pinned = argc < 2 || strcmp(argv[1], "-u") != 0;
    int cpu_at = pinned ? 1 : 2;
    if (argc < cpu_at + 2)
        errx(2, "usage: hog [-u] CPU CODE...");
    for (int i = cpu_at + 1; i < argc; i++)
        raw_read(raw_open(argv[i], argv[cpu_at], pinned));

    pid_t holder = fork();
    if (holder < 0)
        err(2, "fork");
    if (holder > 0) {
        printf("%d\n", holder);
        return 0;
    }
    close(STDOUT_FILENO);
    pause();
}
