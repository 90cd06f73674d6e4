/* Terms such as "event=0x3c,umask=1", laid into config words by a PMU's sysfs formats. */
#pragma once

#include "event/query.h"

/* Zeroed, it holds no terms. */
struct fields {
    uint64_t config[4];
    uint64_t covered[4]; /* the bits of every field that was set, even to 0 */
};

/* The bits of a term, as sysfs gives them, or NULL. config to config3 are terms of every PMU. */
const char *terms_format(const struct pmu *pmu, const char *name);
/* Sets one field. Fails if the PMU has no such term or the value does not fit. */
int terms_set(struct query *query, const struct pmu *pmu, const char *name, uint64_t value,
              struct fields *fields);
/* The same for "name=value", or "name" which means 1. */
int terms_set_text(struct query *query, const struct pmu *pmu, const char *term,
                   struct fields *fields);
/* The same for a list separated by commas. */
int terms_set_list(struct query *query, const struct pmu *pmu, const char *list,
                   struct fields *fields);
/* Replaces the fields of `base` that `over` covers. */
void terms_override(struct fields *base, const struct fields *over);
