#include "plan/fit.h"

#include <string.h>

struct demand fit_demand(const struct family *family, const struct encoding *encoding)
{
    struct constraint own =
        family_constraint(family, encoding->pmu, encoding->has_code ? &encoding->code : NULL);
    const struct config_same *same = family_equivalents(family, encoding);
    struct demand demand = {.own = own.allowed, .either = own.allowed, .width = own.width};

    if (same)
        array_each (code, &same->codes)
            demand.either |= family_constraint(family, encoding->pmu, code).allowed;
    return demand;
}

struct fit fit_start(const struct family *family, const struct pmu *pmu)
{
    struct constraint watchdog = family_watchdog(family, pmu);
    struct fit fit = {0};

    memset(fit.sitter, -1, sizeof(fit.sitter));
    fit_add(&fit, (struct demand){.own = watchdog.allowed, .width = 1}, false);
    return fit;
}

/* Finds an augmenting path, as in bipartite matching. It recurses once per counter at most. */
// NOLINTNEXTLINE(misc-no-recursion)
static bool seat(struct fit *fit, int event, uint64_t *tried)
{
    for (uint64_t left; (left = fit->wishes[event] & ~*tried);) {
        int counter = __builtin_ctzll(left);

        *tried |= UINT64_C(1) << counter;
        if (fit->sitter[counter] < 0 || seat(fit, fit->sitter[counter], tried)) {
            fit->sitter[counter] = (int8_t)event;
            return true;
        }
    }
    return false;
}

bool fit_add(struct fit *fit, struct demand demand, bool move)
{
    if (!demand.own)
        return true;

    struct fit next = *fit;
    for (unsigned i = 0; i < demand.width; i++) {
        uint64_t tried = 0;

        if (next.count == FIT_COUNTERS)
            return false;
        next.wishes[next.count] = move ? demand.either : demand.own;
        if (!seat(&next, next.count++, &tried))
            return false;
    }
    *fit = next;
    return true;
}

uint64_t fit_seat(const struct fit *fit, int event)
{
    for (int counter = 0; counter < FIT_COUNTERS; counter++)
        if (fit->sitter[counter] == event)
            return UINT64_C(1) << counter;
    return 0;
}
