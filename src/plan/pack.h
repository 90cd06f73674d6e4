/* Packs a draft's counters into bundles: as few as the PMUs can run, so that a fetch reads little.
 */
#pragma once

#include "plan/draft.h"

void pack_counters(struct draft *draft);
