/* The table of metrics: each row has a name or a pattern of names, a descriptor, help and a getter.
 */
#pragma once

#include "pmda/exports.h"
#include "pmda/pcp.h"

/* What a getter is asked: one metric, in one fetch by one client. */
struct query {
    const struct exports *exports;
    const struct binding *binding; /* NULL for a fixed name */
    bool interrupted; /* a reservation is in force, or one has ended and this client was not told */
    bool told;        /* set by the getter that tells it */
    bool ratios_withheld;
};

/* The parts of a descriptor that come from the id's shape and not from the row. */
enum {
    SHAPED_TYPE = 1 << 0, /* a double if the shape is real */
    SHAPED_SEMANTICS = 1 << 1,
    SHAPED_UNITS = 1 << 2,
    SHAPED_INDOM = 1 << 3,
};

/* Which of a kind's ids have this metric. */
enum scope {
    SCOPE_ALL,
    SCOPE_PER_CPU,
    SCOPE_WANTED, /* all have it, but it is listed only for events that were asked for */
};

struct metric {
    /* Under "perfevent.": the fixed name, or what comes before an id's name. */
    const char *name;
    const char *suffix; /* what comes after the id's name; NULL for a fixed name */
    enum id_kind kind;
    enum scope scope;
    uint32_t number; /* cluster and item, or what is added to the id's number */
    unsigned shaped;
    int type;
    int semantics;
    pmUnits units;
    uint32_t indom;
    const char *summary; /* one line */
    const char *help;    /* what follows it in the long text, or NULL */
    /*
     * False if there is no value. `at` is a position in the series' CPUs where the instances are
     * CPUs, and otherwise in the instance domain. The caller frees a string.
     */
    bool (*get)(struct query *query, size_t at, pmAtomValue *value);
};

/* One metric name. */
struct leaf {
    const struct metric *metric;   /* NULL if there is no such metric */
    const struct binding *binding; /* NULL for a fixed name */
};

/* The rows end with one that has no name. */
extern const struct metric metric_table[];

/* `binding` may be NULL. The leaf has no metric unless this row applies to that id. */
struct leaf leaf_of(const struct metric *metric, const struct binding *binding);
struct leaf leaf_by_pmid(const struct exports *exports, pmID pmid);
pmID leaf_pmid(struct leaf leaf, unsigned domain);
/* A serial number, or INDOM_NONE. */
uint32_t leaf_indom(struct leaf leaf);
int leaf_type(struct leaf leaf);
pmDesc leaf_describe(struct leaf leaf, unsigned domain);
