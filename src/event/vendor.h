/* Events from vendors' JSON files: Intel's perfmon, and the kernel's pmu-events. */
#pragma once

#include "event/catalog.h"
#include "event/terms.h"

struct vendor;

struct vendor *vendor_new(const struct machine *machine);
void vendor_free(struct vendor *vendor);
/* See resolver_add_vendor(). Of two events with one name on one PMU, the first stands. */
void vendor_add(struct vendor *vendor, const char *path, struct place where, struct diags *diags);

/* `NAME:modifiers`, on every PMU that has it. */
int vendor_resolve(const struct vendor *vendor, struct query *query, const char *text);
/* Fills in an event's fields on one PMU, or passes if it has no such event. */
int vendor_fields(const struct vendor *vendor, struct query *query, const struct pmu *pmu,
                  const char *name, struct fields *fields);

void vendor_suggest(const struct vendor *vendor, struct nearest *nearest);
void vendor_walk(const struct vendor *vendor, const struct catalog_visitor *visitor);
