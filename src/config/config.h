/* Configuration text to a syntax tree. Knows nothing of the machine. See perfevent.conf(5). */
#pragma once

#include "base/array.h"
#include "base/cpuset.h"
#include "base/diag.h"
#include "base/file.h"
#include "base/units.h"

enum placement_kind {
    PLACE_DEFAULT, /* nothing was written */
    PLACE_CPU,
    PLACE_CPU_RR,
    PLACE_NODE,
    PLACE_NODE_RR,
    PLACE_LIST,
};

struct placement {
    enum placement_kind kind;
    struct cpuset list;
};

struct config_event {
    struct place where;
    char *spelling;
    char *name;                 /* from name=, also when written among perf's terms; or NULL */
    struct placement placement; /* in a group, the group's */
    struct strings parameters;  /* "chip=1" for chip:1, and "rawcode=0x1e"; keys in lower case */
    unsigned group;             /* the same number on the members of one {group}; otherwise 0 */
};

/* One summand of a portable metric, with $NAME expanded, or one member of a derived metric. */
struct config_term {
    struct place where;
    char *spelling;
    double weight; /* 1 if none was written */
    bool perf_scale;
    /* A member's only option was an unsigned integer. It is in `weight`, but may mean a CPU. */
    bool lone_integer;
    struct placement placement;
};

/* A portable metric's definition, or one of the `||` alternatives of a derived metric. */
struct config_formula {
    struct place where;
    char *name;  /* NULL in a derived section */
    bool broken; /* a line of it was refused, so it must not be served in part */
    ARRAY(struct config_term) terms;
};

struct config_use {
    struct place where;
    char *value; /* a set's name, or a vendor path made absolute */
};

struct config_range {
    uint64_t first;
    uint64_t last;
};

/* KEY=VALUE in a match line. `ranges` is empty unless the value is a list of numbers. */
struct config_condition {
    char *key; /* lower case */
    char *value;
    ARRAY(struct config_range) ranges;
};

struct config_match {
    ARRAY(struct config_condition) conditions;
};

enum config_smt {
    SMT_ANY,
    SMT_ON,
    SMT_OFF,
};

struct config_counters {
    char *pmu;        /* a glob */
    uint64_t allowed; /* one bit per counter; 0 for `none` */
    uint64_t code;
    uint64_t mask; /* 0 if there is no code= */
    enum config_smt smt;
    unsigned width; /* 1 or 2 */
    unsigned group; /* 0 if there is no group= */
};

struct config_same {
    ARRAY(uint64_t) codes;
};

struct config_recode {
    char *event;
    uint64_t code;
    bool refuse;
};

enum section_kind {
    SECTION_ANY,     /* lines above a file's first header */
    SECTION_MACHINE, /* [names] */
    SECTION_DYNAMIC,
    SECTION_DERIVED, /* names holds the one name, as typed */
    SECTION_FAMILY,
    SECTION_SET, /* names holds the machines, sets the sets */
    SECTION_CGROUPS,
};

struct config_section {
    enum section_kind kind;
    struct place where;
    struct strings names;
    struct strings sets;
    ARRAY(struct config_event) events;
    ARRAY(struct config_formula) formulas;
    ARRAY(struct config_use) uses;
    ARRAY(struct config_use) vendors;
    char *reservation_group;

    ARRAY(struct config_match) matches;
    struct strings tables;
    ARRAY(struct config_counters) counters;
    ARRAY(struct config_same) sames;
    ARRAY(struct config_recode) recodes;
    bool has_watchdog;
    uint64_t watchdog;

    struct strings paths;
    unsigned limit; /* of cgroups, with the default filled in */
};

/* A portable metric's declaration. */
struct config_metric {
    struct place where;
    char *name;
    bool per_cpu;
    enum unit unit;
    char *help;
};

struct config {
    /* In file order, then the built-in family sections that the files did not replace. */
    ARRAY(struct config_section) sections;
    ARRAY(struct config_metric) metrics; /* built-in ones included; each name once */
    struct strings files;    /* each file read or tried, as named; places point into this */
    struct strings patterns; /* each include, as an absolute glob: a new match is a change too */
};

/*
 * A bad line costs that line only, with an error. NULL, with an error, if the main file cannot be
 * read or a limit is passed. `opener` may be NULL.
 */
struct config *config_load(const char *path, const struct file_opener *opener, struct diags *diags);
/* The same for text in memory, as if it had been read from `path`. "" gives just the built-ins. */
struct config *config_parse(const char *path, const char *text, struct diags *diags);
void config_free(struct config *config);
