/* The kernel's notices that a CPU, a PMU or a powercap zone has come or gone. */
#pragma once

#include "base/cpuset.h"

#include <stdint.h>

/* What has happened since the machine was last read. Zeroed, nothing has. */
struct hotplug_news {
    bool changed;
    bool overrun;          /* notices were lost */
    struct cpuset stopped; /* CPUs that went offline, even if they are back */
};

/* A non-blocking socket for uevents, or a negative errno. */
int hotplug_open(void);
/* Adds the notices that are waiting. */
void hotplug_drain(int fd, struct hotplug_news *news);
/* Adds one uevent: "ACTION@DEVPATH", then KEY=VALUE fields, each ending in a NUL. */
void hotplug_parse(const char *message, size_t size, struct hotplug_news *news);
