#include "agent/booking.h"

#include "base/alloc.h"
#include "base/text.h"

#include <errno.h>
#include <fcntl.h>
#include <stdio.h>
#include <string.h>
#include <sys/socket.h>
#include <sys/stat.h>
#include <sys/un.h>
#include <unistd.h>

struct booking_request booking_encode(const struct cpuset *cpus)
{
    struct booking_request request = {.version = BOOKING_VERSION};

    cpuset_each (cpu, cpus)
        request.cpus[cpu / 8] |= (uint8_t)(1 << cpu % 8);
    return request;
}

bool booking_decode(const void *message, size_t size, struct cpuset *cpus)
{
    const struct booking_request *request = message;

    if (size != sizeof(*request) || request->version != BOOKING_VERSION)
        return false;
    for (int cpu = 0; cpu < CPU_LIMIT; cpu++)
        if (request->cpus[cpu / 8] >> cpu % 8 & 1)
            cpuset_add(cpus, cpu);
    return true;
}

char *booking_socket_path(const char *lock_path)
{
    return text_format("%s.sock", lock_path);
}

/* A path too long for sun_path goes through a descriptor of its directory, left in *directory. */
static int make_address(const char *path, struct sockaddr_un *address, int *directory)
{
    const char *slash = strrchr(path, '/');
    size_t room = sizeof(address->sun_path);

    if ((size_t)snprintf(address->sun_path, room, "%s", path) < room)
        return 0;
    if (!slash)
        return -ENAMETOOLONG;

    char *parent = text_copy_n(path, (size_t)(slash + 1 - path));
    *directory = open(parent, O_PATH | O_DIRECTORY | O_CLOEXEC);
    int error = *directory < 0 ? -errno : 0;
    free(parent);
    if (!error &&
        (size_t)snprintf(address->sun_path, room, "/proc/self/fd/%d%s", *directory, slash) >= room)
        error = -ENAMETOOLONG;
    return error;
}

static int open_socket(const char *lock_path, bool listening)
{
    struct sockaddr_un address = {.sun_family = AF_UNIX};
    const struct sockaddr *name = (const struct sockaddr *)&address;
    int fd = socket(AF_UNIX, SOCK_SEQPACKET | SOCK_NONBLOCK | SOCK_CLOEXEC, 0);
    int directory = -1;

    if (fd < 0)
        return -errno;
    char *path = booking_socket_path(lock_path);
    int error = make_address(path, &address, &directory);
    if (!error && listening) {
        mode_t mask = umask(S_IXUSR | S_IXGRP | S_IXOTH);

        if (bind(fd, name, sizeof(address)) < 0 || listen(fd, SOMAXCONN) < 0)
            error = -errno;
        umask(mask);
    } else if (!error && connect(fd, name, sizeof(address)) < 0) {
        error = -errno;
    }
    free(path);
    if (directory >= 0)
        close(directory);
    if (error)
        close(fd);
    return error ? error : fd;
}

int booking_connect(const char *lock_path)
{
    return open_socket(lock_path, false);
}

int booking_listen(const char *lock_path)
{
    int other = booking_connect(lock_path);
    char *path = booking_socket_path(lock_path);
    struct stat info;

    if (other >= 0)
        close(other);
    if (other == -ECONNREFUSED && lstat(path, &info) == 0 && S_ISSOCK(info.st_mode))
        unlink(path);
    free(path);
    return open_socket(lock_path, true);
}

int booking_lock(int fd, bool locked)
{
    struct flock lock = {.l_type = locked ? F_RDLCK : F_UNLCK, .l_whence = SEEK_SET, .l_len = 1};

    return fcntl(fd, F_SETLK, &lock) < 0 ? -errno : 0;
}

bool booking_is_locked(int fd, pid_t *pid)
{
    struct flock lock = {.l_type = F_WRLCK, .l_whence = SEEK_SET, .l_len = 1};

    if (fcntl(fd, F_GETLK, &lock) < 0 || lock.l_type == F_UNLCK)
        return false;
    *pid = lock.l_pid > 0 ? lock.l_pid : 0;
    return true;
}
