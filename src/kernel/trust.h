/* Which paths root may follow. */
#pragma once

#include <stdbool.h>
#include <sys/types.h>

/*
 * True if no user but root can alter the file, or any directory or symbolic link on the way to it.
 * The last component may be missing, if only root could create it.
 */
bool trust_path(const char *path);
/*
 * Like open() with O_CLOEXEC, but root follows a symbolic link only if the path as far as that link
 * is trusted. Returns a descriptor or a negative errno: -ELOOP or -ENOTDIR for any other link.
 */
int trust_open(const char *path, int flags, mode_t mode);
