/* Which section names match this machine, and so which sections apply. */
#pragma once

#include "plan/planner.h"

/* Fills in the plan's names, and a verdict on each machine section. */
void sections_match(struct planner *planner);
