#include "agent/notify.h"

#include <errno.h>
#include <string.h>
#include <unistd.h>

enum {
    BUFFER_SIZE = 4096,
    READ_LIMIT = 16,
};

int notify_open(void)
{
    int fd = inotify_init1(IN_NONBLOCK | IN_CLOEXEC);

    return fd < 0 ? -errno : fd;
}

void notify_close(int fd)
{
    if (fd >= 0)
        close(fd);
}

int notify_add(int fd, const char *path, uint32_t mask)
{
    if (fd < 0)
        return fd;
    int wd = inotify_add_watch(fd, path, mask);
    return wd < 0 ? -errno : wd;
}

const char *notify_strerror(int error)
{
    if (error == -EMFILE)
        return "fs.inotify.max_user_instances or the open-file limit is used up";
    if (error == -ENOSPC)
        return "fs.inotify.max_user_watches is used up";
    return strerror(-error);
}

void notify_drain(int fd, void (*take)(void *context, int wd, uint32_t mask, const char *name),
                  void *context)
{
    _Alignas(struct inotify_event) char buffer[BUFFER_SIZE];
    ssize_t size;

    for (int i = 0; i < READ_LIMIT && (size = read(fd, buffer, sizeof(buffer))) > 0; i++) {
        for (const char *at = buffer; at < buffer + size;) {
            const struct inotify_event *event = (const void *)at;

            take(context, event->wd, event->mask, event->len ? event->name : "");
            at += sizeof(*event) + event->len;
        }
    }
}
