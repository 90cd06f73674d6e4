/* A [name:derived] section to a series. */
#pragma once

#include "plan/draft.h"

/* Call after every event line has been added: the order of sections does not matter. */
void derived_add(struct draft *draft, const struct config_section *section);
