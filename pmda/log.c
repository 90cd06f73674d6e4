#include "pmda/log.h"

#include "base/text.h"
#include "kernel/trust.h"

#include <errno.h>
#include <fcntl.h>
#include <libgen.h>
#include <string.h>
#include <sys/stat.h>
#include <unistd.h>

static const char *last_part(const char *path)
{
    const char *slash = strrchr(path, '/');

    return slash ? slash + 1 : path;
}

static bool is_plain_or_absent(const char *path)
{
    struct stat info;

    return lstat(path, &info) < 0 || S_ISREG(info.st_mode);
}

/*
 * PCP moves the old log aside, which root must not do to a device such as /dev/null, nor in a
 * sticky directory, where anyone could take the name once it is free.
 */
static bool root_opens_log(const char *path)
{
    char *copy = text_copy(path);
    bool safe = is_plain_or_absent(path) && trust_path(path) && trust_path(dirname(copy));

    free(copy);
    return safe;
}

/*
 * The log's bare name, if it is in the working directory and only root may write there; or NULL.
 * That is where pmcd starts its agents. In PCP 6.3 the directory is root's but its parent is not.
 */
static const char *name_in_roots_directory(const char *path)
{
    const char *name = last_part(path);
    char *copy = text_copy(path);
    struct stat here;
    struct stat info;
    bool safe = stat(".", &here) == 0 && here.st_uid == 0 &&
                !(here.st_mode & (S_IWGRP | S_IWOTH)) && stat(dirname(copy), &info) == 0 &&
                info.st_dev == here.st_dev && info.st_ino == here.st_ino &&
                is_plain_or_absent(name);

    free(copy);
    return safe ? name : NULL;
}

/* Makes a new file in place of a regular one, in a directory that no planted link leads to. */
static int replace_log(const char *path, int flags)
{
    const char *name = last_part(path);
    char *copy = text_copy(path);
    int directory = trust_open(dirname(copy), O_PATH | O_DIRECTORY, 0);
    struct stat info;

    free(copy);
    if (directory < 0)
        return directory;
    if (fstatat(directory, name, &info, AT_SYMLINK_NOFOLLOW) == 0 && S_ISREG(info.st_mode))
        unlinkat(directory, name, 0);
    int fd = openat(directory, name, flags | O_CREAT | O_EXCL | O_CLOEXEC, 0644);
    if (fd < 0)
        fd = -errno;
    close(directory);
    return fd;
}

/*
 * In place of PCP's way, which removes whatever is at the path and follows a link that it cannot
 * remove. With no capabilities, root could still do that to all of root's files.
 */
static void open_log_as_root(const char *path)
{
    int flags = O_WRONLY | O_APPEND | O_NOCTTY | O_NONBLOCK;
    int fd = trust_path(path) ? trust_open(path, flags, 0) : replace_log(path, flags);

    if (fd < 0) {
        fprintf(stderr, "%s: cannot open the log %s: %s; name another with -l\n", pmGetProgname(),
                path, strerror(-fd));
        return;
    }
    dup2(fd, STDERR_FILENO);
    close(fd);
}

bool log_open_privileged(pmdaInterface *dispatch)
{
    pmdaExt *ext = dispatch->version.seven.ext;

    if (geteuid() != 0)
        return false;
    const char *name = name_in_roots_directory(ext->e_logfile);
    if (name)
        ext->e_logfile = name;
    else if (!root_opens_log(ext->e_logfile))
        return false;
    pmdaOpenLog(dispatch);
    return true;
}

void log_open_unprivileged(pmdaInterface *dispatch)
{
    const char *path = dispatch->version.seven.ext->e_logfile;

    if (geteuid() == 0 && strcmp(path, "-") != 0)
        open_log_as_root(path);
    else
        pmdaOpenLog(dispatch);
}
