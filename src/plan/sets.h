/* Sets, and the portable metrics that they define. */
#pragma once

#include "plan/draft.h"

/* A definition that did not work out. */
struct set_miss {
    const struct config_use *use;
    const struct series *series;
    char *why;
    bool no_room; /* the machine could give it, so this is an error and not a note */
};

/* The sets that one layout uses. Zeroed at first. */
struct sets {
    ARRAY(const struct config_section *) added;
    ARRAY(struct set_miss) misses;
    struct strings used;
};

/* Lists in the plan the sets that are defined for this machine. */
void sets_list(struct planner *planner);
/* Gives the layout a series for every declared metric. */
void sets_declare(struct draft *draft);
void sets_use(struct draft *draft, struct sets *sets, const struct config_use *use);
/* Adds the sets' event lines, notes what they could not give, and frees the state. */
void sets_finish(struct draft *draft, struct sets *sets);
