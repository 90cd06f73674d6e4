/* A directory of a test's own, and shell commands to arrange things in it. */
#pragma once

#include "base/text.h"

/* A checked fixture: the test runs with a new, empty directory as its working directory. */
void sandbox_enter(void);
void sandbox_leave(void);
/* The absolute path of a name in it, valid until the test ends. */
const char *sandbox_path(const char *name);
/* Fails the test if the command does. */
void sandbox_run(const char *format, ...) PRINTF_LIKE(1, 2);
/* Gives the test a mount namespace of its own, with an empty file system on this directory. */
void sandbox_cover(const char *covered);
/* False, after a SKIP line, unless this process is root. */
bool sandbox_has_root(const char *behaviour);
size_t sandbox_open_descriptors(void);
