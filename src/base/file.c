#include "base/file.h"

#include "base/alloc.h"

#include <errno.h>
#include <fcntl.h>
#include <string.h>
#include <sys/stat.h>
#include <unistd.h>

static int read_all(int fd, size_t limit, char **text, size_t *size)
{
    struct stat info;
    size_t capacity = 4096;
    size_t used = 0;
    ssize_t got;

    if (fstat(fd, &info) < 0)
        return -errno;
    if (!S_ISREG(info.st_mode))
        return S_ISDIR(info.st_mode) ? -EISDIR : -ENXIO;

    /* Files in sysfs and procfs do not give their true size. */
    char *buffer = alloc_resize(NULL, capacity, 1);
    while ((got = read(fd, buffer + used, capacity - used)) > 0 && (used += (size_t)got) <= limit)
        if (used == capacity)
            buffer = alloc_resize(buffer, capacity *= 2, 1);
    if (got != 0) {
        int error = got < 0 ? -errno : -EFBIG;

        free(buffer);
        return error;
    }
    buffer[used] = '\0';
    *text = alloc_resize(buffer, used + 1, 1);
    if (size)
        *size = used;
    return 0;
}

int file_take(int fd, size_t limit, char **text, size_t *size)
{
    *text = NULL;
    if (fd < 0)
        return fd;
    int error = read_all(fd, limit, text, size);
    close(fd);
    return error;
}

int file_read(const char *path, size_t limit, const struct file_opener *opener, char **text,
              size_t *size)
{
    int fd = open(path, O_RDONLY | O_CLOEXEC | O_NONBLOCK | O_NOCTTY);

    if (fd < 0)
        fd = -errno;
    if (fd == -EACCES && opener && opener->open)
        fd = opener->open(opener->context, path);
    return file_take(fd, limit, text, size);
}

const char *file_strerror(int error)
{
    return error == -ENXIO ? "Not a regular file" : strerror(-error);
}
