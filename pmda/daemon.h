/* The agent under pmcd, from start to end. */
#pragma once

#include <stdbool.h>

enum transport {
    TRANSPORT_PIPE,
    TRANSPORT_INET,
    TRANSPORT_IPV6,
    TRANSPORT_UNIX,
};

/* Where a pointer is NULL, or the domain 0, the default applies. */
struct daemon_options {
    const char *config_path; /* absolute, and never NULL */
    const char *log_path;
    const char *user;
    const char *debug; /* PCP's debug options */
    int domain;
    enum transport transport;
    char *address; /* a port's number or name, or a socket's path */
    bool compatible_names;
};

/* The user that the agent becomes. */
const char *daemon_user(const struct daemon_options *options);
/* Returns the exit status. */
int daemon_run(const struct daemon_options *options);
