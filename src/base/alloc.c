#include "base/alloc.h"

#include <stdio.h>
#include <string.h>

void *alloc_check(void *memory)
{
    if (!memory) {
        fputs("perfevent: out of memory\n", stderr);
        _Exit(EXIT_FAILURE);
    }
    return memory;
}

void *alloc_zero(size_t count, size_t size)
{
    return alloc_check(calloc(count ? count : 1, size));
}

void *alloc_resize(void *memory, size_t count, size_t size)
{
    return alloc_check(reallocarray(memory, count ? count : 1, size));
}

void *alloc_copy(const void *from, size_t count, size_t size)
{
    void *copy = alloc_resize(NULL, count, size);

    return count ? memcpy(copy, from, count * size) : copy;
}
