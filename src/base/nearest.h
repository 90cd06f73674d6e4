/* "Did you mean": the few names nearest to a wrong one. Letter case and punctuation are ignored. */
#pragma once

#include <stddef.h>

enum {
    NEAREST_MAX = 3,
    /* Seeking near names is slow, and nobody reads past this many mistakes in one file. */
    SUGGESTION_LIMIT = 100,
};

/* Start with {.wrong = name}, offer every right name, then finish. */
struct nearest {
    const char *wrong;
    char *names[NEAREST_MAX];
    size_t distances[NEAREST_MAX];
};

void nearest_offer(struct nearest *nearest, const char *name);
/* Measures the distance to `name` but suggests `spelling`. */
void nearest_offer_as(struct nearest *nearest, const char *name, const char *spelling);
/* Returns "; did you mean 'a' or 'b'?", or "" if nothing was near, for the caller to free. */
char *nearest_finish(struct nearest *nearest);
