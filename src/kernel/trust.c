#include "kernel/trust.h"

#include "base/text.h"
#include "kernel/walk.h"

#include <errno.h>
#include <fcntl.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

static bool others_write(const struct stat *info)
{
    return info->st_mode & (S_IWGRP | S_IWOTH);
}

static bool step_is_safe(void *context, const struct walk_step *step)
{
    const struct stat *info = step->info;
    struct stat directory;

    (void)context;
    if (stat(step->directory, &directory) < 0 || directory.st_uid != 0)
        return false;
    if (!info)
        return step->last && !others_write(&directory);
    if (info->st_uid != 0 || (S_ISREG(info->st_mode) && others_write(info)))
        return false;
    if (!others_write(&directory))
        return true;
    /* In a sticky directory root's entries are safe, unless they are someone's hard links. */
    return (directory.st_mode & S_ISVTX) && (S_ISDIR(info->st_mode) || info->st_nlink == 1);
}

bool trust_path(const char *path)
{
    int error = walk_path(path, step_is_safe, NULL);
    struct stat info;

    if (error)
        return error == -ENOENT;
    return stat(path, &info) == 0 && !(S_ISDIR(info.st_mode) && others_write(&info));
}

/* One name at a time, so that a link which appears after the check is not followed either. */
int trust_open(const char *path, int flags, mode_t mode)
{
    int directory = AT_FDCWD;
    size_t start = 0;

    if (geteuid() != 0) {
        int fd = open(path, flags | O_CLOEXEC, mode);

        return fd < 0 ? -errno : fd;
    }
    for (;;) {
        size_t end = start + strspn(path + start, "/");

        end += strcspn(path + end, "/");
        size_t next = end + strspn(path + end, "/");
        char *so_far = text_copy_n(path, end);
        int how =
            (path[next] ? O_PATH | O_DIRECTORY : flags) | (trust_path(so_far) ? 0 : O_NOFOLLOW);
        int fd = openat(directory, so_far + start, how | O_CLOEXEC, mode);

        if (fd < 0)
            fd = -errno;
        free(so_far);
        if (directory >= 0)
            close(directory);
        if (fd < 0 || !path[next])
            return fd;
        directory = fd;
        start = next;
    }
}
