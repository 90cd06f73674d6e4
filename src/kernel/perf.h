/* The perf system calls, with the contracts of kernel.h. No other module makes them. */
#pragma once

#include "kernel/kernel.h"

/* Whether an event may be opened: 0, or the negative errno to give for it. */
typedef int perf_vet(void *context, const struct event_attr *event);

/* Only ever counts: nothing is sampled, pinned or inherited. `vet` may be NULL. */
void perf_open_group(const struct group_request *request, perf_vet *vet, void *context, int *fds);
int perf_enable(int fd, bool on);
int perf_read(int fd, uint64_t *words, size_t capacity);
