/* Metric names: how a spelling becomes one, and which can stand side by side in a namespace. */
#pragma once

#include "plan/plan.h"

enum {
    NAME_LIMIT = 200
};

/* The names taken in one subtree. Series are borrowed. */
struct names {
    const char *const *leaves; /* what hangs under each name, NULL-ended; NULL if they are leaves */
    struct map taken;
    struct map parents; /* names that would clash with a longer one that is taken */
};

/* The stock agent's rule, or with `compatible` that of its -C. The caller frees. */
char *names_from_text(const char *text, bool compatible);
struct series *names_find(const struct names *names, const char *name);
/* NULL, or why the name cannot be taken, for the caller to free. */
char *names_check(const struct names *names, const char *name);
void names_take(struct names *names, struct series *series);
void names_clear(struct names *names);
