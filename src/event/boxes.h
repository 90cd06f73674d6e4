/* From the PMU part of a spelling to the kernel's PMUs: one, or all the boxes of one kind. */
#pragma once

#include "event/query.h"

/* Zeroed, it is empty; free(boxes.at) releases it. */
struct boxes {
    const struct pmu **at;
    size_t count;
};

/*
 * Appends the PMUs that `name` stands for: a PMU's name; `cpu` for a lone core PMU; a kind, with or
 * without "uncore_"; or a glob, whose wildcards stand for box numbers or for core PMUs.
 */
void boxes_find(const struct machine *machine, const char *name, struct boxes *boxes);
/* Says why boxes_find() found nothing, and returns the error. */
int boxes_explain(struct query *query, const char *name);
/* How to write this PMU and its sibling boxes, for the caller to free; NULL but for the first. */
char *boxes_spelling(const struct machine *machine, const struct pmu *pmu);
