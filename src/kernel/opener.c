#include "kernel/opener.h"

#include "base/alloc.h"
#include "kernel/channel.h"
#include "kernel/opener_child.h"
#include "kernel/order.h"

#include <errno.h>
#include <string.h>
#include <sys/socket.h>
#include <sys/time.h>
#include <sys/wait.h>
#include <unistd.h>

/* An opener that is silent for this long counts as gone. pmcd gave up on us long before. */
static const struct timeval patience = {.tv_sec = 60};

struct opener {
    pid_t pid;
    int socket;
    bool broken;
};

/* See opener_child.h for the two messages of an answer. */
static bool receive_answer(struct opener *opener, size_t count, int *results)
{
    int fds[KERNEL_GROUP_MAX];
    size_t received = count;
    size_t none = 0;
    size_t used = 0;
    size_t size = count * sizeof(*results);
    char mark;
    bool whole = channel_receive(opener->socket, &mark, 1, fds, &received) == 1 &&
                 channel_receive(opener->socket, results, size, NULL, &none) == (ssize_t)size;

    for (size_t i = 0; whole && i < count; i++)
        if (results[i] >= 0)
            results[i] = used < received ? fds[used++] : -EMFILE;
    while (used < received)
        close(fds[used++]);
    return whole;
}

static void fail_all(int *results, size_t count, int error)
{
    for (size_t i = 0; i < count; i++)
        results[i] = error;
}

static void place(struct opener *opener, const struct order *order, int fd, int *results)
{
    size_t size = order_size(order);
    int error = -EINVAL;

    if (order_is_valid(order, size))
        error = channel_send(opener->socket, order, size, &fd, fd >= 0);
    if (!error && !receive_answer(opener, order->count, results)) {
        opener->broken = true;
        shutdown(opener->socket, SHUT_RDWR);
        error = -EPIPE;
    }
    if (error)
        fail_all(results, order->count, error);
}

void opener_open_group(struct opener *opener, const struct group_request *request, int *fds)
{
    struct order order;

    if (request->count > KERNEL_GROUP_MAX) {
        fail_all(fds, request->count, -E2BIG);
        return;
    }
    order.kind = ORDER_GROUP;
    order.cpu = request->cpu;
    order.count = (uint32_t)request->count;
    order.limit = request->limit < request->count ? (uint32_t)request->limit : order.count;
    memcpy(order.events, request->events, request->count * sizeof(*request->events));
    place(opener, &order, request->cgroup_fd, fds);
}

int opener_open_file(struct opener *opener, const char *path)
{
    struct order order = {.kind = ORDER_FILE, .count = 1};
    size_t length = strlen(path);
    int fd = -ENAMETOOLONG;

    if (length < sizeof(order.path)) {
        memcpy(order.path, path, length);
        place(opener, &order, -1, &fd);
    }
    return fd;
}

int opener_start(struct opener **opener, const char *config_path)
{
    int sockets[2];
    size_t none = 0;

    *opener = NULL;
    if (socketpair(AF_UNIX, SOCK_SEQPACKET | SOCK_CLOEXEC, 0, sockets) < 0)
        return -errno;
    pid_t pid = fork();
    if (pid == 0)
        _exit(opener_child_run(sockets[1], config_path));
    int error = pid < 0 ? -errno : 0;

    close(sockets[1]);
    setsockopt(sockets[0], SOL_SOCKET, SO_RCVTIMEO, &patience, sizeof(patience));
    if (!error && channel_receive(sockets[0], &error, sizeof(error), NULL, &none) < 0)
        error = -EPIPE;
    *opener = alloc_zero(1, sizeof(**opener));
    **opener = (struct opener){.pid = pid, .socket = sockets[0]};
    if (error) {
        opener_stop(*opener);
        *opener = NULL;
    }
    return error;
}

void opener_stop(struct opener *opener)
{
    if (!opener)
        return;
    close(opener->socket);
    if (opener->pid > 0)
        waitpid(opener->pid, NULL, opener->broken ? WNOHANG : 0);
    free(opener);
}

int opener_fd(const struct opener *opener)
{
    return opener->socket;
}
