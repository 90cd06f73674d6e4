/* Resolving a path step by step, to see every directory and symbolic link that it depends on. */
#pragma once

#include <stdbool.h>
#include <sys/stat.h>

/* One name looked up in one directory. */
struct walk_step {
    const char *directory; /* absolute, and free of links */
    const char *name;
    const char *path;        /* the two joined */
    const struct stat *info; /* from lstat(); NULL if that failed, which ends the walk */
    bool last;               /* nothing follows it, though it may be a link */
};

/*
 * Calls `visit` for each lookup that the kernel would make, until it returns false. Returns 0, or a
 * negative errno: that of a failed lookup, -ELOOP, or -ECANCELED if `visit` stopped the walk.
 */
int walk_path(const char *path, bool (*visit)(void *context, const struct walk_step *step),
              void *context);
