/*
 * hog CPU CODE...
 * A competitor: pins one counter for each code. Once it holds them all it goes into the background
 * and prints its process id. It holds them until it is killed.
 */
#include "tests/lab/tools/raw.h"

#include <err.h>
#include <stdio.h>
#include <stdlib.h>
#include <unistd.h>

int main(int argc, char **argv)
{
    if (argc < 3)
        errx(2, "usage: hog CPU CODE...");
    for (int i = 2; i < argc; i++)
        raw_read(raw_open(argv[i], atoi(argv[1]), true));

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
