/* What one object of a vendor's JSON file means to the kernel. */
#pragma once

#include "event/terms.h"

#include <jansson.h>

/* A field's text, or NULL if it is absent or one of the vendors' words for "none". */
const char *vendor_entry_text(const json_t *entry, const char *key);
/* The PMU of a Unit, as boxes_find() takes it, for the caller to free. */
char *vendor_entry_pmu(const char *unit);
/* Fails if anything that the entry asks for cannot be told to this PMU. */
int vendor_entry_encode(struct query *query, const json_t *entry, const struct pmu *pmu,
                        struct fields *fields);
