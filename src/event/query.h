/* One request on its way through the spellings, and what they all use to answer it. */
#pragma once

#include "base/nearest.h"
#include "event/resolver.h"

/* What a spelling's module returns for text that is not its own, beside 0 and negative errnos. */
enum {
    QUERY_PASS = 1
};

struct query {
    const struct machine *machine;
    const struct resolver_request *request;
    struct resolution *resolution;
    bool suggest; /* seek the nearest right names on failure */
};

/* Records the cause, in place of any earlier one, and returns `error`. */
int query_fail(struct query *query, int error, const char *format, ...) PRINTF_LIKE(3, 4);
/* Finishes `nearest` and appends its suggestions to the cause. True if there were any. */
bool query_suggest(struct query *query, struct nearest *nearest);
/* Fails with -ENODEV and the reason why there is no core PMU. */
int query_no_core(struct query *query);
/* Adds an event of the PMU's own type. The result is valid until the next is added. */
struct encoding *query_add(struct query *query, const struct pmu *pmu, const uint64_t config[4],
                           uint32_t exclude);
/* The value of one of the request's parameters, or NULL. */
const char *query_parameter(const struct query *query, const char *key);

/* True if the first `length` characters of `text` are all of `name`, in any letter case. */
bool query_word_is(const char *text, size_t length, const char *name);
/* What follows `prefix`, in any letter case, or NULL if the text does not start with it. */
const char *query_after(const char *text, const char *prefix);
