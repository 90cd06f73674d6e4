/* The events and terms that a kernel PMU exports in sysfs. */
#pragma once

#include "event/catalog.h"
#include "event/vendor.h"

/* perf's `pmu/event,term=1/modifiers`, to which .scale, .unit and .snapshot apply. */
int exported_resolve_slashed(const struct vendor *vendor, struct query *query, const char *text);
/* The stock `pmu.event`, in plain counts. Passes on what is not found. */
int exported_resolve_dotted(struct query *query, const char *text);
/* Says why it was not found, or passes if the text is unlikely to mean one. */
int exported_explain_dotted(struct query *query, const char *text);
/* A core PMU's event by its name alone, such as slots. */
int exported_resolve_bare(struct query *query, const char *text);

void exported_suggest(const struct machine *machine, struct nearest *nearest);
void exported_walk(const struct machine *machine, const struct catalog_visitor *visitor);
