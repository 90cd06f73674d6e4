/*
 * loop N
 * Executes N instructions, in a loop of two, beyond those of starting and ending a process.
 */
#include <err.h>
#include <stdlib.h>

int main(int argc, char **argv)
{
    unsigned long turns = argc == 2 ? strtoul(argv[1], NULL, 10) / 2 : 0;
    if (turns == 0)
        errx(2, "usage: loop INSTRUCTIONS");
#if defined(__aarch64__)
    __asm__ volatile("1: subs %0, %0, #1\n b.ne 1b" : "+r"(turns) : : "cc");
#elif defined(__powerpc64__)
    __asm__ volatile("1: addic. %0, %0, -1\n bne 1b" : "+r"(turns) : : "cr0", "xer");
#else
    __asm__ volatile("1: dec %0\n jnz 1b" : "+r"(turns) : : "cc");
#endif
    return 0;
}
