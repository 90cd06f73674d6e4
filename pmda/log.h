/* Opens the agent's log as stderr, without root following a path that another user controls. */
#pragma once

#include "pmda/pcp.h"

#include <stdbool.h>

/* Before privilege is dropped. Returns false, having done nothing, unless that is safe for root. */
bool log_open_privileged(pmdaInterface *dispatch);
/* After the drop, if the first did nothing. The user may still be root, with no capabilities. */
void log_open_unprivileged(pmdaInterface *dispatch);
