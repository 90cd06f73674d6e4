/* The agent as a process: its privileges, and the loop that feeds it changes and requests. */
#pragma once

#include "agent/agent.h"
#include "agent/cgroups.h"
#include "agent/report.h"
#include "agent/reservations.h"

struct service_options {
    const char *config_path;
    const char *lock_path;
    const char *user;
    struct plan_options plan; /* service_open() fills in the file limit */
};

struct service;

/*
 * Raises the open-file limit, starts the opener, makes the lock file, and becomes the user, with no
 * capabilities. Without privilege it does what it can. NULL, with a diagnostic, if it cannot go on.
 * The caller shows the diagnostics once it has a log.
 */
struct service *service_open(const struct service_options *options, struct diags *diags);
/* Loads the configuration and opens counters for a moment. Messages go to stderr. */
void service_start(struct service *service);
/*
 * Calls `serve` whenever `fd` is readable, with pending changes taken in and agent_begin() called,
 * until it returns a negative number or a signal ends the agent. Returns the exit status.
 */
int service_run(struct service *service, int fd, int (*serve)(void *context), void *context);
void service_close(struct service *service);

/* Valid from service_start() on. */
struct agent *service_agent(const struct service *service);
struct report *service_report(const struct service *service);
/* What is wrong with the lock, hotplug and the watch on the files. It is kept up to date. */
const struct strings *service_problems(const struct service *service);
const struct cgroups *service_cgroups(const struct service *service);
const struct reservations *service_reservations(const struct service *service);
