/* Reading whole files, in a way that no FIFO, device or huge file can hang. */
#pragma once

#include <stddef.h>

/* A second way to open a file that this process may not read. Returns a descriptor or -errno. */
struct file_opener {
    int (*open)(void *context, const char *path);
    void *context;
};

/*
 * Reads a regular file of at most `limit` bytes into *text, NUL-terminated, for the caller to free.
 * `opener` is asked after EACCES; it and `size` may be NULL. Returns 0 or a negative errno: -EISDIR
 * for a directory, -ENXIO for any other file that is not regular, -EFBIG past the limit.
 */
int file_read(const char *path, size_t limit, const struct file_opener *opener, char **text,
              size_t *size);
/* The same for a descriptor, which it closes. A negative errno in its place is passed on. */
int file_take(int fd, size_t limit, char **text, size_t *size);
/* Words for what file_read() returned. */
const char *file_strerror(int error);
