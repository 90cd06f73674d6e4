/* On which CPUs an event is counted. */
#pragma once

#include "plan/planner.h"

/* NULL, or why the placement cannot be honoured here, for the caller to free. */
char *placement_check(const struct machine *machine, const struct placement *placement);
/* May be empty. `turn` numbers the round-robin placements of a section. */
const struct cpuset *placement_cpus(struct planner *planner, const struct placement *placement,
                                    size_t turn, const struct encoding *encoding);
