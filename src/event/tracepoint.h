/* Tracepoints, through tracefs wherever it is mounted. */
#pragma once

#include "event/catalog.h"
#include "event/query.h"

/* The kernel's list, read when a name is first not found as typed. Zeroed, it is unread. */
struct tracepoints {
    bool read;
    int error;            /* 0, or why there is no list */
    struct strings names; /* system:name, sorted without regard to case */
};

void tracepoints_clear(struct tracepoints *tracepoints);

/* `system:name` and modifiers. Passes on what is not found. */
int tracepoint_resolve(struct tracepoints *tracepoints, struct query *query, const char *text);
/* Says why it was not found, or passes if the text is unlikely to mean a tracepoint. */
int tracepoint_explain(struct tracepoints *tracepoints, struct query *query, const char *text);
/* Offers the names, if they have been read. */
void tracepoint_suggest(const struct tracepoints *tracepoints, struct nearest *nearest);
void tracepoint_walk(const struct machine *machine, const struct catalog_visitor *visitor);
