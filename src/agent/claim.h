/* perfalloc's side of a reservation: getting it, and keeping it while agents come and go. */
#pragma once

#include "base/cpuset.h"

struct claim {
    const char *lock_path;     /* borrowed */
    bool lock_needed;          /* a missing lock file is a mistake, and not the lack of an agent */
    const struct cpuset *cpus; /* borrowed; empty for the whole machine */
    int lock_fd;
    int socket;
    bool granted;
    bool refused;
};

/* Returns NULL once the counters are free, or else the reason, for the caller to free. */
char *claim_acquire(struct claim *claim);
/*
 * Call this when `socket` is readable, or claim_timeout_ms() after the last call. Returns NULL, or
 * once a new agent's reason for refusing, for the caller to free.
 */
char *claim_keep(struct claim *claim);
int claim_timeout_ms(const struct claim *claim);
void claim_release(struct claim *claim);
