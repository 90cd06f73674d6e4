#include "pmda/record.h"

#include "base/file.h"
#include "base/text.h"
#include "kernel/trust.h"

#include <errno.h>
#include <fcntl.h>
#include <libgen.h>
#include <stdio.h>
#include <string.h>
#include <sys/stat.h>
#include <unistd.h>

enum {
    RECORD_SIZE_MAX = 64 << 20
};

static void set_problem(struct record *record, char *problem)
{
    free(record->problem);
    record->problem = problem;
}

/* Others can write the directory, and a link there must not make root copy one of its own files. */
static int read_file(const char *path, char **text, size_t *size)
{
    return file_take(trust_open(path, O_RDONLY | O_NONBLOCK | O_NOCTTY, 0), RECORD_SIZE_MAX, text,
                     size);
}

static int read_ids(struct ids *ids, const char *path, enum ids_text *state)
{
    char *text;
    size_t size;
    int error = read_file(path, &text, &size);

    *state = error ? IDS_SOUND : ids_parse(ids, text, size);
    free(text);
    return error;
}

static char *spare_path(const struct record *record)
{
    return text_format("%s.spare", record->path);
}

/* True if the spare is whole. */
static bool read_spare(struct record *record)
{
    char *path = spare_path(record);
    enum ids_text state;
    int error = read_ids(&record->ids, path, &state);

    free(path);
    return !error && state == IDS_SOUND;
}

static bool is_regular(const char *path)
{
    struct stat info;

    return stat(path, &info) == 0 && S_ISREG(info.st_mode) && info.st_size > 0;
}

static char *describe(const struct record *record, enum ids_text state, int error)
{
    if (state == IDS_NEWER)
        return text_format("%s: this id record is from a newer version, so it is left as it is "
                           "and new ids are not recorded; upgrade the agent",
                           record->path);
    if (record->frozen)
        return text_format("%s: cannot read the id record (%s), so %s; let the agent's user read "
                           "that file and its directories, then reload",
                           record->path, file_strerror(error),
                           record->blind ? "only the built-in metrics have ids"
                                         : "new ids are not recorded");
    if (record->damaged)
        return text_format("%s: the id record was damaged; its readable ids stand, and it is "
                           "kept as %s.damaged; restart pmlogger if it has stopped",
                           record->path, record->path);
    return NULL;
}

void record_load(struct record *record)
{
    bool first = record->ids.all.count == 0;
    enum ids_text state;
    int error = read_ids(&record->ids, record->path, &state);
    bool unreadable = error && error != -ENOENT;

    if (first && !error)
        record->saved = record->ids.all.count;
    record->damaged = state == IDS_DAMAGED;
    record->frozen = state == IDS_NEWER || unreadable;

    bool spared = (unreadable || record->damaged) && read_spare(record);
    record->blind = unreadable && !spared && !record->saved && is_regular(record->path);
    set_problem(record, describe(record, state, error));
}

static int write_file(const char *path, const char *text, size_t size, bool durable)
{
    unlink(path);
    FILE *file = fopen(path, "wxe");
    if (!file)
        return -errno;

    bool written = fchmod(fileno(file), 0644) == 0 && fwrite(text, 1, size, file) == size &&
                   fflush(file) == 0 && (!durable || fsync(fileno(file)) == 0);
    int error = written ? 0 : -errno;
    return fclose(file) != 0 && written ? -errno : error;
}

/* A copy and not a link, which the kernel refuses when the file is another user's. */
static int keep_damaged(const char *path)
{
    char *kept = text_format("%s.damaged", path);
    char *text;
    size_t size;
    int error = read_file(path, &text, &size);

    if (!error)
        error = write_file(kept, text, size, true);
    free(text);
    free(kept);
    return error;
}

/* A rename is not on the disk until its directory is. */
static void sync_directory(const char *path)
{
    char *copy = text_copy(path);
    int fd = open(dirname(copy), O_RDONLY | O_DIRECTORY | O_CLOEXEC);

    if (fd >= 0) {
        fsync(fd);
        close(fd);
    }
    free(copy);
}

static int replace(const struct record *record)
{
    char *next = text_format("%s.new", record->path);
    char *spare = spare_path(record);
    char *text = ids_format(&record->ids);
    int error = write_file(next, text, strlen(text), true);

    if (!error && record->damaged)
        error = keep_damaged(record->path);
    /* The spare may be missing or cut short, but never whole and out of date. */
    if (!error)
        unlink(spare);
    if (!error && rename(next, record->path) < 0)
        error = -errno;
    if (error) {
        unlink(next);
    } else {
        sync_directory(record->path);
        write_file(spare, text, strlen(text), false);
    }
    free(text);
    free(spare);
    free(next);
    return error;
}

void record_save(struct record *record)
{
    if (record->frozen || (record->saved == record->ids.all.count && !record->damaged))
        return;

    int error = replace(record);
    if (error) {
        set_problem(record, text_format("%s: cannot write the id record (%s), so new ids are not "
                                        "recorded; let the agent's user write there, then reload",
                                        record->path, file_strerror(error)));
        return;
    }
    if (!record->damaged)
        set_problem(record, NULL);
    record->saved = record->ids.all.count;
    record->damaged = false;
}

void record_clear(struct record *record)
{
    ids_clear(&record->ids);
    free(record->problem);
    *record = (struct record){0};
}
