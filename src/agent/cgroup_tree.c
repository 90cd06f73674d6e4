#include "agent/cgroup_tree.h"

#include "agent/notify.h"
#include "kernel/clock.h"

#include <dirent.h>
#include <errno.h>
#include <fcntl.h>
#include <fnmatch.h>
#include <string.h>
#include <sys/param.h>
#include <sys/stat.h>
#include <unistd.h>

/* After listing directories, rest this many times as long, so that churn cannot keep us busy. */
#define REST_FACTOR 8
#define REST_LIMIT_NS (250 * MILLISECOND_NS)
#define RETRY_NS SECOND_NS

struct pattern {
    struct strings components;
    int section;
};

struct cgroup_tree {
    int fd;
    char *mount;
    struct cgroup_node *root;
    ARRAY(struct pattern) patterns;
    ARRAY(struct cgroup_node *) watched; /* the nodes that lead on */
    size_t nodes;
    uint64_t due_ns;
    uint64_t rested_ns;
    char *problem;
    void (*gone)(void *context, void *owner);
    void *context;
};

static void set_problem(struct cgroup_tree *tree, char *problem)
{
    free(tree->problem);
    tree->problem = problem;
}

static void mark_stale(struct cgroup_tree *tree, struct cgroup_node *node)
{
    node->stale = true;
    tree->due_ns = clock_earlier(tree->due_ns, tree->rested_ns);
}

/* Returns the path's section or -1, and tells whether a longer path could have one. */
static int match_path(const struct cgroup_tree *tree, const char *path, bool *leads_on)
{
    struct strings names = {0};
    int section = -1;

    *leads_on = false;
    strings_split(&names, path, "/");
    array_each (pattern, &tree->patterns) {
        const struct strings *globs = &pattern->components;
        size_t same = 0;

        while (same < MIN(names.count, globs->count) &&
               fnmatch(globs->at[same], names.at[same], 0) == 0)
            same++;
        if (same == names.count && same < globs->count)
            *leads_on = true;
        else if (same == names.count && section < 0)
            section = pattern->section;
    }
    strings_clear(&names);
    return section;
}

static void start_watching(struct cgroup_tree *tree, struct cgroup_node *node)
{
    if (tree->watched.count == CGROUP_WATCH_LIMIT) {
        set_problem(tree, text_format("the path patterns lead through more than %d cgroups, and "
                                      "the rest are not searched; make them narrower",
                                      CGROUP_WATCH_LIMIT));
        return;
    }
    char *path = text_format("%s%s", tree->mount, node->path);

    /* cgroup2 allows no renaming. */
    node->wd = notify_add(tree->fd, path, IN_CREATE | IN_DELETE | IN_ONLYDIR);
    if (node->wd < 0 && node->wd != -ENOENT)
        set_problem(tree, text_format("cannot watch %s for new cgroups: %s", path,
                                      notify_strerror(node->wd)));
    free(path);
    node->leads_on = true;
    array_add(&tree->watched, node);
    mark_stale(tree, node);
}

static void stop_watching(struct cgroup_tree *tree, struct cgroup_node *node)
{
    bool shared = false;

    /* A node whose path was reused just as it was found has the watch of its successor. */
    for (size_t i = tree->watched.count; i-- > 0;) {
        if (tree->watched.at[i] == node)
            tree->watched.at[i] = tree->watched.at[--tree->watched.count];
        else
            shared |= tree->watched.at[i]->wd == node->wd;
    }
    if (node->wd >= 0 && !shared)
        inotify_rm_watch(tree->fd, node->wd);
    node->leads_on = false;
}

/* NOLINTNEXTLINE(misc-no-recursion): only as deep as the longest pattern */
static void free_node(struct cgroup_tree *tree, struct cgroup_node *node)
{
    array_each (child, &node->children)
        free_node(tree, *child);
    if (node->owner)
        tree->gone(tree->context, node->owner);
    if (node->leads_on)
        stop_watching(tree, node);
    tree->nodes--;
    free(node->children.at);
    free(node->path);
    free(node);
}

/* Applies the patterns to a node and all below it. False if the node is of no interest. */
/* NOLINTNEXTLINE(misc-no-recursion): only as deep as the longest pattern */
static bool match_node(struct cgroup_tree *tree, struct cgroup_node *node)
{
    bool leads_on;
    size_t kept = 0;

    node->section = match_path(tree, node->path, &leads_on);
    array_each (child, &node->children) {
        if (match_node(tree, *child))
            node->children.at[kept++] = *child;
        else
            free_node(tree, *child);
    }
    node->children.count = kept;
    if (node->leads_on && (!leads_on || node->wd < 0))
        stop_watching(tree, node);
    if (node->leads_on)
        mark_stale(tree, node);
    else if (leads_on)
        start_watching(tree, node);
    return leads_on || node->section >= 0;
}

/* Takes over the path. */
static struct cgroup_node *new_node(struct cgroup_tree *tree, char *path, ino_t inode)
{
    struct cgroup_node *node = alloc_zero(1, sizeof(*node));

    *node = (struct cgroup_node){.path = path, .inode = inode, .wd = -1};
    tree->nodes++;
    return node;
}

/* NULL if the entry is of no interest. */
static struct cgroup_node *new_child(struct cgroup_tree *tree, const struct cgroup_node *parent,
                                     const struct dirent *entry)
{
    if (tree->nodes >= CGROUP_NODE_LIMIT) {
        set_problem(tree, text_format("the path patterns match more than %d cgroups, and the rest "
                                      "are ignored; make them narrower",
                                      CGROUP_NODE_LIMIT));
        return NULL;
    }
    char *path = text_format("%s/%s", parent == tree->root ? "" : parent->path, entry->d_name);
    struct cgroup_node *node = new_node(tree, path, entry->d_ino);

    if (match_node(tree, node))
        return node;
    free_node(tree, node);
    return NULL;
}

static int is_child(const struct dirent *entry)
{
    return entry->d_type == DT_DIR && strcmp(entry->d_name, ".") != 0 &&
           strcmp(entry->d_name, "..") != 0;
}

static int by_inode(const struct dirent **a, const struct dirent **b)
{
    return ((*a)->d_ino > (*b)->d_ino) - ((*a)->d_ino < (*b)->d_ino);
}

/* Both the children and the entries are in order of inode. */
static void merge_children(struct cgroup_tree *tree, struct cgroup_node *node,
                           struct dirent **entries, size_t count)
{
    __typeof__(node->children) old = node->children;
    size_t at = 0;

    node->children.at = NULL;
    node->children.count = 0;
    for (size_t i = 0; i < count; i++) {
        struct cgroup_node *child = NULL;

        for (; at < old.count && old.at[at]->inode <= entries[i]->d_ino; at++) {
            if (old.at[at]->inode == entries[i]->d_ino &&
                strcmp(strrchr(old.at[at]->path, '/') + 1, entries[i]->d_name) == 0)
                child = old.at[at];
            else
                free_node(tree, old.at[at]);
        }
        if (child || (child = new_child(tree, node, entries[i])))
            array_add(&node->children, child);
    }
    while (at < old.count)
        free_node(tree, old.at[at++]);
    free(old.at);
}

/* False if it must be tried again later. */
static bool scan_node(struct cgroup_tree *tree, struct cgroup_node *node)
{
    char *path = text_format("%s%s", tree->mount, node->path);
    struct dirent **entries = NULL;
    int count = scandir(path, &entries, is_child, by_inode);
    int error = count < 0 && errno != ENOENT ? errno : 0;

    node->stale = error == EMFILE || error == ENFILE || error == ENOMEM;
    if (!error)
        merge_children(tree, node, entries, (size_t)MAX(count, 0));
    else if (!node->stale)
        set_problem(
            tree,
            text_format("cannot list %s: %s; let the agent's user read it, or narrow the paths",
                        path, strerror(error)));
    for (int i = 0; i < count; i++)
        free(entries[i]);
    free(entries);
    free(path);
    return !node->stale;
}

static struct cgroup_node *first_stale(const struct cgroup_tree *tree)
{
    array_each (node, &tree->watched)
        if ((*node)->stale)
            return *node;
    return NULL;
}

void cgroup_tree_scan(struct cgroup_tree *tree, uint64_t until_ns)
{
    uint64_t start_ns = clock_now_ns();
    uint64_t now_ns = start_ns;
    struct cgroup_node *node;

    while ((node = first_stale(tree))) {
        if (!scan_node(tree, node)) {
            tree->due_ns = now_ns + RETRY_NS;
            return;
        }
        now_ns = clock_now_ns();
        if (now_ns >= until_ns)
            break;
    }
    tree->rested_ns = now_ns + MIN(REST_FACTOR * (now_ns - start_ns), REST_LIMIT_NS);
    tree->due_ns = first_stale(tree) ? 0 : NEVER_NS;
}

static void take_event(void *context, int wd, uint32_t mask, const char *name)
{
    struct cgroup_tree *tree = context;

    (void)name;
    array_each (node, &tree->watched)
        if ((mask & IN_Q_OVERFLOW) || ((mask & IN_ISDIR) && (*node)->wd == wd))
            mark_stale(tree, *node);
}

void cgroup_tree_drain(struct cgroup_tree *tree)
{
    notify_drain(tree->fd, take_event, tree);
}

static void clear_patterns(struct cgroup_tree *tree)
{
    array_each (pattern, &tree->patterns)
        strings_clear(&pattern->components);
    tree->patterns.count = 0;
}

void cgroup_tree_match(struct cgroup_tree *tree, const char *mount, const struct plan *plan)
{
    struct stat info;

    clear_patterns(tree);
    array_each (cgroups, &plan->cgroups) {
        array_each (path, &cgroups->section->paths) {
            struct pattern pattern = {.section = (int)(cgroups - plan->cgroups.at)};

            strings_split(&pattern.components, *path, "/");
            array_add(&tree->patterns, pattern);
        }
    }
    set_problem(tree, NULL);
    if (!tree->root && mount && stat(mount, &info) == 0) {
        tree->mount = text_copy(mount);
        tree->root = new_node(tree, text_copy("/"), info.st_ino);
    }
    if (tree->root)
        match_node(tree, tree->root);
}

int cgroup_tree_open(const struct cgroup_tree *tree, const struct cgroup_node *node)
{
    char *path = text_format("%s%s", tree->mount, node->path);
    int fd = open(path, O_RDONLY | O_DIRECTORY | O_CLOEXEC);
    struct stat info;

    if (fd < 0) {
        fd = -errno;
    } else if (fstat(fd, &info) < 0 || info.st_ino != node->inode) {
        close(fd);
        fd = -ENOENT;
    }
    free(path);
    return fd;
}

struct cgroup_tree *cgroup_tree_new(void (*gone)(void *context, void *owner), void *context)
{
    struct cgroup_tree *tree = alloc_zero(1, sizeof(*tree));

    *tree = (struct cgroup_tree){
        .fd = notify_open(), .due_ns = NEVER_NS, .gone = gone, .context = context};
    return tree;
}

void cgroup_tree_free(struct cgroup_tree *tree)
{
    if (!tree)
        return;
    if (tree->root)
        free_node(tree, tree->root);
    notify_close(tree->fd);
    clear_patterns(tree);
    free(tree->patterns.at);
    free(tree->watched.at);
    free(tree->problem);
    free(tree->mount);
    free(tree);
}

struct cgroup_node *cgroup_tree_root(const struct cgroup_tree *tree)
{
    return tree->root;
}

int cgroup_tree_fd(const struct cgroup_tree *tree)
{
    return tree->fd;
}

uint64_t cgroup_tree_deadline_ns(const struct cgroup_tree *tree)
{
    return tree->due_ns;
}

const char *cgroup_tree_problem(const struct cgroup_tree *tree)
{
    return tree->problem;
}
