#include "base/map.h"

#include "base/alloc.h"

#include <string.h>

uint32_t map_hash(const void *key, size_t size)
{
    const unsigned char *bytes = key;
    uint32_t hash = 2166136261U;

    for (size_t i = 0; i < size; i++)
        hash = (hash ^ bytes[i]) * 16777619U;
    return hash;
}

static struct map_slot *find(const struct map *map, const void *key, size_t size, uint32_t hash)
{
    for (size_t i = hash ^ (hash >> 15);; i++) {
        struct map_slot *slot = &map->slots[i & (map->capacity - 1)];

        if (!slot->key ||
            (slot->hash == hash && slot->size == size && memcmp(slot->key, key, size) == 0))
            return slot;
    }
}

static void grow(struct map *map)
{
    struct map old = *map;

    map->capacity = old.capacity ? 2 * old.capacity : 8;
    map->slots = alloc_zero(map->capacity, sizeof(*map->slots));
    for (size_t i = 0; i < old.capacity; i++)
        if (old.slots[i].key)
            *find(map, old.slots[i].key, old.slots[i].size, old.slots[i].hash) = old.slots[i];
    free(old.slots);
}

void *map_get(const struct map *map, const void *key, size_t size)
{
    return map->count ? find(map, key, size, map_hash(key, size))->value : NULL;
}

void map_put(struct map *map, const void *key, size_t size, void *value)
{
    uint32_t hash = map_hash(key, size);

    if (4 * map->count >= 3 * map->capacity)
        grow(map);
    struct map_slot *slot = find(map, key, size, hash);
    map->count += !slot->key;
    *slot = (struct map_slot){.key = key, .value = value, .size = (uint32_t)size, .hash = hash};
}

void *map_get_text(const struct map *map, const char *key)
{
    return map_get(map, key, strlen(key));
}

void map_put_text(struct map *map, const char *key, void *value)
{
    map_put(map, key, strlen(key), value);
}

void map_clear(struct map *map)
{
    free(map->slots);
    *map = (struct map){0};
}
