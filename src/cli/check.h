/* What --check has found, and its two printers. */
#pragma once

#include "cli/trial.h"

struct check {
    const struct agent *agent;
    struct trial trial;
    size_t errors; /* in the configuration and the plan */
};

void check_print_text(const struct check *check);
void check_print_json(const struct check *check);
