#include "base/cpuset.h"

#include "base/array.h"
#include "base/text.h"

#include <ctype.h>
#include <errno.h>
#include <string.h>

static int parse_number(const char **list)
{
    char *end;

    if (!isdigit((unsigned char)**list))
        return -EINVAL;
    unsigned long number = strtoul(*list, &end, 10);
    *list = end;
    return number < CPU_LIMIT ? (int)number : -ERANGE;
}

int cpuset_parse(struct cpuset *set, const char *list)
{
    bool named[CPU_LIMIT] = {0};
    int end = 0;

    while (*list) {
        int first = parse_number(&list);
        int last = first;

        if (first >= 0 && *list == '-') {
            list++;
            last = parse_number(&list);
        }
        if (last < 0)
            return last;
        if (last < first || (*list && (*list++ != ',' || !*list)))
            return -EINVAL;
        memset(named + first, true, (size_t)last - (size_t)first + 1);
        end = last < end ? end : last + 1;
    }
    for (int cpu = 0; cpu < end; cpu++)
        if (named[cpu])
            cpuset_add(set, cpu);
    return 0;
}

char *cpuset_format(const struct cpuset *set)
{
    char *text = text_copy("");

    for (size_t first = 0, last = 0; first < set->count; first = ++last) {
        while (last + 1 < set->count && set->at[last + 1] == set->at[last] + 1)
            last++;
        text_append(&text, "%s%d", first ? "," : "", set->at[first]);
        if (last > first)
            text_append(&text, "-%d", set->at[last]);
    }
    return text;
}

/* The position of the first CPU that is not below `cpu`. */
static size_t position(const struct cpuset *set, int cpu)
{
    size_t low = 0;
    size_t high = set->count;

    if ((size_t)cpu < high && set->at[cpu] == cpu)
        return (size_t)cpu;
    if (high && set->at[high - 1] < cpu)
        return high;
    while (low < high) {
        size_t middle = (low + high) / 2;

        if (set->at[middle] < cpu)
            low = middle + 1;
        else
            high = middle;
    }
    return low;
}

void cpuset_add(struct cpuset *set, int cpu)
{
    size_t at = position(set, cpu);

    if (at < set->count && set->at[at] == cpu)
        return;
    array_add(set, cpu);
    memmove(set->at + at + 1, set->at + at, (set->count - 1 - at) * sizeof(int));
    set->at[at] = cpu;
}

void cpuset_add_all(struct cpuset *set, const struct cpuset *more)
{
    cpuset_each (cpu, more) {
        if (!set->count || set->at[set->count - 1] < cpu)
            array_add(set, cpu);
        else
            cpuset_add(set, cpu);
    }
}

static void filter(struct cpuset *set, const struct cpuset *other, bool wanted)
{
    size_t kept = 0;

    cpuset_each (cpu, set)
        if (cpuset_has(other, cpu) == wanted)
            set->at[kept++] = cpu;
    set->count = kept;
}

void cpuset_keep(struct cpuset *set, const struct cpuset *other)
{
    filter(set, other, true);
}

void cpuset_drop(struct cpuset *set, const struct cpuset *other)
{
    filter(set, other, false);
}

int cpuset_find(const struct cpuset *set, int cpu)
{
    size_t at = position(set, cpu);

    return at < set->count && set->at[at] == cpu ? (int)at : -1;
}

bool cpuset_has(const struct cpuset *set, int cpu)
{
    return cpuset_find(set, cpu) >= 0;
}

bool cpuset_equal(const struct cpuset *a, const struct cpuset *b)
{
    return a->count == b->count && (!a->count || memcmp(a->at, b->at, a->count * sizeof(int)) == 0);
}

void cpuset_clear(struct cpuset *set)
{
    free(set->at);
    *set = (struct cpuset){0};
}
