/* The modifiers that choose which time an event counts: libpfm's (:u:k=1:mg) and perf's (/ukH). */
#pragma once

#include "event/query.h"

/* What a spelling asks for, in EXCLUDE_ bits. */
struct filter {
    uint32_t named;  /* written, whether on or off */
    uint32_t wanted; /* written and on */
    int cpu;         /* from :cpu=N, or -1 */
};

enum {
    FILTER_LEVELS = EXCLUDE_USER | EXCLUDE_KERNEL | EXCLUDE_HV,
    FILTER_SIDES = EXCLUDE_HOST | EXCLUDE_GUEST,
    /* What libpfm, and so the stock agent, leaves out unless told otherwise. */
    FILTER_STOCK = EXCLUDE_HV | EXCLUDE_GUEST,
};

/* Reads modifiers separated by ':' or '.'. Each may also be a run of perf's letters. */
int filter_parse(struct query *query, const char *text, struct filter *filter);
/* Picks the modifiers out of a libpfm spelling, passing over masks and whatever else it holds. */
struct filter filter_scan(const char *text);
/* The bits to exclude. `usual` applies where the spelling is silent, unless it is in a set. */
uint32_t filter_exclude(const struct query *query, const struct filter *filter, uint32_t usual);
/* Sets the exclusions and the CPU of every encoding so far. Fails if a PMU cannot filter. */
int filter_apply(struct query *query, const struct filter *filter, uint32_t usual);
/* Fails with -EINVAL because `what` has a meaning only for sampling. */
int filter_refuse_sampling(struct query *query, const char *what);
/* libpfm's words for perf's letters, "u:mh" for "uH", for the caller to free; else NULL. */
char *filter_spell_out(const char *letters);
