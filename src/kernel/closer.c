#include "kernel/closer.h"

#include "base/array.h"
#include "kernel/clock.h"

#include <pthread.h>
#include <signal.h>
#include <stdbool.h>
#include <unistd.h>

#define QUIET_NS (50 * MILLISECOND_NS)
#define NAP_NS (10 * MILLISECOND_NS)
/* Opens that never die down must not keep descriptors from being given back. */
#define PATIENCE_NS (2 * SECOND_NS)

struct closer {
    pthread_t thread;
    bool joinable;
    pthread_mutex_t lock; /* guards the rest */
    ARRAY(int) fds;
    bool working;
    bool paused;
    uint64_t resume_ns;
};

static void *close_all(void *context)
{
    struct closer *closer = context;
    uint64_t waited_ns = 0;

    pthread_mutex_lock(&closer->lock);
    while (closer->fds.count) {
        bool quiet = !closer->paused && clock_now_ns() >= closer->resume_ns;
        bool wait = closer->paused || (!quiet && waited_ns < PATIENCE_NS);
        int fd = wait ? -1 : closer->fds.at[--closer->fds.count];

        pthread_mutex_unlock(&closer->lock);
        if (wait)
            clock_sleep_ns(NAP_NS);
        else
            close(fd);
        waited_ns = quiet ? 0 : waited_ns + NAP_NS;
        pthread_mutex_lock(&closer->lock);
    }
    closer->working = false;
    pthread_mutex_unlock(&closer->lock);
    return NULL;
}

static void join(struct closer *closer)
{
    if (closer->joinable)
        pthread_join(closer->thread, NULL);
    closer->joinable = false;
}

/* The thread blocks every signal, so that they all reach the main loop. */
static bool start(struct closer *closer)
{
    sigset_t all;
    sigset_t before;

    join(closer);
    sigfillset(&all);
    pthread_sigmask(SIG_SETMASK, &all, &before);
    closer->joinable = pthread_create(&closer->thread, NULL, close_all, closer) == 0;
    pthread_sigmask(SIG_SETMASK, &before, NULL);
    return closer->joinable;
}

struct closer *closer_new(void)
{
    struct closer *closer = alloc_zero(1, sizeof(*closer));

    pthread_mutex_init(&closer->lock, NULL);
    return closer;
}

void closer_free(struct closer *closer)
{
    if (!closer)
        return;
    join(closer);
    pthread_mutex_destroy(&closer->lock);
    free(closer->fds.at);
    free(closer);
}

void closer_add(struct closer *closer, int fd)
{
    pthread_mutex_lock(&closer->lock);
    if (!closer->working) {
        /* A reload closes before it opens: let the opens go first. */
        closer->resume_ns = clock_now_ns() + QUIET_NS;
        closer->working = start(closer);
    }
    if (closer->working)
        array_add(&closer->fds, fd);
    else
        close(fd);
    pthread_mutex_unlock(&closer->lock);
}

static void set_paused(struct closer *closer, bool paused)
{
    pthread_mutex_lock(&closer->lock);
    closer->paused = paused;
    closer->resume_ns = clock_now_ns() + QUIET_NS;
    pthread_mutex_unlock(&closer->lock);
}

void closer_pause(struct closer *closer)
{
    set_paused(closer, true);
}

void closer_resume(struct closer *closer)
{
    set_paused(closer, false);
}
