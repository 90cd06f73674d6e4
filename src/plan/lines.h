/* Event lines to series. */
#pragma once

#include "plan/draft.h"

/* Which core PMUs the machine sections have put events on. Zeroed at first; free `taken.at`. */
struct core_claims {
    ARRAY(const struct pmu *) taken;
};

/*
 * Adds the event lines of a section. With `claims`, its events on a core PMU that an earlier
 * section has taken are skipped. Returns whether any were.
 */
bool lines_add(struct draft *draft, const struct config_section *section,
               struct core_claims *claims);
/* Adds an event line of a set, quietly, on the CPUs where no other line has given its name. */
void lines_add_alias(struct draft *draft, const struct config_event *line);
/* Names every sysfs event that no line has named, as a [dynamic] section does in the stock agent.
 */
void lines_add_dynamic_names(struct draft *draft);
