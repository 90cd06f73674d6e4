/*
 * The values of series. Each accumulates the growth of its cells, so that it never goes back when a
 * new plan gives it other cells or CPUs, or drops its name for a while.
 */
#pragma once

#include "count/bank.h"

/* Before the layout changes: gives a ledger to each series whose values a client has seen. */
void ledgers_prepare(struct counters *bank);
/* Moves the ledgers to the bank's new layout and cells, while the old ones are still alive. */
void ledgers_carry(struct counters *bank, const struct layout *old_layout);
void ledgers_free(struct counters *bank);
