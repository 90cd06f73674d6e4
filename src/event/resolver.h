/* An event's name, in any spelling, to its encodings on one machine. */
#pragma once

#include "event/attr.h"
#include "machine/machine.h"

struct resolver;

/* One kernel event on one PMU. */
struct encoding {
    const struct pmu *pmu;
    struct event_attr attr;
    /* The PMU's own code: config[0], or for a generic hardware event what sysfs says it maps to. */
    uint64_t code;
    bool has_code;
    int only_cpu; /* -1, or the one CPU to count on: a powercap zone's home, or libpfm's :cpu=N */
};

struct resolution {
    ARRAY(struct encoding) encodings; /* several for a wildcard, a hybrid CPU or powercap */
    double scale;       /* to apply to the count; 1 for stock spellings, except RAPL: names */
    double sysfs_scale; /* what perf_scale means: the event's .scale, or 0 if it has none */
    bool real;          /* `scale` or `unit` comes from sysfs, so values are not plain counts */
    bool level;         /* a reading and not a count: .snapshot, or a RAPL: power limit */
    char *unit;         /* the .unit if `real`, or NULL */
    char *suffix;       /* what POWER's parameters add to the metric name ("_chip_1"), or NULL */
    char *description;  /* may be NULL */
    /* On failure: the cause and remedy, with the nearest right names. */
    char *why;
};

struct resolver_request {
    const char *spelling;
    const struct strings *parameters; /* "chip=1", "rawcode=0x1e"; may be NULL */
    bool dynamic;                     /* under [dynamic], where pmu.event is tried first */
    bool unfiltered; /* in a set: exclude nothing that the spelling does not itself exclude */
    bool quick;      /* the caller will not show suggestions, so none are sought */
};

/* `machine` is borrowed. `tables` are the family's libpfm tables, best first, and may be empty. */
struct resolver *resolver_new(const struct machine *machine, const struct strings *tables);
void resolver_free(struct resolver *resolver);
/* libpfm's encoding of EVENT or EVENT:MASK is wrong here: use `code`, or refuse it. */
void resolver_recode(struct resolver *resolver, const char *event, uint64_t code, bool refuse);
/* Adds a vendor's JSON event file, or a directory of them. */
void resolver_add_vendor(struct resolver *resolver, const char *path, struct place where,
                         struct diags *diags);

/*
 * Returns 0, or with `why` set: -ENOENT for an unknown name, -EINVAL for a wrong form, -ENODEV if
 * the kernel has no PMU for it, -ENOTSUP if it cannot be resolved away from the captured machine.
 * Either way the caller clears the resolution.
 */
int resolver_resolve(struct resolver *resolver, const struct resolver_request *request,
                     struct resolution *resolution);
void resolution_clear(struct resolution *resolution);

/* Appends the libpfm tables in use here, split by whether the kernel has the PMU behind them. */
void resolver_tables(const struct resolver *resolver, struct strings *usable,
                     struct strings *unusable);
/* Whether libpfm has a table of this name, for this CPU or any other. */
bool resolver_knows_table(const struct resolver *resolver, const char *name);
/* libpfm's table for this CPU model, or NULL if it has none. */
const char *resolver_model_table(const struct resolver *resolver);
/* Appends every "pmu.event" that a [dynamic] section gives a name, the nine software ones too. */
void resolver_dynamic_names(const struct resolver *resolver, struct strings *spellings);
