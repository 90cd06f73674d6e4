/* A hash map from byte strings to pointers. A zeroed map is empty. Keys and values are borrowed. */
#pragma once

#include <stddef.h>
#include <stdint.h>

struct map_slot {
    const void *key; /* NULL in an unused slot */
    void *value;
    uint32_t size;
    uint32_t hash;
};

struct map {
    struct map_slot *slots;
    size_t capacity;
    size_t count;
};

/* 32-bit FNV-1a. Recorded ids derive from it, so it never changes. */
uint32_t map_hash(const void *key, size_t size);

/* NULL if absent. */
void *map_get(const struct map *map, const void *key, size_t size);
/* Adds or replaces. */
void map_put(struct map *map, const void *key, size_t size, void *value);
void *map_get_text(const struct map *map, const char *key);
void map_put_text(struct map *map, const char *key, void *value);
/* Frees the slots and leaves the map empty. */
void map_clear(struct map *map);
