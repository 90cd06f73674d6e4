/* Sets of CPU numbers, kept in ascending order. A zeroed set is empty. */
#pragma once

#include <stdbool.h>
#include <stddef.h>

/* CPU numbers are below this, the kernel's largest NR_CPUS. */
enum {
    CPU_LIMIT = 8192
};

struct cpuset {
    int *at;
    size_t count;
};

/* Loops with the int `cpu` taking each number. */
#define cpuset_each(cpu, set)                                                                      \
    for (int cpu##_at = 0, (cpu);                                                                  \
         (size_t)cpu##_at < (set)->count && ((cpu) = (set)->at[cpu##_at], true); cpu##_at++)

/* Adds a list such as "0-3,8". Returns 0, -EINVAL or -ERANGE; on failure the set is unchanged. */
int cpuset_parse(struct cpuset *set, const char *list);
/* The same syntax, for the caller to free. */
char *cpuset_format(const struct cpuset *set);
void cpuset_add(struct cpuset *set, int cpu);
void cpuset_add_all(struct cpuset *set, const struct cpuset *more);
/* Keep only the CPUs that `other` has, or only those that it lacks. */
void cpuset_keep(struct cpuset *set, const struct cpuset *other);
void cpuset_drop(struct cpuset *set, const struct cpuset *other);
/* The position of a CPU in the set, or -1. */
int cpuset_find(const struct cpuset *set, int cpu);
bool cpuset_has(const struct cpuset *set, int cpu);
bool cpuset_equal(const struct cpuset *a, const struct cpuset *b);
/* Frees the numbers and leaves the set empty. */
void cpuset_clear(struct cpuset *set);
