#include "count/cell.h"

#include <stddef.h>

static uint64_t estimate(const struct cell *cell, double factor)
{
    uint64_t counted = cell->raw - cell->mark;
    double scaled = (double)counted * factor + 0.5;

    return cell->base + (factor == 1 || scaled >= 0x1p63 ? counted : (uint64_t)scaled);
}

/* An early estimate can be a little high. The total then waits for the later ones to catch up. */
static void raise_total(struct cell *cell, uint64_t estimate)
{
    if ((int64_t)(estimate - cell->total) > 0)
        cell->total = estimate;
}

static void commit(struct cell *cell, double factor)
{
    cell->base = estimate(cell, factor);
    cell->mark = cell->raw;
    raise_total(cell, cell->base);
}

void cell_advance(struct cell *cell, uint64_t raw, const struct meter *meter, struct step step)
{
    if (cell->level) {
        cell->total = cell->base = cell->mark = cell->raw = raw;
        return;
    }
    if (step.close_factor != 0)
        commit(cell, step.close_factor);
    cell->raw = raw;
    if (step.commit)
        commit(cell, meter->factor);
    else if (meter->phase == PHASE_RUNNING)
        raise_total(cell, estimate(cell, meter->factor));
}

void cell_rebase(struct cell *cell, uint64_t raw, const struct meter *meter)
{
    commit(cell, meter->factor);
    cell->before.count += cell->raw - raw;
    cell->mark = cell->raw = raw;
}

void cell_join(struct cell *cell, struct group *group, uint64_t now_ns)
{
    if (cell->closed_at_ns && now_ns > cell->closed_at_ns)
        cell->closed_ns += now_ns - cell->closed_at_ns;
    cell->group = group;
    cell->error = 0;
}

void cell_leave(struct cell *cell, const struct meter *meter, uint64_t last_alive_ns)
{
    cell_rebase(cell, 0, meter);
    cell->before.times.enabled_ns += meter->last.enabled_ns;
    cell->before.times.running_ns += meter->last.running_ns;
    cell->closed_at_ns = last_alive_ns;
    if (meter->phase != PHASE_NEW)
        cell->starved = meter->phase == PHASE_STARVED;
    cell->warm = false;
    cell->group = NULL;
}
