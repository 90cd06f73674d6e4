/* The events that the kernel numbers alike on every CPU (hardware, cache, software), and raw codes.
 */
#pragma once

#include "event/catalog.h"
#include "event/query.h"

/* `cycles:u`, `PERF_COUNT_HW_CACHE_LL:READ:MISS`, `page-faults.u`; without any `perf::`. */
int generic_resolve(struct query *query, const char *text);
/* `r01c2:u`, and `RAW:name` with the parameter rawcode. */
int generic_resolve_raw(struct query *query, const char *text);

/* Finds a software event, taking '_' for '-'. Returns its description, or NULL. */
const char *generic_software(const char *name, uint64_t *config);
/* What core PMUs call a hardware event in sysfs (cpu-cycles for cycles), or NULL. */
const char *generic_sysfs_name(const char *name);
/* Appends software.NAME for the nine software events that the stock agent names. */
void generic_dynamic_names(struct strings *spellings);

/* Offers every name; or, given a prefix and a suffix, the software events between them. */
void generic_suggest(struct nearest *nearest);
void generic_suggest_software(struct nearest *nearest, const char *prefix, const char *suffix);
void generic_walk(const struct machine *machine, const struct catalog_visitor *visitor);
