/* Answers pmcd's requests from an agent. The methods can also be called with no pmcd. */
#pragma once

#include "agent/report.h"
#include "pmda/exports.h"
#include "pmda/pcp.h"

/* All borrowed. The agent's plans must be vetted by exports_vet() with this record. */
struct server_options {
    struct agent *agent;
    const struct cgroups *cgroups;           /* NULL for none */
    const struct reservations *reservations; /* likewise */
    const struct strings *problems;          /* of the process; likewise */
    struct record *record;
    struct report *report;
};

struct server;

/*
 * Installs the methods in an interface 7 that pmdaDaemon() has set up. Call agent_begin() before
 * each request. A fetch's result is the server's, and lasts until the next fetch.
 */
struct server *server_new(pmdaInterface *dispatch, const struct server_options *options);
void server_free(struct server *server);
