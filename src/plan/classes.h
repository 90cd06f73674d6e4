/* Sorts CPUs into classes that count the same events, so that each class is planned once. */
#pragma once

#include "plan/draft.h"

struct classes {
    const struct cpuset **at;
    size_t count;
};

/* Each CPU set of the draft is a union of some of the classes. The caller frees `at`. */
struct classes classes_of(const struct draft *draft);
