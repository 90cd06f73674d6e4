/* What the process may do, and giving that up for good. Failure is a negative errno. */
#pragma once

#include <stdbool.h>
#include <stddef.h>

/* Raises the open-file limit as far as it goes, and returns it. */
size_t privilege_raise_file_limit(void);

/*
 * The agent's part: becomes the user if it is root, in its primary group alone, and keeps no
 * capability either way. -ENOENT if there is no such user.
 */
int privilege_drop(const char *user);
/*
 * Has root open files as that user would after privilege_drop(), or with NULL as itself again. Root
 * loses its supplementary groups. False, with no change, if this is not root or there is no such
 * user.
 */
bool privilege_open_files_as(const char *user);
/*
 * The opener's part: keeps the one capability that perf_event_open() asks for on this system, and
 * the few system calls that the opener makes. It cannot then write a file or run a program.
 */
int privilege_confine(void);
