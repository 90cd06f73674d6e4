/*
 * What perfalloc and the agent share: the lock file, and the socket beside it.
 *
 * A read lock on the file's first byte asks any perfevent agent for the whole machine, and gets no
 * answer. On the socket, perfalloc sends one request and gets one answer: BOOKING_GRANTED once the
 * counters are free, or else the reason in words. The reservation lasts as long as the connection.
 */
#pragma once

#include "base/cpuset.h"

#include <stdint.h>
#include <sys/types.h>

#define BOOKING_GRANTED "granted"

enum {
    BOOKING_VERSION = 1,
    BOOKING_ANSWER_SIZE = 512, /* an answer is shorter, and has no NUL */
};

struct booking_request {
    uint8_t version;
    uint8_t cpus[CPU_LIMIT / 8]; /* a bit each; none for the whole machine */
};

struct booking_request booking_encode(const struct cpuset *cpus);
/* Adds the request's CPUs to the set. False if the bytes are not a request. */
bool booking_decode(const void *message, size_t size, struct cpuset *cpus);

/* The socket's path, for the caller to free. */
char *booking_socket_path(const char *lock_path);
/* These two return a non-blocking socket or a negative errno. */
int booking_connect(const char *lock_path);
/* Replaces a socket that was left behind; -EADDRINUSE if an agent answers on it. */
int booking_listen(const char *lock_path);

/* Takes or releases the lock. Returns 0 or a negative errno. */
int booking_lock(int fd, bool locked);
/* True if another process has the lock. *pid is one that does, or 0 if the kernel cannot tell. */
bool booking_is_locked(int fd, pid_t *pid);
