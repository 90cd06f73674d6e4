#include "agent/reservations.h"

#include "agent/booking.h"
#include "agent/lockfile.h"
#include "agent/notify.h"
#include "agent/peer.h"
#include "kernel/clock.h"

#include <errno.h>
#include <grp.h>
#include <string.h>
#include <sys/epoll.h>
#include <sys/param.h>
#include <sys/socket.h>
#include <unistd.h>

/* How long a client may take to send its request. */
#define REQUEST_NS (2 * SECOND_NS)
/* How long to leave the queue alone when there is no descriptor for the next client. */
#define ACCEPT_REST_NS (100 * MILLISECOND_NS)
#define LOOK_AGE_NS SECOND_NS
#define HANDOVER_STEP_NS (50 * MILLISECOND_NS)

enum {
    HANDOVER_STEPS = 10,
    /* What one turn takes on, so that a flood cannot keep a fetch waiting. */
    ACCEPTS_PER_TURN = 4,
    EVENTS_PER_TURN = 32,
};

/* A connection, or the process that has the lock file locked. */
struct client {
    int fd; /* -1 for the latter */
    struct peer peer;
    uint64_t expires_ns; /* NEVER_NS once it has asked */
    bool holds;
    bool answer_due;
    struct holder holder;
};

struct clients {
    struct client **at;
    size_t count;
};

struct reservations {
    struct reservations_options options;
    struct report *report;
    struct lockfile lockfile;
    int listener;
    int epoll;
    uint64_t listen_ns; /* when to accept again, or NEVER_NS while accepting */
    struct clients clients;
    struct clients holders; /* those that hold, in order of id */
    struct client *locker;
    uint64_t total;
    uint64_t deadline_ns;
    struct cpuset present;
    char *group;
    char *problem;
    gid_t gid;          /* -1 if there is no such group */
    struct cpuset core; /* as last yielded */
    struct cpuset uncore;
};

static void remove_client(struct clients *clients, const struct client *client)
{
    size_t kept = 0;

    array_each (other, clients)
        if (*other != client)
            clients->at[kept++] = *other;
    clients->count = kept;
}

static void poll_for(struct reservations *reservations, int operation, int fd, uint32_t events,
                     void *source)
{
    struct epoll_event event = {.events = events, .data.ptr = source};

    epoll_ctl(reservations->epoll, operation, fd, &event);
}

static struct client *add_client(struct reservations *reservations, int fd, struct peer peer)
{
    struct client *client = alloc_zero(1, sizeof(*client));

    *client = (struct client){.fd = fd, .peer = peer, .expires_ns = NEVER_NS};
    array_add(&reservations->clients, client);
    return client;
}

static void free_client(struct client *client)
{
    if (client->fd >= 0)
        close(client->fd);
    peer_clear(&client->peer);
    cpuset_clear(&client->holder.cpus);
    free(client->holder.description);
    free(client);
}

static void drop_client(struct reservations *reservations, struct client *client)
{
    if (client->holds)
        report_line(reservations->report, "Reservation %d has ended", client->holder.id);
    if (client == reservations->locker)
        reservations->locker = NULL;
    remove_client(&reservations->holders, client);
    remove_client(&reservations->clients, client);
    free_client(client);
}

static void answer(const struct client *client, const char *text)
{
    send(client->fd, text, strnlen(text, BOOKING_ANSWER_SIZE - 1), MSG_NOSIGNAL);
}

/* Takes over `reason`. The lock's holder cannot be told, and is remembered so as to log it once. */
static void refuse(struct reservations *reservations, struct client *client, char *reason)
{
    char *who = peer_describe(&client->peer, &client->holder.cpus);

    report_line(reservations->report, "No reservation for %s: %s", who, reason);
    if (client->fd >= 0) {
        answer(client, reason);
        drop_client(reservations, client);
    }
    free(who);
    free(reason);
}

static bool may_reserve(const struct reservations *reservations, const struct peer *peer)
{
    return peer->uid == 0 || !reservations->group ||
           (reservations->gid != (gid_t)-1 && peer_in_group(peer, reservations->gid));
}

static char *why_not(const struct reservations *reservations, const struct client *client)
{
    if (!may_reserve(reservations, &client->peer))
        return text_format("only root and members of the group '%s' may reserve the counters",
                           reservations->group);
    cpuset_each (cpu, &client->holder.cpus) {
        if (!cpuset_has(&reservations->present, cpu)) {
            char *list = cpuset_format(&reservations->present);
            char *reason = text_format("there is no CPU %d; this machine has %s", cpu, list);

            free(list);
            return reason;
        }
    }
    return NULL;
}

/* A perfalloc that was waiting for the agent to start has the lock first, and connects later. */
static bool succeeds_locker(struct reservations *reservations, struct client *client)
{
    struct client *locker = reservations->locker;

    if (!locker || !locker->holds || locker == client || locker->peer.pid != client->peer.pid)
        return false;
    client->holder.id = locker->holder.id;
    array_each (holder, &reservations->holders)
        if (*holder == locker)
            *holder = client;
    locker->holds = false;
    drop_client(reservations, locker);
    return true;
}

static void consider(struct reservations *reservations, struct client *client)
{
    struct holder *holder = &client->holder;
    char *reason = why_not(reservations, client);

    if (reason) {
        refuse(reservations, client, reason);
        return;
    }
    if (!succeeds_locker(reservations, client)) {
        holder->id = (int)(++reservations->total & INT32_MAX);
        array_add(&reservations->holders, client);
    }
    holder->pid = client->peer.pid;
    holder->uid = client->peer.uid;
    holder->description = peer_describe(&client->peer, &holder->cpus);
    client->holds = true;
    client->answer_due = client->fd >= 0;
    report_line(reservations->report, "Reservation %d: %s%s", holder->id, holder->description,
                client->fd < 0 ? ", through the lock file" : "");
}

/* Whatever follows a request, be it the end or more data, ends the reservation. */
static void read_client(struct reservations *reservations, struct client *client)
{
    char message[sizeof(struct booking_request) + 1];
    ssize_t size = recv(client->fd, message, sizeof(message), 0);

    if (size < 0 && errno == EAGAIN)
        return;
    if (size <= 0 || client->holds) {
        drop_client(reservations, client);
    } else if (booking_decode(message, (size_t)size, &client->holder.cpus)) {
        client->expires_ns = NEVER_NS;
        consider(reservations, client);
    } else {
        refuse(reservations, client,
               text_copy("the agent does not understand the request; use its own perfalloc"));
    }
}

/* No user gets more than half of the places, and an eighth are kept for root. */
static bool is_one_too_many(const struct reservations *reservations, const struct client *client)
{
    size_t limit = reservations->options.client_limit;
    size_t own = 0;

    if (client->peer.uid == 0)
        return reservations->clients.count > limit;
    array_each (other, &reservations->clients)
        own += (*other)->peer.uid == client->peer.uid;
    return own > limit / 2 || reservations->clients.count > limit - MAX(1, limit / 8);
}

static void accept_clients(struct reservations *reservations)
{
    for (int i = 0; i < ACCEPTS_PER_TURN; i++) {
        int fd = accept4(reservations->listener, NULL, NULL, SOCK_NONBLOCK | SOCK_CLOEXEC);

        if (fd < 0 && errno != EAGAIN) {
            poll_for(reservations, EPOLL_CTL_DEL, reservations->listener, 0, NULL);
            reservations->listen_ns = clock_now_ns() + ACCEPT_REST_NS;
        }
        if (fd < 0)
            return;

        struct client *client = add_client(reservations, fd, peer_of_socket(fd));
        if (is_one_too_many(reservations, client)) {
            refuse(reservations, client,
                   text_copy("too many reservations at once; wait for one to end"));
        } else {
            client->expires_ns = clock_now_ns() + REQUEST_NS;
            poll_for(reservations, EPOLL_CTL_ADD, fd, EPOLLIN, client);
            read_client(reservations, client);
        }
    }
}

static bool is_connected(const struct reservations *reservations, pid_t pid)
{
    array_each (holder, &reservations->holders)
        if ((*holder)->fd >= 0 && (*holder)->peer.pid == pid)
            return true;
    return false;
}

/* The kernel names one holder of the lock only, so several show up one after the other. */
static void look_at_lock(struct reservations *reservations)
{
    pid_t pid = 0;
    bool locked = lockfile_look(&reservations->lockfile, &pid) && !is_connected(reservations, pid);

    if (reservations->locker && (!locked || reservations->locker->peer.pid != pid))
        drop_client(reservations, reservations->locker);
    if (locked && !reservations->locker) {
        reservations->locker = add_client(reservations, -1, peer_of_process(pid));
        consider(reservations, reservations->locker);
    }
    if (locked)
        lockfile_look_again(&reservations->lockfile);
}

static void yield(struct reservations *reservations)
{
    struct cpuset core = {0};
    struct cpuset uncore = {0};

    array_each (client, &reservations->holders) {
        const struct holder *holder = &(*client)->holder;
        const struct cpuset *cpus = holder->cpus.count ? &holder->cpus : &reservations->present;

        cpuset_add_all(&core, cpus);
        if (holder->uid == 0)
            cpuset_add_all(&uncore, cpus);
    }
    if (!cpuset_equal(&core, &reservations->core) || !cpuset_equal(&uncore, &reservations->uncore))
        reservations->options.yield(reservations->options.context, &core, &uncore);
    cpuset_clear(&reservations->core);
    cpuset_clear(&reservations->uncore);
    reservations->core = core;
    reservations->uncore = uncore;
}

/* Makes the counters match the holders, and only then tells the new ones. */
static void settle(struct reservations *reservations)
{
    yield(reservations);
    reservations->deadline_ns =
        clock_earlier(reservations->listen_ns, reservations->lockfile.due_ns);
    array_each (client, &reservations->clients) {
        if ((*client)->answer_due)
            answer(*client, BOOKING_GRANTED);
        (*client)->answer_due = false;
        reservations->deadline_ns = clock_earlier(reservations->deadline_ns, (*client)->expires_ns);
    }
}

static void listen_again(struct reservations *reservations)
{
    poll_for(reservations, EPOLL_CTL_ADD, reservations->listener, EPOLLIN, &reservations->listener);
    reservations->listen_ns = NEVER_NS;
}

void reservations_work(struct reservations *reservations)
{
    struct epoll_event events[EVENTS_PER_TURN];
    int count = epoll_wait(reservations->epoll, events, EVENTS_PER_TURN, 0);
    bool knocking = false;

    for (int i = 0; i < count; i++) {
        if (events[i].data.ptr == &reservations->listener)
            knocking = true;
        else if (events[i].data.ptr == &reservations->lockfile)
            lockfile_drain(&reservations->lockfile);
        else
            read_client(reservations, events[i].data.ptr);
    }
    if (knocking)
        accept_clients(reservations);

    uint64_t now_ns = clock_now_ns();
    for (size_t i = reservations->clients.count; i-- > 0;)
        if (reservations->clients.at[i]->expires_ns <= now_ns)
            drop_client(reservations, reservations->clients.at[i]);
    if (reservations->listen_ns <= now_ns)
        listen_again(reservations);
    look_at_lock(reservations);
    settle(reservations);
}

void reservations_refresh(struct reservations *reservations)
{
    const struct lockfile *lockfile = &reservations->lockfile;

    if (lockfile->due_ns == NEVER_NS && clock_now_ns() - lockfile->looked_ns < LOOK_AGE_NS)
        return;
    look_at_lock(reservations);
    settle(reservations);
}

char *reservations_find_group(const char *group, gid_t *gid)
{
    const struct group *entry = group ? getgrnam(group) : NULL;

    *gid = entry ? entry->gr_gid : (gid_t)-1;
    if (!group || entry)
        return NULL;
    return text_format("there is no group '%s', so only root may reserve the counters; correct the "
                       "'reservations group' line",
                       group);
}

/* Reservations that have been granted stay, whatever the new rule says. */
void reservations_configure(struct reservations *reservations, const struct cpuset *present,
                            const char *group)
{
    struct client *locker = reservations->locker;

    free(reservations->problem);
    reservations->problem = reservations_find_group(group, &reservations->gid);
    if (reservations->problem)
        report_line(reservations->report, "%s", reservations->problem);
    free(reservations->group);
    reservations->group = text_copy(group);
    cpuset_clear(&reservations->present);
    cpuset_add_all(&reservations->present, present);
    if (locker && !locker->holds && may_reserve(reservations, &locker->peer))
        consider(reservations, locker);
    look_at_lock(reservations);
    settle(reservations);
}

/* The agent that this one replaces may still be on its way out. */
static int open_listener(const char *lock_path)
{
    int fd = booking_listen(lock_path);

    for (int i = 0; i < HANDOVER_STEPS && fd == -EADDRINUSE; i++) {
        clock_sleep_ns(HANDOVER_STEP_NS);
        fd = booking_listen(lock_path);
    }
    return fd;
}

struct reservations *reservations_open(const struct reservations_options *options,
                                       struct diags *diags)
{
    struct reservations *reservations = alloc_zero(1, sizeof(*reservations));
    struct place where = {.file = options->lock_path};
    int fd = lockfile_create(options->lock_path);

    reservations->options = *options;
    reservations->lockfile = (struct lockfile){.fd = fd, .notify_fd = -1};
    reservations->listener = open_listener(options->lock_path);
    reservations->epoll = epoll_create1(EPOLL_CLOEXEC);
    if (fd < 0)
        diag_note(diags, where,
                  "cannot open the lock file, so perfalloc may not reach this agent: "
                  "%s; start it as root, with a directory that only root can change",
                  strerror(-fd));
    else if (reservations->listener < 0)
        diag_note(diags, where,
                  "cannot listen on the socket beside it: %s; perfalloc will reserve "
                  "all CPUs, and get no answer from this agent",
                  strerror(-reservations->listener));
    return reservations;
}

void reservations_start(struct reservations *reservations, struct report *report)
{
    struct lockfile *lockfile = &reservations->lockfile;
    int error = lockfile_watch(lockfile, lockfile->fd, reservations->options.lock_path);

    reservations->report = report;
    if (error)
        report_line(report, "cannot watch %s: %s; a lock on it is noticed only at a fetch",
                    reservations->options.lock_path, notify_strerror(error));
    poll_for(reservations, EPOLL_CTL_ADD, lockfile->notify_fd, EPOLLIN, lockfile);
    listen_again(reservations);
}

void reservations_close(struct reservations *reservations)
{
    if (!reservations)
        return;
    if (reservations->listener >= 0)
        close(reservations->listener);
    if (reservations->epoll >= 0)
        close(reservations->epoll);
    array_each (client, &reservations->clients)
        free_client(*client);
    lockfile_close(&reservations->lockfile);
    free(reservations->clients.at);
    free(reservations->holders.at);
    free(reservations->group);
    free(reservations->problem);
    cpuset_clear(&reservations->present);
    cpuset_clear(&reservations->core);
    cpuset_clear(&reservations->uncore);
    free(reservations);
}

int reservations_fd(const struct reservations *reservations)
{
    return reservations->epoll;
}

uint64_t reservations_deadline_ns(const struct reservations *reservations)
{
    return reservations->deadline_ns;
}

size_t reservations_count(const struct reservations *reservations)
{
    return reservations->holders.count;
}

const struct holder *reservations_at(const struct reservations *reservations, size_t at)
{
    return &reservations->holders.at[at]->holder;
}

uint64_t reservations_total(const struct reservations *reservations)
{
    return reservations->total;
}

const char *reservations_problem(const struct reservations *reservations)
{
    return reservations->problem;
}
