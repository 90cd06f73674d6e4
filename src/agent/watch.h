/* Notices when the configuration has been saved, and tells when it is whole and can be read. */
#pragma once

#include "base/file.h"
#include "base/text.h"

struct watch;

/* Watches the main file from now on. */
struct watch *watch_new(const char *path);
void watch_free(struct watch *watch);
/* Negative if there is none. Call watch_drain() when it is readable. */
int watch_fd(const struct watch *watch);
void watch_drain(struct watch *watch);
/* Asks for a load, as soon as no file is half written. */
void watch_request(struct watch *watch);
/*
 * While something cannot be watched, looks at the files' time stamps instead, and returns true if
 * a load is now due. Otherwise it does nothing. `opener` may be NULL.
 */
bool watch_look(struct watch *watch, const struct file_opener *opener);
/* When to load: NEVER_NS if nothing has changed. */
uint64_t watch_deadline_ns(const struct watch *watch);

/* A load starts with this, which returns false if it is not due after all. */
bool watch_begin(struct watch *watch);
/* True if no file has changed since then, so that what was read is whole. */
bool watch_undisturbed(struct watch *watch);
/* Ends a load: watches these files, and whatever may come to match these globs. Both are copied. */
void watch_follow(struct watch *watch, const struct strings *files, const struct strings *patterns);
/* What cannot be watched, and why; or NULL. */
const char *watch_problem(const struct watch *watch);
