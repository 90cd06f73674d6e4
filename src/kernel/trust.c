#include "kernel/trust.h"

#include "kernel/walk.h"

#include <errno.h>
#include <stddef.h>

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
