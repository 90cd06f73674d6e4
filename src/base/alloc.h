/* Memory. These never return NULL: running out of memory ends the process. Free with free(). */
#pragma once

#include <stddef.h>
#include <stdlib.h>

#define COUNT_OF(table) (sizeof(table) / sizeof((table)[0]))

/* Passes on what another allocator returned. */
void *alloc_check(void *memory) __attribute__((returns_nonnull));
void *alloc_zero(size_t count, size_t size) __attribute__((returns_nonnull));
void *alloc_resize(void *memory, size_t count, size_t size) __attribute__((returns_nonnull));
void *alloc_copy(const void *from, size_t count, size_t size) __attribute__((returns_nonnull));
