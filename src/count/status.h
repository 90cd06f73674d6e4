/* Whether a cell has a value, and if not, why. */
#pragma once

#include "count/site.h"

enum state status_of(const struct counters *bank, const struct cell *cell);
/* The slow path of status_poll(). */
bool status_poll_troubled(struct counters *bank, struct cell *cell);

/* Reads the cell's group if this epoch has not, and returns whether the cell has a value. */
static inline bool status_poll(struct counters *bank, struct cell *cell)
{
    struct group *group = cell->group;

    if (group)
        group_refresh(bank, group);
    if (group && group->state <= STATE_MULTIPLEXED && !group->extra)
        return true;
    return status_poll_troubled(bank, cell);
}
