/* Notices who has the lock file locked. The kernel reports opens and closes, but not locks. */
#pragma once

#include <stdbool.h>
#include <stdint.h>
#include <sys/types.h>

struct lockfile {
    int fd;
    int notify_fd;     /* negative if there is none; call lockfile_drain() when it is readable */
    uint64_t due_ns;   /* when to look next; NEVER_NS while the file is left alone */
    uint64_t delay_ns; /* from that look to the one after */
    uint64_t looked_ns;
};

/* Opens the file, or makes it for everyone to read. Returns a descriptor or a negative errno. */
int lockfile_create(const char *path);
/* Takes over that descriptor, which may be negative. Returns 0, or why it cannot be watched. */
int lockfile_watch(struct lockfile *lockfile, int fd, const char *path);
void lockfile_close(struct lockfile *lockfile);
void lockfile_drain(struct lockfile *lockfile);
/* As booking_is_locked(). Moves `due_ns` on. */
bool lockfile_look(struct lockfile *lockfile, pid_t *pid);
/* Keeps looking, for a holder that may let go without closing the file. */
void lockfile_look_again(struct lockfile *lockfile);
