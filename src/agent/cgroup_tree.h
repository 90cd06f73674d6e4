/* The cgroups that the plan's patterns match or lead through, kept up to date by inotify. */
#pragma once

#include "plan/plan.h"

#include <sys/types.h>

enum {
    CGROUP_WATCH_LIMIT = 4096, /* directories in which a match can appear */
    CGROUP_NODE_LIMIT = 65536,
};

/* Others write `owner` only. */
struct cgroup_node {
    char *path; /* from the mount, with a leading slash */
    ino_t inode;
    int section; /* the first of plan->cgroups that matches, or -1 */
    void *owner;
    ARRAY(struct cgroup_node *) children; /* by inode, and so the oldest first */
    bool leads_on;                        /* a child could match */
    bool stale;                           /* its children must be listed again */
    int wd;
};

struct cgroup_tree;

/* `gone` is called with the owner of each node that has one and is about to be freed. */
struct cgroup_tree *cgroup_tree_new(void (*gone)(void *context, void *owner), void *context);
void cgroup_tree_free(struct cgroup_tree *tree);
/* Takes the plan's patterns, which are copied. `mount` is too, and only the first one counts. */
void cgroup_tree_match(struct cgroup_tree *tree, const char *mount, const struct plan *plan);
/* NULL until there is a mount. */
struct cgroup_node *cgroup_tree_root(const struct cgroup_tree *tree);
/* A descriptor of this very cgroup, or a negative errno: -ENOENT if it has gone or been replaced.
 */
int cgroup_tree_open(const struct cgroup_tree *tree, const struct cgroup_node *node);

/* Negative if there is none. Call cgroup_tree_drain() when it is readable. */
int cgroup_tree_fd(const struct cgroup_tree *tree);
void cgroup_tree_drain(struct cgroup_tree *tree);
/* When cgroup_tree_scan() is next needed. */
uint64_t cgroup_tree_deadline_ns(const struct cgroup_tree *tree);
/* Lists stale directories until that time, and at least one. */
void cgroup_tree_scan(struct cgroup_tree *tree, uint64_t until_ns);
/* Why some cgroups may be missed, with the remedy; or NULL. */
const char *cgroup_tree_problem(const struct cgroup_tree *tree);
