/* The diagnostics of the configuration and of the plan, as one list for people to read. */
#pragma once

#include "agent/agent.h"

/* The texts of this severity, by file and line, each once. The caller clears them. */
struct strings messages_of(const struct agent *agent, enum severity severity);
/* How many errors there are, those past DIAG_LIMIT included. */
size_t messages_error_count(const struct agent *agent);
