#include "agent/watch.h"

#include "agent/notify.h"
#include "base/array.h"
#include "kernel/clock.h"
#include "kernel/walk.h"

#include <errno.h>
#include <fnmatch.h>
#include <string.h>
#include <time.h>
#include <unistd.h>

/* Scripts save in several steps. */
#define QUIET_NS (100 * MILLISECOND_NS)
/* A file that has just been emptied or removed is probably about to be written. */
#define REFILL_NS (700 * MILLISECOND_NS)
/* How long a writer may pause midway, with the file open, before it is taken to have finished. */
#define WRITER_NS (30 * SECOND_NS)

/* Directories on the way are watched for their own fate only, so that /etc and /tmp wake nobody. */
#define SELF_EVENTS (IN_MOVE_SELF | IN_DELETE_SELF)
#define WRITE_EVENTS (IN_MODIFY | IN_CLOSE_WRITE)
#define GONE_EVENTS (IN_DELETE | IN_MOVED_FROM | SELF_EVENTS)
#define ENTRY_EVENTS (IN_CREATE | IN_MOVED_TO | IN_ATTRIB | GONE_EVENTS)

/* An entry of a watched directory, or with the name "" the watched thing itself. */
struct interest {
    int wd;
    char *name;
    bool is_glob;
};

struct interests {
    struct interest *at;
    size_t count;
};

struct watch {
    int fd;
    char *path;
    struct strings files;
    struct strings patterns;
    struct interests interests;
    struct interests writers; /* written to and not closed since */
    char *problem;
    bool pending; /* a load is wanted */
    bool removed; /* something has gone since the last load */
    bool moved;   /* paths may lead elsewhere now */
    bool midway;  /* a writer has paused, and the files have not grown since the last load */
    off_t loaded_bytes;
    uint64_t event_ns;
    uint64_t due_ns;
    uint64_t look_ns;  /* the earliest time for the next look at the stamps */
    uint64_t begun_ns; /* of the last load, in the time of file stamps */
};

static uint64_t stamp_ns(struct timespec time)
{
    return (uint64_t)time.tv_sec * SECOND_NS + (uint64_t)time.tv_nsec;
}

static uint64_t stamp_now_ns(void)
{
    struct timespec now;

    clock_gettime(CLOCK_REALTIME, &now);
    return stamp_ns(now);
}

static struct interest *find(const struct interests *interests, int wd, const char *name)
{
    array_each (interest, interests)
        if (interest->wd == wd &&
            (!name || strcmp(interest->name, name) == 0 ||
             (interest->is_glob && *name && fnmatch(interest->name, name, FNM_PERIOD) == 0)))
            return interest;
    return NULL;
}

static void drop(struct interests *interests, struct interest *interest)
{
    free(interest->name);
    *interest = interests->at[--interests->count];
}

static void clear(struct interests *interests)
{
    array_each (interest, interests)
        free(interest->name);
    free(interests->at);
    *interests = (struct interests){0};
}

static void note_change(struct watch *watch)
{
    watch->pending = true;
    watch->midway = false;
    watch->event_ns = clock_now_ns();
    watch->due_ns = watch->event_ns + QUIET_NS;
}

struct arming {
    struct watch *watch;
    bool is_glob; /* the path's last component is */
};

static int add_interest(struct watch *watch, const char *path, uint32_t mask, const char *name,
                        bool is_glob)
{
    int wd = notify_add(watch->fd, path, mask | IN_MASK_ADD | IN_EXCL_UNLINK | IN_DONT_FOLLOW);

    if (wd >= 0 && (is_glob || !find(&watch->interests, wd, name)))
        array_add(&watch->interests, (struct interest){wd, text_copy(name), is_glob});
    return wd;
}

static bool arm_step(void *context, const struct walk_step *step)
{
    const struct arming *arming = context;
    struct watch *watch = arming->watch;
    mode_t mode = step->info ? step->info->st_mode : 0;

    if (S_ISDIR(mode) && !step->last) {
        add_interest(watch, step->path, SELF_EVENTS, "", false);
        return true;
    }
    uint32_t mask = ENTRY_EVENTS | (step->last && !S_ISLNK(mode) ? WRITE_EVENTS : 0);
    int wd = add_interest(watch, step->directory, mask, step->name, arming->is_glob && step->last);
    /* A write through a bind mount or a hard link is not reported to this directory. */
    if (S_ISREG(mode))
        add_interest(watch, step->path, WRITE_EVENTS, "", false);
    if (wd < 0 && wd != -ENOENT && !watch->problem)
        watch->problem = text_format("cannot watch %s for changes: %s; an edit is noticed only at "
                                     "a request, and a new file only on SIGHUP",
                                     step->directory, notify_strerror(wd));
    return true;
}

static void arm_path(struct watch *watch, const char *path, bool is_glob)
{
    walk_path(path, arm_step, &(struct arming){watch, is_glob});
}

/* Only the last component has wildcards. In the others, backslashes keep them literal. */
static void arm_pattern(struct watch *watch, const char *pattern)
{
    const char *last = strrchr(pattern, '/');
    char *path = text_copy(pattern);
    char *to = path;

    for (const char *from = pattern; *from; from++) {
        from += last && from < last && *from == '\\';
        *to++ = *from;
    }
    *to = '\0';
    arm_path(watch, path, true);
    free(path);
}

/* Adds the new watches before it removes the old, so that no event falls between them. */
static void arm(struct watch *watch)
{
    struct interests before = watch->interests;

    watch->interests = (struct interests){0};
    watch->moved = false;
    free(watch->problem);
    watch->problem = NULL;
    array_each (file, &watch->files)
        arm_path(watch, *file, false);
    array_each (pattern, &watch->patterns)
        arm_pattern(watch, *pattern);

    array_each (old, &before)
        if (!find(&watch->interests, old->wd, NULL))
            inotify_rm_watch(watch->fd, old->wd);
    clear(&before);
    for (size_t i = watch->writers.count; i-- > 0;)
        if (!find(&watch->interests, watch->writers.at[i].wd, watch->writers.at[i].name))
            drop(&watch->writers, &watch->writers.at[i]);
}

static void take_event(void *context, int wd, uint32_t mask, const char *name)
{
    struct watch *watch = context;
    struct interest *writer = find(&watch->writers, wd, name);

    if (mask & IN_Q_OVERFLOW)
        clear(&watch->writers);
    else if (!find(&watch->interests, wd, name) && !(mask & SELF_EVENTS))
        return;
    else if ((mask & IN_MODIFY) && !writer)
        array_add(&watch->writers, (struct interest){.wd = wd, .name = text_copy(name)});
    else if (!(mask & (IN_MODIFY | IN_ATTRIB)) && writer)
        drop(&watch->writers, writer);
    watch->moved |= !(mask & WRITE_EVENTS);
    watch->removed |= !!(mask & GONE_EVENTS);
    note_change(watch);
}

void watch_drain(struct watch *watch)
{
    notify_drain(watch->fd, take_event, watch);
    if (watch->moved)
        arm(watch);
}

static bool awaits_refill(const struct watch *watch)
{
    bool recent = clock_now_ns() < watch->event_ns + REFILL_NS;
    struct stat info;

    array_each (file, &watch->files) {
        if (stat(*file, &info) < 0) {
            if (watch->removed && recent)
                return true;
        } else if (S_ISREG(info.st_mode) && info.st_size == 0 &&
                   stamp_now_ns() - stamp_ns(info.st_ctim) < REFILL_NS) {
            return true;
        }
    }
    return false;
}

static off_t total_bytes(const struct watch *watch)
{
    struct stat info;
    off_t total = 0;

    array_each (file, &watch->files)
        total += stat(*file, &info) == 0 ? info.st_size : 0;
    return total;
}

void watch_request(struct watch *watch)
{
    watch_drain(watch);
    watch->pending = true;
    watch->due_ns = 0;
}

static bool stat_through(const struct file_opener *opener, const char *path, struct stat *info)
{
    if (stat(path, info) == 0)
        return true;

    int fd = errno == EACCES && opener && opener->open ? opener->open(opener->context, path) : -1;
    if (fd < 0)
        return false;
    bool known = fstat(fd, info) == 0;
    close(fd);
    return known;
}

bool watch_look(struct watch *watch, const struct file_opener *opener)
{
    bool changed = false;
    struct stat info;

    if (!watch->problem || clock_now_ns() < watch->look_ns)
        return false;
    watch->look_ns = clock_now_ns() + QUIET_NS;
    array_each (file, &watch->files) {
        if (!stat_through(opener, *file, &info) || stamp_ns(info.st_ctim) < watch->begun_ns)
            continue;
        uint64_t now_ns = stamp_now_ns();
        if (stamp_ns(info.st_ctim) > now_ns)
            continue;
        if (now_ns - stamp_ns(info.st_ctim) < (info.st_size ? QUIET_NS : REFILL_NS))
            return false;
        changed = true;
    }
    if (changed)
        watch_request(watch);
    return changed;
}

uint64_t watch_deadline_ns(const struct watch *watch)
{
    if (!watch->pending)
        return NEVER_NS;
    if (!watch->writers.count)
        return watch->due_ns;
    return watch->event_ns + (watch->midway ? WRITER_NS : REFILL_NS);
}

bool watch_begin(struct watch *watch)
{
    watch_drain(watch);
    if (clock_now_ns() < watch_deadline_ns(watch))
        return false;
    if (watch->writers.count && !watch->midway && total_bytes(watch) <= watch->loaded_bytes) {
        watch->midway = true;
        return false;
    }
    clear(&watch->writers);
    if (awaits_refill(watch)) {
        watch->due_ns = clock_now_ns() + QUIET_NS / 2;
        return false;
    }
    watch->pending = watch->removed = false;
    watch->begun_ns = stamp_now_ns();
    return true;
}

bool watch_undisturbed(struct watch *watch)
{
    watch_drain(watch);
    /* The kernel empties a file some time before it says so. */
    if (!watch->pending && awaits_refill(watch))
        note_change(watch);
    return !watch->pending;
}

static void copy_strings(struct strings *to, const struct strings *from)
{
    strings_clear(to);
    array_each (text, from)
        strings_add(to, *text);
}

void watch_follow(struct watch *watch, const struct strings *files, const struct strings *patterns)
{
    struct stat info;

    copy_strings(&watch->files, files);
    copy_strings(&watch->patterns, patterns);
    if (!files->count || strcmp(files->at[0], watch->path) != 0)
        strings_add(&watch->files, watch->path);
    arm(watch);
    watch->loaded_bytes = total_bytes(watch);

    /* A newly included file may have changed after it was read and before it was watched. */
    array_each (file, files)
        if (stat(*file, &info) == 0 && stamp_ns(info.st_ctim) > watch->begun_ns &&
            stamp_ns(info.st_ctim) <= stamp_now_ns())
            note_change(watch);
}

struct watch *watch_new(const char *path)
{
    struct watch *watch = alloc_zero(1, sizeof(*watch));

    watch->fd = notify_open();
    watch->path = text_copy(path);
    watch->begun_ns = stamp_now_ns();
    strings_add(&watch->files, path);
    arm(watch);
    return watch;
}

void watch_free(struct watch *watch)
{
    if (!watch)
        return;
    notify_close(watch->fd);
    clear(&watch->interests);
    clear(&watch->writers);
    strings_clear(&watch->files);
    strings_clear(&watch->patterns);
    free(watch->problem);
    free(watch->path);
    free(watch);
}

int watch_fd(const struct watch *watch)
{
    return watch->fd;
}

const char *watch_problem(const struct watch *watch)
{
    return watch->problem;
}
