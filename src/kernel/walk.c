#include "kernel/walk.h"

#include "base/alloc.h"
#include "base/text.h"

#include <errno.h>
#include <limits.h>
#include <string.h>
#include <unistd.h>

enum {
    LINK_LIMIT = 40 /* the kernel's MAXSYMLINKS */
};

struct walk {
    char *done; /* the directory reached; "" is the root */
    char *rest;
    unsigned links;
    bool (*visit)(void *context, const struct walk_step *step);
    void *context;
};

static int follow_link(struct walk *walk, const char *path)
{
    char target[PATH_MAX];
    ssize_t length = readlink(path, target, sizeof(target));

    if (length < 0)
        return -errno;
    if (++walk->links > LINK_LIMIT)
        return -ELOOP;
    char *rest = text_format("%.*s/%s", (int)length, target, walk->rest);
    free(walk->rest);
    walk->rest = rest;
    if (rest[0] == '/')
        walk->done[0] = '\0';
    return 0;
}

static int look_up(struct walk *walk, const char *name)
{
    char *path = text_format("%s/%s", walk->done, name);
    struct stat info;
    int error = lstat(path, &info) < 0 ? -errno : 0;
    struct walk_step step = {
        .directory = walk->done[0] ? walk->done : "/",
        .name = name,
        .path = path,
        .info = error ? NULL : &info,
        .last = !walk->rest[strspn(walk->rest, "/")],
    };

    if (!walk->visit(walk->context, &step))
        error = -ECANCELED;
    else if (!error && S_ISLNK(info.st_mode))
        error = follow_link(walk, path);
    else if (!error)
        text_append(&walk->done, "/%s", name);
    free(path);
    return error;
}

static int take_step(struct walk *walk)
{
    const char *start = walk->rest + strspn(walk->rest, "/");
    size_t length = strcspn(start, "/");
    char *name = text_copy_n(start, length);
    char *slash = strrchr(walk->done, '/');
    int error = 0;

    memmove(walk->rest, start + length, strlen(start + length) + 1);
    if (strcmp(name, "..") == 0) {
        if (slash)
            *slash = '\0';
    } else if (length && strcmp(name, ".") != 0) {
        error = look_up(walk, name);
    }
    free(name);
    return error;
}

int walk_path(const char *path, bool (*visit)(void *context, const struct walk_step *step),
              void *context)
{
    char start[PATH_MAX] = "";
    int error = 0;

    if (path[0] != '/' && !getcwd(start, sizeof(start)))
        return -errno;
    struct walk walk = {
        .done = text_copy(""),
        .rest = text_format("%s/%s", start, path),
        .visit = visit,
        .context = context,
    };
    while (!error && walk.rest[0])
        error = take_step(&walk);
    free(walk.done);
    free(walk.rest);
    return error;
}
