/* An inotify instance, and the reading of its events. */
#pragma once

#include <sys/inotify.h>

/* A non-blocking descriptor, or a negative errno that the other calls accept in its place. */
int notify_open(void);
void notify_close(int fd);
/* A watch descriptor or a negative errno. */
int notify_add(int fd, const char *path, uint32_t mask);
/* Words for such an errno, naming the limit if one is in the way. */
const char *notify_strerror(int error);
/* Hands over the waiting events, but not without end. `name` is "" if the event has none. */
void notify_drain(int fd, void (*take)(void *context, int wd, uint32_t mask, const char *name),
                  void *context);
