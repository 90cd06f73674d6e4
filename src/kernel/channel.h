/* Messages that carry descriptors, on a SOCK_SEQPACKET socket. Failure is a negative errno. */
#pragma once

#include <stddef.h>
#include <sys/types.h>

/* At most KERNEL_GROUP_MAX descriptors, which stay open here. */
int channel_send(int socket, const void *data, size_t size, const int *fds, size_t count);
/*
 * Returns the message's full size, even if that is more than `size`, or -EPIPE at the end. *count
 * is the room in `fds`, and becomes the number received: the first that fit the open-file limit.
 */
ssize_t channel_receive(int socket, void *data, size_t size, int *fds, size_t *count);
