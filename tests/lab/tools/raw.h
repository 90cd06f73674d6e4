/* Raw core events, opened as another tool would open them: without any of the agent's code. */
#ifndef TESTS_LAB_TOOLS_RAW_H
#define TESTS_LAB_TOOLS_RAW_H

#include <stdbool.h>

struct raw_times {
    unsigned long long count, enabled_ns, running_ns;
};

/* Starts counting the hexadecimal code on a CPU. Exits if the kernel refuses. */
int raw_open(const char *code, const char *cpu, bool pinned);

/* Exits if the event cannot be read, which for a pinned one means that it got no counter. */
struct raw_times raw_read(int fd);

#endif
