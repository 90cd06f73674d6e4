/* Help text, made on demand from a metric's row and the series behind it. The caller frees it. */
#pragma once

#include "pmda/metrics.h"

char *help_one_line(struct leaf leaf);
char *help_text(const struct exports *exports, struct leaf leaf);
