/* The namespace. No name is stored: each is a row of the metric table around an id's name. */
#pragma once

#include "pmda/metrics.h"

/* Finds retired names too. */
struct leaf pmns_find(const struct exports *exports, const char *name);
/* The caller frees. */
char *pmns_spell(struct leaf leaf);
/*
 * Fills an empty list with the listed names at or under a name, in order. False if the name is
 * neither a metric nor a subtree. A retired metric is found only by its own name.
 */
bool pmns_below(const struct exports *exports, const char *name, struct strings *found);
/* Likewise, but only the next component of each, once. That of a subtree ends in a dot. */
bool pmns_children(const struct exports *exports, const char *name, struct strings *found);
/* Appends a sentence for each two names that are one in pmproxy's /metrics, which has no dots. */
void pmns_collisions(const struct exports *exports, struct strings *found);
