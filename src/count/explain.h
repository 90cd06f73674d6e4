/* Why a counter has no exact value, in the user's terms and with the remedy. */
#pragma once

#include "count/bank.h"

/* `error` is a positive errno, for STATE_FAILED. The caller frees. */
char *explain(const struct counters *bank, const struct cell *cell, enum state state, int error);
