/* The agent's end of the opener: a small child that keeps the privilege to open counters. */
#pragma once

#include "kernel/kernel.h"

struct opener;

/*
 * Forks it; call this while there is one thread. `config_path` is the one file outside /sys that it
 * will open. The child ends when this process does. Returns 0 or a negative errno.
 */
int opener_start(struct opener **opener, const char *config_path);
void opener_stop(struct opener *opener);
/* Becomes readable when the opener has gone. From then on, everything fails with -EPIPE. */
int opener_fd(const struct opener *opener);

/* As in kernel.h. An event that does not merely count is refused with -EPERM. */
void opener_open_group(struct opener *opener, const struct group_request *request, int *fds);
/* A read-only descriptor or a negative errno: -EACCES for a file that is none of its business. */
int opener_open_file(struct opener *opener, const char *path);
