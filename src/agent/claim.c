#include "agent/claim.h"

#include "agent/booking.h"
#include "base/alloc.h"
#include "base/diag.h"
#include "base/file.h"
#include "kernel/clock.h"

#include <errno.h>
#include <fcntl.h>
#include <glob.h>
#include <poll.h>
#include <string.h>
#include <sys/socket.h>
#include <sys/stat.h>
#include <unistd.h>

#define ANSWER_NS (10 * SECOND_NS)
#define BUSY_NS (10 * MILLISECOND_NS)
/* The stock agent looks at the lock every 100 ms, and gives no sign that it has. */
#define STOCK_NS (250 * MILLISECOND_NS)

enum {
    RECONNECT_MS = 250,
    PROCESS_NAME_LIMIT = 256,
};

static int take_lock(struct claim *claim)
{
    struct stat info;

    if (claim->lock_fd < 0)
        claim->lock_fd = open(claim->lock_path, O_RDONLY | O_CLOEXEC | O_NONBLOCK | O_NOCTTY);
    if (claim->lock_fd < 0 || fstat(claim->lock_fd, &info) < 0)
        return -errno;
    if (!S_ISREG(info.st_mode))
        return S_ISDIR(info.st_mode) ? -EISDIR : -EINVAL;
    return booking_lock(claim->lock_fd, true);
}

static void close_fd(int *fd)
{
    if (*fd >= 0)
        close(*fd);
    *fd = -1;
}

/* If the agent has hung up already, it may have left an answer, so a failure to send is no error.
 */
static int ask(struct claim *claim)
{
    struct booking_request request = booking_encode(claim->cpus);
    int fd = booking_connect(claim->lock_path);

    if (fd < 0)
        return fd;
    claim->socket = fd;
    send(fd, &request, sizeof(request), MSG_NOSIGNAL);
    return 0;
}

/* Returns the reason if the answer is a refusal. Closes the socket if the agent has gone. */
static char *hear(struct claim *claim)
{
    char answer[BOOKING_ANSWER_SIZE] = "";
    ssize_t size = recv(claim->socket, answer, sizeof(answer) - 1, 0);

    /* A reset is reported ahead of any answer that was sent before it. */
    if (size < 0 && (errno == EAGAIN || errno == ECONNRESET))
        return NULL;
    claim->granted = strcmp(answer, BOOKING_GRANTED) == 0;
    claim->refused = size > 0 && !claim->granted;
    if (!claim->granted)
        close_fd(&claim->socket);
    /* The lock covers the time between two agents, but it asks for every CPU. */
    if (claim->refused || (claim->granted && claim->cpus->count))
        close_fd(&claim->lock_fd);
    else if (claim->granted)
        take_lock(claim);
    return claim->refused ? diag_one_line(text_copy(answer)) : NULL;
}

static bool has_name(const char *comm_path, const char *name)
{
    char *text;
    bool same =
        file_read(comm_path, PROCESS_NAME_LIMIT, NULL, &text, NULL) == 0 && text_starts(text, name);

    free(text);
    return same;
}

/* Where the kernel's own threads are out of sight, so may an agent be. */
static bool agent_may_be_running(void)
{
    bool found = !has_name("/proc/2/comm", "kthreadd");
    glob_t names = {0};

    glob("/proc/[0-9]*/comm", GLOB_NOSORT, NULL, &names);
    for (size_t i = 0; i < names.gl_pathc && !found; i++)
        found = has_name(names.gl_pathv[i], "pmdaperfevent");
    globfree(&names);
    return found;
}

static char *acquire_by_lock(struct claim *claim)
{
    int error = take_lock(claim);

    if (error == -ENOENT && !claim->lock_needed)
        return NULL;
    if (error)
        return text_format("cannot lock %s: %s; it must be the lock file that the agent has made",
                           claim->lock_path, strerror(-error));
    if (agent_may_be_running())
        clock_sleep_ns(STOCK_NS);
    return NULL;
}

char *claim_acquire(struct claim *claim)
{
    uint64_t until_ns = clock_now_ns() + ANSWER_NS;
    char *refusal = NULL;

    claim->lock_fd = claim->socket = -1;
    while (!claim->granted && !refusal) {
        int error = claim->socket < 0 ? ask(claim) : 0;
        struct pollfd answer = {.fd = claim->socket, .events = POLLIN};

        if (error && error != -EAGAIN)
            return acquire_by_lock(claim);
        if (clock_now_ns() >= until_ns)
            return text_format("the agent has not answered in %d s; see its log, perfevent.log",
                               (int)(ANSWER_NS / SECOND_NS));
        if (error)
            clock_sleep_ns(BUSY_NS);
        else if (poll(&answer, 1, clock_timeout_ms(until_ns)) > 0)
            refusal = hear(claim);
    }
    return refusal;
}

char *claim_keep(struct claim *claim)
{
    bool connected = claim->socket >= 0;
    char *refusal = connected ? hear(claim) : NULL;

    if (claim->socket < 0 && !claim->refused) {
        take_lock(claim);
        if (!connected)
            ask(claim);
    }
    return refusal;
}

int claim_timeout_ms(const struct claim *claim)
{
    return claim->socket >= 0 || claim->refused ? -1 : RECONNECT_MS;
}

/* In this order, or the agent would take the lock that remains for a new reservation. */
void claim_release(struct claim *claim)
{
    close_fd(&claim->lock_fd);
    close_fd(&claim->socket);
}
