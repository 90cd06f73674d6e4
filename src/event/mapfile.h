/* mapfile.csv, in which both the kernel and Intel say which event files are for which CPU. */
#pragma once

#include "machine/machine.h"

/* If the directory has a map, appends the paths that it gives for this CPU and returns true. */
bool mapfile_choose(const struct machine *machine, const char *directory, struct strings *paths);
/* True if a map above the path gives it to other CPUs, and not to this one. */
bool mapfile_forbids(const struct machine *machine, const char *path);
