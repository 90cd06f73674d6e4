/* Which of libpfm's tables describe a machine, and the kernel PMU behind each. */
#pragma once

#include "event/libpfm.h"
#include "machine/machine.h"

enum table_kind {
    TABLE_MODEL,       /* the core events of one CPU model */
    TABLE_UNCORE,      /* one box */
    TABLE_ENERGY,      /* energy.c stands in for it */
    TABLE_ARCHITECTED, /* what all of Intel's cores share */
};

struct table {
    char *name;
    const char *description;
    enum table_kind kind;
    int first_event;       /* -1 if the captured machine's libpfm had it and ours does not */
    const struct pmu *pmu; /* NULL if the kernel lacks it */
};

struct tables {
    ARRAY(struct table) used; /* in the order in which a name without a table is sought */
    struct strings aliases; /* the family's better names for the model table, which libpfm lacks */
    struct strings held;    /* every table in this libpfm, for whichever CPU */
};

/* Appends the tables that libpfm detects on a machine, or detected when it was captured. */
void tables_detected(const struct sysfs *sysfs, struct strings *names);

/* `family` names the model's table, best first, and overrules detection unless it is empty. */
void tables_choose(struct tables *tables, const struct machine *machine,
                   const struct strings *family);
void tables_clear(struct tables *tables);
/* By name or alias in any letter case, or NULL. */
const struct table *tables_find(const struct tables *tables, const char *name);
/* NULL if there is none for this CPU model. */
const struct table *tables_model(const struct tables *tables);
/* The first table for a box of the same kind, which has the same events. It may be `table`. */
const struct table *tables_first_box(const struct tables *tables, const struct table *table);
/* Why a table without a PMU cannot count, for the caller to free. */
char *tables_why_not(const struct machine *machine, const struct table *table);
