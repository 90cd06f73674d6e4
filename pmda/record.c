#include "pmda/record.h"

#include "base/file.h"
#include "base/text.h"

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

void record_load(struct record *record)
{
    char *text;
    size_t size;
    int error = file_read(record->path, RECORD_SIZE_MAX, NULL, &text, &size);
    enum ids_text state = error ? IDS_SOUND : ids_parse(&record->ids, text, size);
    char *problem = NULL;

    free(text);
    record->damaged = state == IDS_DAMAGED;
    record->frozen = state == IDS_NEWER || (error && error != -ENOENT);
    if (!record->saved && !error)
        record->saved = record->ids.all.count;
    if (state == IDS_NEWER)
        problem = text_format("%s: this id record is from a newer version, so it is left as it is "
                              "and new ids are not recorded; upgrade the agent",
                              record->path);
    else if (record->frozen)
        problem = text_format("%s: cannot read the id record (%s), so ids follow from names alone "
                              "and are not recorded; make it a file that the agent's user can read",
                              record->path, file_strerror(error));
    else if (record->damaged)
        problem = text_format("%s: the id record was damaged; its readable ids stand, and it is "
                              "kept as %s.damaged; restart pmlogger if it has stopped",
                              record->path, record->path);
    set_problem(record, problem);
}

static int write_file(const char *path, const char *text, size_t size)
{
    unlink(path);
    FILE *file = fopen(path, "wxe");
    if (!file)
        return -errno;

    bool written = fchmod(fileno(file), 0644) == 0 && fwrite(text, 1, size, file) == size &&
                   fflush(file) == 0 && fsync(fileno(file)) == 0;
    int error = written ? 0 : -errno;
    return fclose(file) != 0 && written ? -errno : error;
}

/* A copy and not a link, which the kernel refuses when the file is another user's. */
static int keep_damaged(const char *path)
{
    char *kept = text_format("%s.damaged", path);
    char *text;
    size_t size;
    int error = file_read(path, RECORD_SIZE_MAX, NULL, &text, &size);

    if (!error)
        error = write_file(kept, text, size);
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
    char *text = ids_format(&record->ids);
    int error = write_file(next, text, strlen(text));

    if (!error && record->damaged)
        error = keep_damaged(record->path);
    if (!error && rename(next, record->path) < 0)
        error = -errno;
    if (error)
        unlink(next);
    else
        sync_directory(record->path);
    free(text);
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
