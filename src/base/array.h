/* Growing arrays of any type. A zeroed array is empty; free(array.at) releases it. */
#pragma once

#include "base/alloc.h"

#define ARRAY(type)                                                                                \
    struct {                                                                                       \
        __typeof__(type) *at;                                                                      \
        size_t count;                                                                              \
    }

/* The capacity is the count rounded up to a power of two, so it need not be stored. */
static inline void *array_grow(void *items, size_t count, size_t size)
{
    return count & (count - 1) ? items : alloc_resize(items, count ? 2 * count : 1, size);
}

/* Appends a value, which must not refer to the array. Pointers into the array become invalid. */
#define array_add(array, ...)                                                                      \
    ((array)->at = array_grow((array)->at, (array)->count, sizeof(__typeof__(*(array)->at))),      \
     (array)->at[(array)->count++] = (__VA_ARGS__))

/* Loops with `item` pointing at each element. */
#define array_each(item, array)                                                                    \
    for (__typeof__(*(array)->at) *(item) = (array)->at;                                           \
         (item) && (item) < (array)->at + (array)->count; (item)++)
