#include "agent/lockfile.h"

#include "agent/booking.h"
#include "agent/notify.h"
#include "kernel/clock.h"
#include "kernel/trust.h"

#include <fcntl.h>
#include <sys/stat.h>
#include <unistd.h>

/* A lock follows an open within microseconds, unless the process is kept waiting for a CPU. */
#define FIRST_DELAY_NS MILLISECOND_NS
#define LAST_DELAY_NS (512 * MILLISECOND_NS)
#define HELD_DELAY_NS (250 * MILLISECOND_NS)

int lockfile_create(const char *path)
{
    mode_t mask = umask(0);
    int fd = trust_open(path, O_RDONLY | O_NONBLOCK | O_NOCTTY | O_CREAT, 0644);

    umask(mask);
    return fd;
}

int lockfile_watch(struct lockfile *lockfile, int fd, const char *path)
{
    *lockfile = (struct lockfile){.fd = fd, .notify_fd = -1, .delay_ns = NEVER_NS};
    if (fd < 0)
        return 0;
    lockfile->notify_fd = notify_open();
    int wd = notify_add(lockfile->notify_fd, path, IN_OPEN | IN_CLOSE);
    return wd < 0 ? wd : 0;
}

void lockfile_close(struct lockfile *lockfile)
{
    if (lockfile->fd >= 0)
        close(lockfile->fd);
    notify_close(lockfile->notify_fd);
    lockfile->fd = lockfile->notify_fd = -1;
}

static void take_event(void *context, int wd, uint32_t mask, const char *name)
{
    struct lockfile *lockfile = context;

    (void)wd;
    (void)name;
    lockfile->due_ns = 0;
    if (mask & (IN_OPEN | IN_Q_OVERFLOW))
        lockfile->delay_ns = FIRST_DELAY_NS;
}

void lockfile_drain(struct lockfile *lockfile)
{
    notify_drain(lockfile->notify_fd, take_event, lockfile);
}

bool lockfile_look(struct lockfile *lockfile, pid_t *pid)
{
    lockfile->looked_ns = clock_now_ns();
    if (lockfile->due_ns <= lockfile->looked_ns) {
        bool more = lockfile->delay_ns <= LAST_DELAY_NS;

        lockfile->due_ns = more ? lockfile->looked_ns + lockfile->delay_ns : NEVER_NS;
        lockfile->delay_ns = more ? 2 * lockfile->delay_ns : NEVER_NS;
    }
    return booking_is_locked(lockfile->fd, pid);
}

void lockfile_look_again(struct lockfile *lockfile)
{
    lockfile->due_ns = clock_earlier(lockfile->due_ns, lockfile->looked_ns + HELD_DELAY_NS);
}
