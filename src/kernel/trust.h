/* Which paths root may follow. */
#pragma once

#include <stdbool.h>

/*
 * True if no user but root can alter the file, or any directory or symbolic link on the way to it.
 * The last component may be missing, if only root could create it.
 */
bool trust_path(const char *path);
