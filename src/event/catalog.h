/* Every event that a resolver knows, for --list and the log. */
#pragma once

#include "event/resolver.h"

/* A kernel PMU, a libpfm table or a vendor file. */
struct catalog_source {
    const char *name;
    const char *description;
    const char *why_not; /* NULL if the kernel can count its events here */
};

struct catalog_mask {
    const char *name;
    const char *description;
};

struct catalog_event {
    const char *spelling;    /* can be pasted into the configuration */
    const char *description; /* may be NULL */
    const char *why_not;     /* NULL if the kernel can count it here */
    const char *pmu;         /* its kernel PMU, if the source stands for several; may be NULL */
    const struct catalog_mask *masks;
    size_t mask_count;
    /* libpfm's: only resolving tells whether the spelling, or spelling:mask, needs more masks. */
    bool untried;
};

/* What the callbacks are given lasts only for the call. */
struct catalog_visitor {
    void (*source)(void *context, const struct catalog_source *source);
    void (*event)(void *context, const struct catalog_event *event);
    void *context;
};

/* Visits each source, then its events. The boxes of one kind have their events shown once. */
void catalog_walk(const struct resolver *resolver, const struct catalog_visitor *visitor);
