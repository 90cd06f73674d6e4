/* A {group} from the configuration: which counters it ties together, or why it cannot be one. */
#pragma once

#include "plan/draft.h"

/*
 * `members` holds the parts of each of `count` events. On success their counters exist and are
 * tied, and the parts are adjusted to name those counters. Otherwise returns the reason, for the
 * caller to free, and the draft is unchanged.
 */
char *ties_add(struct draft *draft, struct parts *members, size_t count);
