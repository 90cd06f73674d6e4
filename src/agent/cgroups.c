#include "agent/cgroups.h"

#include "agent/cgroup_names.h"
#include "agent/cgroup_tree.h"
#include "kernel/clock.h"

#include <errno.h>
#include <mntent.h>
#include <stdio.h>
#include <string.h>
#include <sys/param.h>
#include <unistd.h>

#define SLICE_NS (3 * MILLISECOND_NS)

struct entry {
    struct cgroup cgroup;
    struct cgroup_node *node; /* NULL once it is retired */
    int fd;
    size_t descriptors;
    bool withheld;
};

struct entries {
    struct entry **at;
    size_t count;
};

struct cgroups {
    struct kernel *kernel;
    const char *mount;
    const struct plan *plan;
    struct cgroup_tree *tree;
    struct entries counted;
    struct entries retired; /* their counters are closed a few at a time */
    size_t descriptors;     /* of both */
    size_t *members;        /* per section, how many are counted */
    size_t refused;
    char *refusal;
    const char *unavailable;
    bool unsettled; /* some matches have not been considered yet */
    int last_id;
    struct cpuset core; /* yielded */
    struct cpuset uncore;
    size_t turn; /* who is next to work */
    /* The counters' earliest deadline. Readers of a const object move it, so the flag is apart. */
    uint64_t due_ns;
    bool *due_is_stale;
};

static void retire(void *context, void *owner)
{
    struct cgroups *cgroups = context;
    struct entry *entry = owner;

    entry->node->owner = NULL;
    entry->node = NULL;
    array_add(&cgroups->retired, entry);
}

/* Follows a round of retire(). */
static void sweep(struct cgroups *cgroups)
{
    size_t kept = 0;

    memset(cgroups->members, 0, cgroups->plan->cgroups.count * sizeof(*cgroups->members));
    array_each (entry, &cgroups->counted) {
        if ((*entry)->node) {
            cgroups->members[(*entry)->node->section]++;
            cgroups->counted.at[kept++] = *entry;
        }
    }
    cgroups->counted.count = kept;
    cgroups->unsettled = true;
    *cgroups->due_is_stale = true;
}

static void close_one_retired(struct cgroups *cgroups)
{
    struct entry *entry = cgroups->retired.at[--cgroups->retired.count];

    counters_free(entry->cgroup.counters);
    close(entry->fd);
    cgroups->descriptors -= entry->descriptors;
    free(entry->cgroup.path);
    free(entry->cgroup.unit);
    free(entry->cgroup.slurm_job);
    free(entry->cgroup.container);
    free(entry);
}

static void close_retired(struct cgroups *cgroups, uint64_t until_ns)
{
    while (cgroups->retired.count && clock_now_ns() < until_ns)
        close_one_retired(cgroups);
}

static size_t descriptors_of(const struct cgroup_plan *section)
{
    return section->layout.descriptors + 1;
}

static void lay_out(struct cgroups *cgroups, struct entry *entry)
{
    const struct cgroup_plan *section = &cgroups->plan->cgroups.at[entry->node->section];

    cgroups->descriptors += descriptors_of(section) - entry->descriptors;
    entry->descriptors = descriptors_of(section);
    entry->cgroup.layout = &section->layout;
    counters_apply(entry->cgroup.counters, &section->layout, cgroups->plan->machine);
}

static void add_entry(struct cgroups *cgroups, struct cgroup_node *node, int fd)
{
    struct entry *entry = alloc_zero(1, sizeof(*entry));

    entry->cgroup = (struct cgroup){
        .id = ++cgroups->last_id,
        .path = text_copy(node->path),
        .unit = cgroup_unit(node->path),
        .slurm_job = cgroup_slurm_job(node->path),
        .container = cgroup_container(node->path),
        .counters = counters_new(cgroups->kernel, fd),
    };
    entry->node = node;
    entry->fd = fd;
    node->owner = entry;
    lay_out(cgroups, entry);
    counters_yield(entry->cgroup.counters, &cgroups->core, &cgroups->uncore);
    array_add(&cgroups->counted, entry);
    cgroups->members[node->section]++;
}

/* One pass over the matches. */
struct round {
    struct cgroups *cgroups;
    uint64_t until_ns;
    size_t refused;
    char *refusal; /* the first */
    bool unfinished;
};

PRINTF_LIKE(2, 3)
static void refuse(struct round *round, const char *format, ...)
{
    va_list args;

    if (round->refused++)
        return;
    va_start(args, format);
    round->refusal = diag_one_line(text_vformat(format, args));
    va_end(args);
}

static void admit(struct round *round, struct cgroup_node *node)
{
    struct cgroups *cgroups = round->cgroups;
    const struct cgroup_plan *section = &cgroups->plan->cgroups.at[node->section];
    struct place where = section->section->where;
    int fd;

    if (cgroups->members[node->section] >= section->section->limit)
        refuse(round,
               "%s:%u: more cgroups match than the section's limit of %u, and the rest are not "
               "counted; raise its 'limit' or narrow its paths",
               where.file, where.line, section->section->limit);
    else if (cgroups->descriptors + descriptors_of(section) > cgroups->plan->spare_descriptors)
        refuse(round,
               "%s:%u: some cgroups are not counted: each takes %zu descriptors, and the open-file "
               "limit leaves %zu for them all; raise pmcd's hard limit or count fewer events",
               where.file, where.line, descriptors_of(section), cgroups->plan->spare_descriptors);
    else if (round->unfinished)
        return;
    else if ((fd = cgroup_tree_open(cgroups->tree, node)) >= 0) {
        add_entry(cgroups, node, fd);
        round->unfinished = clock_now_ns() >= round->until_ns;
    } else if (fd != -ENOENT)
        refuse(round,
               "cannot open the cgroup %s: %s; let the agent's user read it, or narrow the paths",
               node->path, strerror(-fd));
}

/*
 * `depth` is how many cgroups above this one are counted. They all compete on the same CPU. Returns
 * the greatest depth that is reached from here down.
 */
/* NOLINTNEXTLINE(misc-no-recursion): only as deep as the longest pattern */
static unsigned settle_node(struct round *round, struct cgroup_node *node, unsigned depth)
{
    if (node->section >= 0 && !node->owner)
        admit(round, node);

    struct entry *entry = node->owner;
    if (entry) {
        bool withheld = ++depth > round->cgroups->plan->cgroups.at[node->section].depth;

        if (withheld != entry->withheld)
            counters_withhold(entry->cgroup.counters, withheld);
        entry->withheld = withheld;
    }
    unsigned deepest = depth;
    array_each (child, &node->children) {
        unsigned reached = settle_node(round, *child, depth);

        deepest = MAX(deepest, reached);
    }
    if (entry) {
        const struct cgroup_plan *section = &round->cgroups->plan->cgroups.at[node->section];
        unsigned levels = MIN(deepest, section->depth);

        counters_nest(entry->cgroup.counters, levels > section->exact_depth ? levels : 1);
    }
    return deepest;
}

static void settle(struct cgroups *cgroups, uint64_t until_ns)
{
    struct round round = {.cgroups = cgroups, .until_ns = until_ns};
    struct cgroup_node *root = cgroup_tree_root(cgroups->tree);

    if (root)
        settle_node(&round, root, 0);
    free(cgroups->refusal);
    cgroups->refusal = round.refusal;
    cgroups->refused = round.refused;
    cgroups->unsettled = round.unfinished;
}

static bool run_counters(struct cgroups *cgroups, uint64_t until_ns)
{
    bool doubt = false;

    for (size_t i = 0; i < cgroups->counted.count; i++) {
        struct counters *counters =
            cgroups->counted.at[cgroups->turn++ % cgroups->counted.count]->cgroup.counters;

        if (counters_deadline_ns(counters) > cgroups->kernel->now_ns(cgroups->kernel))
            continue;
        doubt |= counters_doubt_cpus(counters);
        counters_work(counters);
        if (clock_now_ns() >= until_ns)
            break;
    }
    return doubt;
}

bool cgroups_work(struct cgroups *cgroups)
{
    uint64_t now_ns = clock_now_ns();
    uint64_t until_ns = now_ns + SLICE_NS;

    if (cgroup_tree_deadline_ns(cgroups->tree) <= now_ns) {
        cgroup_tree_scan(cgroups->tree, until_ns);
        sweep(cgroups);
    }
    close_retired(cgroups, clock_now_ns() + SLICE_NS);
    /* Descriptors that are about to be given back are no reason to refuse anyone. */
    if (cgroups->unsettled && !cgroups->retired.count)
        settle(cgroups, until_ns);
    *cgroups->due_is_stale = true;
    return !cgroups->retired.count && run_counters(cgroups, until_ns);
}

uint64_t cgroups_deadline_ns(struct cgroups *cgroups)
{
    if (cgroups->unsettled || cgroups->retired.count)
        return 0;
    if (*cgroups->due_is_stale) {
        cgroups->due_ns = NEVER_NS;
        array_each (entry, &cgroups->counted)
            cgroups->due_ns =
                clock_earlier(cgroups->due_ns, counters_deadline_ns((*entry)->cgroup.counters));
        *cgroups->due_is_stale = false;
    }
    return clock_earlier(cgroups->due_ns, cgroup_tree_deadline_ns(cgroups->tree));
}

/* The mount of cgroup2, for the caller to free; or NULL, with the reason. */
static char *find_mount(const char **why_not)
{
    FILE *mounts = setmntent("/proc/self/mounts", "re");
    char *found = NULL;
    bool on_v1 = false;

    for (const struct mntent *mount; mounts && (mount = getmntent(mounts));) {
        if (!found && strcmp(mount->mnt_type, "cgroup2") == 0)
            found = text_copy(mount->mnt_dir);
        on_v1 |= strcmp(mount->mnt_type, "cgroup") == 0 && hasmntopt(mount, "perf_event");
    }
    if (mounts)
        endmntent(mounts);
    if (on_v1) {
        *why_not = "no cgroup is counted, because the perf_event controller belongs to cgroup v1; "
                   "boot with systemd.unified_cgroup_hierarchy=1 or cgroup_no_v1=perf_event";
        free(found);
        return NULL;
    }
    if (!found)
        *why_not = "no cgroup is counted, because cgroup2 is not mounted; mount it and send the "
                   "agent SIGHUP";
    return found;
}

/* The oldest cgroups keep their places. */
static void keep_what_fits(struct cgroups *cgroups)
{
    size_t spare = cgroups->plan->spare_descriptors;

    array_each (entry, &cgroups->counted) {
        const struct cgroup_node *node = (*entry)->node;

        if (!node)
            continue;
        const struct cgroup_plan *section =
            node->section < 0 ? NULL : &cgroups->plan->cgroups.at[node->section];
        if (section && cgroups->members[node->section] < section->section->limit &&
            descriptors_of(section) <= spare) {
            cgroups->members[node->section]++;
            spare -= descriptors_of(section);
            lay_out(cgroups, *entry);
        } else {
            retire(cgroups, *entry);
        }
    }
}

void cgroups_apply(struct cgroups *cgroups, const struct plan *plan)
{
    static const struct layout nothing;
    char *found = NULL;

    cgroups->plan = plan;
    cgroups->unavailable = NULL;
    if (plan->cgroups.count && !cgroups->mount && !cgroup_tree_root(cgroups->tree))
        found = find_mount(&cgroups->unavailable);
    cgroup_tree_match(cgroups->tree, found ? found : cgroups->mount, plan);
    free(found);

    free(cgroups->members);
    cgroups->members = alloc_zero(plan->cgroups.count, sizeof(*cgroups->members));
    keep_what_fits(cgroups);
    sweep(cgroups);

    /* Only the room that the system's counters need is made at once. */
    while (cgroups->retired.count && cgroups->descriptors > plan->spare_descriptors)
        close_one_retired(cgroups);
    array_each (entry, &cgroups->retired)
        counters_apply((*entry)->cgroup.counters, &nothing, plan->machine);
}

void cgroups_cpu_stopped(struct cgroups *cgroups, int cpu)
{
    array_each (entry, &cgroups->counted)
        counters_cpu_stopped((*entry)->cgroup.counters, cpu);
    *cgroups->due_is_stale = true;
}

void cgroups_yield(struct cgroups *cgroups, const struct cpuset *core, const struct cpuset *uncore)
{
    cpuset_clear(&cgroups->core);
    cpuset_clear(&cgroups->uncore);
    cpuset_add_all(&cgroups->core, core);
    cpuset_add_all(&cgroups->uncore, uncore);
    /* One that a reload has dropped may still have tasks, and so be on the hardware. */
    if (core->count)
        close_retired(cgroups, NEVER_NS);
    array_each (entry, &cgroups->counted)
        counters_yield((*entry)->cgroup.counters, core, uncore);
    *cgroups->due_is_stale = true;
}

struct cgroups *cgroups_new(struct kernel *kernel, const char *mount)
{
    struct cgroups *cgroups = alloc_zero(1, sizeof(*cgroups));

    cgroups->kernel = kernel;
    cgroups->mount = mount;
    cgroups->tree = cgroup_tree_new(retire, cgroups);
    cgroups->due_ns = NEVER_NS;
    cgroups->due_is_stale = alloc_zero(1, sizeof(bool));
    return cgroups;
}

void cgroups_free(struct cgroups *cgroups)
{
    if (!cgroups)
        return;
    cgroup_tree_free(cgroups->tree);
    close_retired(cgroups, NEVER_NS);
    free(cgroups->counted.at);
    free(cgroups->retired.at);
    free(cgroups->members);
    free(cgroups->refusal);
    free(cgroups->due_is_stale);
    cpuset_clear(&cgroups->core);
    cpuset_clear(&cgroups->uncore);
    free(cgroups);
}

int cgroups_fd(const struct cgroups *cgroups)
{
    return cgroup_tree_fd(cgroups->tree);
}

void cgroups_drain(struct cgroups *cgroups)
{
    cgroup_tree_drain(cgroups->tree);
}

size_t cgroups_count(const struct cgroups *cgroups)
{
    return cgroups->counted.count;
}

const struct cgroup *cgroups_at(const struct cgroups *cgroups, size_t at)
{
    *cgroups->due_is_stale = true;
    return &cgroups->counted.at[at]->cgroup;
}

size_t cgroups_refused(const struct cgroups *cgroups)
{
    return cgroups->refused;
}

const char *cgroups_problem(const struct cgroups *cgroups)
{
    if (cgroups->unavailable)
        return cgroups->unavailable;
    return cgroups->refusal ? cgroups->refusal : cgroup_tree_problem(cgroups->tree);
}
