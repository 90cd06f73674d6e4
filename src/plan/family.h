/* What the family sections say about this machine: its names, and which counters events can use. */
#pragma once

#include "plan/plan.h"

struct family {
    const struct machine *machine;
    ARRAY(const struct config_section *) sections; /* those that fit */
    struct strings names;
    struct strings tables;
};

/* Which of a PMU's counters an event can use. */
struct constraint {
    bool known;
    uint64_t allowed; /* one bit per counter; 0 if it needs none */
    unsigned width;
    unsigned group; /* the most events in a group, or 0 */
};

/* Both arguments are borrowed. */
void family_init(struct family *family, const struct config *config, const struct machine *machine);
void family_release(struct family *family);

/* With a NULL `code`, the PMU's general counters. */
struct constraint family_constraint(const struct family *family, const struct pmu *pmu,
                                    const uint64_t *code);
enum resource family_resource(const struct family *family, const struct pmu *pmu);
/* What the NMI watchdog takes from a PMU; `allowed` is 0 if nothing. */
struct constraint family_watchdog(const struct family *family, const struct pmu *pmu);
/* The codes that count the same as this event, its own included; or NULL. */
const struct config_same *family_equivalents(const struct family *family,
                                             const struct encoding *encoding);
