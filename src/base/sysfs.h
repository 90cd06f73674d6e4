/* The one door to sysfs, procfs and tracefs: those of this machine, or those of a machine file. */
#pragma once

#include "base/diag.h"
#include "base/file.h"

struct sysfs;

/* This machine. `opener`, which is copied and may be NULL, serves files that only root may read. */
struct sysfs *sysfs_new(const struct file_opener *opener);
/* A machine file's text ("PATH: VALUE" lines). NULL, with errors under `name`, if it is not one. */
struct sysfs *sysfs_parse(const char *name, const char *text, struct diags *diags);
/* The same from a file. */
struct sysfs *sysfs_load(const char *path, struct diags *diags);
void sysfs_free(struct sysfs *sysfs);
bool sysfs_is_live(const struct sysfs *sysfs);

/* A file's text without its outer white space, for the caller to free; or NULL, with errno set. */
char *sysfs_read(const struct sysfs *sysfs, const char *path_format, ...) PRINTF_LIKE(2, 3);
/* The same for the whole lines of a file's first few kilobytes, where the rest is costly to make.
 */
char *sysfs_read_head(const struct sysfs *sysfs, const char *path);
/* Appends a directory's names, sorted. Returns 0 or a negative errno. */
int sysfs_list(const struct sysfs *sysfs, struct strings *names, const char *path_format, ...)
    PRINTF_LIKE(3, 4);
