#include "base/sysfs.h"

#include "base/array.h"
#include "base/lines.h"

#include <dirent.h>
#include <errno.h>
#include <limits.h>
#include <stdio.h>
#include <string.h>

enum {
    FILE_MAX = 4 << 20,
    MACHINE_FILE_MAX = 32 << 20,
    HEAD_MAX = 8192,
};

/* One line of a machine file. */
struct entry {
    const char *path;
    const char *value;
};

struct sysfs {
    struct file_opener opener;
    char *text;                  /* of the machine file, which the entries point into; or NULL */
    ARRAY(struct entry) entries; /* by path, then in file order */
};

struct sysfs *sysfs_new(const struct file_opener *opener)
{
    struct sysfs *sysfs = alloc_zero(1, sizeof(*sysfs));

    if (opener)
        sysfs->opener = *opener;
    return sysfs;
}

static int compare_entries(const void *first, const void *second)
{
    const struct entry *a = first;
    const struct entry *b = second;
    int order = strcmp(a->path, b->path);

    return order ? order : (a->path > b->path) - (a->path < b->path);
}

/* A path may hold colons (intel-rapl:0), but no blanks. */
static bool add_entry(struct sysfs *sysfs, char *line)
{
    char *end = line + strcspn(line, " \t");

    if (*line != '/' || end[-1] != ':')
        return false;
    end[-1] = '\0';
    array_add(&sysfs->entries, (struct entry){.path = line, .value = text_trim(end)});
    return true;
}

struct sysfs *sysfs_parse(const char *name, const char *text, struct diags *diags)
{
    struct sysfs *sysfs = sysfs_new(NULL);
    const char *problem = NULL;
    struct lines lines = lines_start(sysfs->text = text_copy(text));

    for (char *line; !problem && (line = lines_next(&lines));) {
        line = text_trim(line);
        if (*line && *line != '#' && !add_entry(sysfs, line))
            problem = "expected '/PATH: VALUE'; make machine files with 'pmdaperfevent --capture'";
    }
    if (!problem && !sysfs->entries.count)
        problem = "the file describes no machine; make one with 'pmdaperfevent --capture'";
    if (problem) {
        diag_error(diags, (struct place){name, lines.number}, "%s", problem);
        sysfs_free(sysfs);
        return NULL;
    }
    qsort(sysfs->entries.at, sysfs->entries.count, sizeof(struct entry), compare_entries);
    return sysfs;
}

struct sysfs *sysfs_load(const char *path, struct diags *diags)
{
    struct place where = {.file = path};
    struct sysfs *sysfs = NULL;
    char *text;
    size_t size;
    int error = file_read(path, MACHINE_FILE_MAX, NULL, &text, &size);

    if (error == -EFBIG)
        diag_error(diags, where,
                   "a machine file is at most %d MiB; make one with 'pmdaperfevent --capture'",
                   MACHINE_FILE_MAX >> 20);
    else if (error)
        diag_error(diags, where, "cannot read the machine file: %s", file_strerror(error));
    else if (lines_problem(text, size))
        diag_error(diags, where, "%s", lines_problem(text, size));
    else
        sysfs = sysfs_parse(path, text, diags);
    free(text);
    return sysfs;
}

void sysfs_free(struct sysfs *sysfs)
{
    if (!sysfs)
        return;
    free(sysfs->entries.at);
    free(sysfs->text);
    free(sysfs);
}

bool sysfs_is_live(const struct sysfs *sysfs)
{
    return !sysfs->text;
}

/* The position of the first entry that does not sort before `path`. */
static size_t find_entry(const struct sysfs *sysfs, const char *path)
{
    size_t low = 0;
    size_t high = sysfs->entries.count;

    while (low < high) {
        size_t middle = (low + high) / 2;

        if (strcmp(sysfs->entries.at[middle].path, path) < 0)
            low = middle + 1;
        else
            high = middle;
    }
    return low;
}

static int read_entries(const struct sysfs *sysfs, const char *path, char **text)
{
    struct strings values = {0};

    for (size_t at = find_entry(sysfs, path);
         at < sysfs->entries.count && strcmp(sysfs->entries.at[at].path, path) == 0; at++)
        strings_add(&values, sysfs->entries.at[at].value);
    *text = values.count ? strings_join(&values, "\n") : NULL;
    strings_clear(&values);
    return *text ? 0 : -ENOENT;
}

/* Users' text reaches these paths, as in a tracepoint's name, and must not lead out of them. */
PRINTF_LIKE(2, 0) static int make_path(char path[PATH_MAX], const char *format, va_list args)
{
    if (vsnprintf(path, PATH_MAX, format, args) >= PATH_MAX)
        return -ENAMETOOLONG;
    return strstr(path, "/../") ? -ENOENT : 0;
}

static char *trim_in_place(char *text)
{
    const char *start = text_trim(text);

    return memmove(text, start, strlen(start) + 1);
}

char *sysfs_read(const struct sysfs *sysfs, const char *path_format, ...)
{
    char path[PATH_MAX];
    char *text = NULL;
    va_list args;

    va_start(args, path_format);
    int error = make_path(path, path_format, args);
    va_end(args);
    if (!error)
        error = sysfs_is_live(sysfs) ? file_read(path, FILE_MAX, &sysfs->opener, &text, NULL)
                                     : read_entries(sysfs, path, &text);
    if (!error)
        return trim_in_place(text);
    errno = -error;
    return NULL;
}

char *sysfs_read_head(const struct sysfs *sysfs, const char *path)
{
    if (!sysfs_is_live(sysfs))
        return sysfs_read(sysfs, "%s", path);

    FILE *file = fopen(path, "re");
    if (!file)
        return NULL;
    char *text = alloc_zero(HEAD_MAX + 1, 1);
    if (fread(text, 1, HEAD_MAX, file) == HEAD_MAX && strrchr(text, '\n'))
        *strrchr(text, '\n') = '\0';
    fclose(file);
    return trim_in_place(text);
}

static int list_directory(const char *path, struct strings *names)
{
    DIR *directory = opendir(path);

    if (!directory)
        return -errno;
    for (struct dirent *entry; (entry = readdir(directory));)
        if (entry->d_name[0] != '.')
            strings_add(names, entry->d_name);
    closedir(directory);
    return 0;
}

static int list_entries(const struct sysfs *sysfs, const char *path, struct strings *names)
{
    char *prefix = text_format("%s%s", path, *path && strchr(path, '\0')[-1] == '/' ? "" : "/");

    for (size_t at = find_entry(sysfs, prefix);
         at < sysfs->entries.count && text_starts(sysfs->entries.at[at].path, prefix); at++) {
        const char *name = sysfs->entries.at[at].path + strlen(prefix);

        if (*name && *name != '/' && *name != '.')
            array_add(names, text_copy_n(name, strcspn(name, "/")));
    }
    free(prefix);
    return names->count ? 0 : -ENOENT;
}

int sysfs_list(const struct sysfs *sysfs, struct strings *names, const char *path_format, ...)
{
    char path[PATH_MAX];
    struct strings found = {0};
    va_list args;

    va_start(args, path_format);
    int error = make_path(path, path_format, args);
    va_end(args);
    if (!error)
        error =
            sysfs_is_live(sysfs) ? list_directory(path, &found) : list_entries(sysfs, path, &found);
    strings_sort(&found);
    array_each (name, &found)
        if (name == found.at || strcmp(name[0], name[-1]) != 0)
            strings_add(names, *name);
    strings_clear(&found);
    return error;
}
