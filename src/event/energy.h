/* Energy by its other names: the stock agent's RAPL:, libpfm's RAPL_ENERGY_, and powercap's. */
#pragma once

#include "event/catalog.h"
#include "event/query.h"

/* `RAPL:PACKAGE_ENERGY` in mJ, the limits in mW, and `RAPL_ENERGY_PKG` in the kernel's counts. */
int energy_resolve(struct query *query, const char *text);
/* An event of the powercap PMU, such as energy-pkg, in microjoules with a sysfs_scale to joules. */
int energy_resolve_powercap(struct query *query, const char *name);
/* True for the libpfm tables whose events these are. */
bool energy_is_table(const char *name);

void energy_suggest(struct nearest *nearest);
void energy_walk(const struct machine *machine, const struct catalog_visitor *visitor);
