/* Labels. Each function sets *sets to what a label method returns, or leaves it NULL. */
#pragma once

#include "pmda/indoms.h"
#include "pmda/metrics.h"

void labels_of_item(struct leaf leaf, pmLabelSet **sets);
void labels_of_indom(const struct indom *indom, pmLabelSet **sets);
/* Returns how many sets there are: one for each instance, or none. */
int labels_of_instances(const struct indom *indom, pmLabelSet **sets);
