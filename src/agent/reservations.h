/* Who has asked for the hardware counters, through perfalloc or the stock lock file. */
#pragma once

#include "agent/report.h"
#include "base/cpuset.h"

#include <stdint.h>
#include <sys/types.h>

struct holder {
    int id; /* never used again while the agent runs */
    pid_t pid;
    uid_t uid;
    struct cpuset cpus; /* empty for the whole machine */
    char *description;  /* one line: user, process and CPUs */
};

struct reservations;

size_t reservations_count(const struct reservations *reservations);
/* Valid until the loop runs again. */
const struct holder *reservations_at(const struct reservations *reservations, size_t at);
/* How many have begun since the agent started. Less the count, that is how many have ended. */
uint64_t reservations_total(const struct reservations *reservations);

/* The rest is for the service, which owns the object. */

struct reservations_options {
    const char *lock_path;
    size_t client_limit; /* how many descriptors clients may take up */
    /* As counters_yield(): the hardware is free on return. */
    void (*yield)(void *context, const struct cpuset *core, const struct cpuset *uncore);
    void *context;
};

/* Makes the lock file and the socket. What fails is noted, and done without. */
struct reservations *reservations_open(const struct reservations_options *options,
                                       struct diags *diags);
void reservations_close(struct reservations *reservations);
/* Starts to take requests. The report is borrowed. */
void reservations_start(struct reservations *reservations, struct report *report);
/* Sets the machine's CPUs, and the group that may reserve (NULL for anyone). Both are copied. */
void reservations_configure(struct reservations *reservations, const struct cpuset *present,
                            const char *group);
/* Call reservations_work() when this is readable, and at the deadline. */
int reservations_fd(const struct reservations *reservations);
uint64_t reservations_deadline_ns(const struct reservations *reservations);
/* Does a bounded amount, and never waits for a client. */
void reservations_work(struct reservations *reservations);
/* Before a request: catches a lock taken between two looks, or long after the file was opened. */
void reservations_refresh(struct reservations *reservations);
/* Gives a group's id, or -1. Returns what is wrong with it, for the caller to free; or NULL. */
char *reservations_find_group(const char *group, gid_t *gid);
/* What is wrong with the configured group, borrowed; or NULL. */
const char *reservations_problem(const struct reservations *reservations);
