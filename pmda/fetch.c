#include "pmda/fetch.h"

#include "pmda/indoms.h"

#include <obstack.h>
#include <string.h>
#include <sys/param.h>

enum {
    CHUNK_SIZE = 60 << 10,
    /* Read together, and few enough that their counts are still in the cache afterwards. */
    BATCH_METRICS = 512,
    WIDE_BLOCK_SIZE = PM_VAL_HDR_SIZE + sizeof(uint64_t),
};

struct fetcher {
    struct obstack arena;
    pmdaResult *result; /* the first thing in the arena, or NULL */
    const pmProfile *profile;
    unsigned domain;
    bool cgroups_begun;
};

/* The instances that a profile names in one domain: all but those listed, or only those. */
struct filter {
    bool all_but;
    const int *listed;
    size_t count;
};

static void *allocate_chunk(long size)
{
    return alloc_resize(NULL, (size_t)size, 1);
}

static void *allocate(struct fetcher *fetcher, size_t size)
{
    return obstack_alloc(&fetcher->arena, (int)size);
}

struct fetcher *fetcher_new(unsigned domain)
{
    struct fetcher *fetcher = alloc_zero(1, sizeof(*fetcher));

    obstack_specify_allocation(&fetcher->arena, CHUNK_SIZE, sizeof(void *), allocate_chunk, free);
    fetcher->domain = domain;
    return fetcher;
}

void fetcher_free(struct fetcher *fetcher)
{
    if (fetcher)
        obstack_free(&fetcher->arena, NULL);
    free(fetcher);
}

static int compare_ints(const void *a, const void *b)
{
    return (*(const int *)a > *(const int *)b) - (*(const int *)a < *(const int *)b);
}

void fetcher_set_profile(struct fetcher *fetcher, pmProfile *profile)
{
    fetcher->profile = profile;
    for (int i = 0; profile && i < profile->profile_len; i++)
        if (profile->profile[i].instances_len > 0)
            qsort(profile->profile[i].instances, (size_t)profile->profile[i].instances_len,
                  sizeof(int), compare_ints);
}

static struct filter filter_for(const struct fetcher *fetcher, uint32_t serial)
{
    const pmProfile *profile = fetcher->profile;

    if (!profile || serial == INDOM_NONE)
        return (struct filter){.all_but = true};
    for (int i = 0; i < profile->profile_len; i++) {
        const pmInDomProfile *entry = &profile->profile[i];

        if (entry->indom == pmInDom_build(fetcher->domain, serial))
            return (struct filter){entry->state == PM_PROFILE_INCLUDE, entry->instances,
                                   entry->instances_len > 0 ? (size_t)entry->instances_len : 0};
    }
    return (struct filter){.all_but = profile->state == PM_PROFILE_INCLUDE};
}

static bool passes(const struct filter *filter, int id)
{
    bool listed =
        filter->count && bsearch(&id, filter->listed, filter->count, sizeof(id), compare_ints);

    return listed != filter->all_but;
}

static pmValueBlock *fill_block(void *memory, int type, const void *bytes, size_t size)
{
    pmValueBlock header = {.vtype = (unsigned)type & 0xff,
                           .vlen = (PM_VAL_HDR_SIZE + size) & PM_VAL_VLEN_MAX};

    memcpy(mempcpy(memory, &header, PM_VAL_HDR_SIZE), bytes, size);
    return memory;
}

/* Consumes the text. */
static pmValueBlock *string_block(struct fetcher *fetcher, char *text)
{
    size_t size = strlen(text) + 1;
    void *memory = allocate(fetcher, sizeof(pmValueBlock) + size);

    fill_block(memory, PM_TYPE_STRING, text, size);
    free(text);
    return memory;
}

/* The instances on which a metric may have values. */
static struct indom candidates(const struct exports *exports, struct leaf leaf, uint32_t serial)
{
    static const int singular = (int)PM_IN_NULL;
    const struct series *series = leaf.binding ? leaf.binding->series : NULL;

    if (leaf.binding && !series)
        return (struct indom){0};
    if (serial == INDOM_NONE)
        return (struct indom){.ids = &singular, .count = 1};
    if (series && indom_has_cpus(serial))
        return (struct indom){.ids = series->cpus->at, .count = series->cpus->count};
    return indom_open(exports, serial);
}

static pmValueSet *new_set(struct fetcher *fetcher, pmID pmid, size_t capacity)
{
    pmValueSet *set = allocate(fetcher, offsetof(pmValueSet, vlist) + capacity * sizeof(pmValue));

    set->pmid = pmid;
    set->numval = 0;
    set->valfmt = PM_VAL_INSITU;
    return set;
}

static void begin_cgroups(struct fetcher *fetcher, const struct indom *indom)
{
    for (size_t at = 0; !fetcher->cgroups_begun && at < indom->count; at++)
        counters_begin(cgroups_at(indom->exports->cgroups, at)->counters);
    fetcher->cgroups_begun |= indom->count > 0;
}

/* Asks for the reads behind the instances that the profile names. */
static void want_leaf(const struct fetcher *fetcher, const struct agent *agent, struct leaf leaf)
{
    const struct series *series = leaf.binding ? leaf.binding->series : NULL;
    uint32_t serial = leaf_indom(leaf);
    struct filter filter = filter_for(fetcher, serial);

    if (!series || serial == INDOM_CGROUP || (series->shared && serial == INDOM_CPU))
        return;
    if (filter.all_but && !filter.count) {
        counters_want(agent->counters, series, -1);
        return;
    }
    cpuset_each (cpu, series->cpus)
        if (passes(&filter, serial == INDOM_SOCKET ? agent->machine->cpus[cpu].socket : cpu))
            counters_want(agent->counters, series, cpu);
}

static pmValueSet *fetch_leaf(struct fetcher *fetcher, struct query *query, struct leaf leaf,
                              pmID pmid)
{
    uint32_t serial = leaf_indom(leaf);
    struct indom indom = candidates(query->exports, leaf, serial);
    struct filter filter = filter_for(fetcher, serial);
    int type = leaf_type(leaf);
    bool wide = type == PM_TYPE_64 || type == PM_TYPE_U64 || type == PM_TYPE_DOUBLE;
    pmValueSet *set = new_set(fetcher, pmid, indom.count);
    char *blocks = wide ? allocate(fetcher, indom.count * WIDE_BLOCK_SIZE) : NULL;
    pmValue *values = set->vlist;

    if (serial == INDOM_CGROUP)
        begin_cgroups(fetcher, &indom);
    query->binding = leaf.binding;
    for (size_t at = 0; at < indom.count; at++) {
        int id = indom.ids ? indom.ids[at] : indom_id(&indom, at);
        pmAtomValue atom;

        if (!passes(&filter, id) || !leaf.metric->get(query, at, &atom))
            continue;
        pmValue *value = &values[set->numval++];
        value->inst = id;
        if (wide)
            value->value.pval = fill_block(blocks + at * WIDE_BLOCK_SIZE, type, &atom, 8);
        else if (type == PM_TYPE_STRING)
            value->value.pval = string_block(fetcher, atom.cp);
        else
            value->value.lval = atom.l;
    }
    if (wide || type == PM_TYPE_STRING)
        set->valfmt = PM_VAL_DPTR;
    return set;
}

static void fetch_batch(struct fetcher *fetcher, struct query *query, const pmID *pmids,
                        size_t count, pmValueSet **sets)
{
    struct leaf leaves[BATCH_METRICS];

    for (size_t i = 0; i < count; i++) {
        leaves[i] = leaf_by_pmid(query->exports, pmids[i]);
        if (leaves[i].metric)
            want_leaf(fetcher, query->exports->agent, leaves[i]);
    }
    counters_read_wanted(query->exports->agent->counters);
    for (size_t i = 0; i < count; i++) {
        if (leaves[i].metric) {
            sets[i] = fetch_leaf(fetcher, query, leaves[i], pmids[i]);
        } else {
            sets[i] = new_set(fetcher, pmids[i], 0);
            sets[i]->numval = PM_ERR_PMID;
        }
    }
}

pmdaResult *fetcher_run(struct fetcher *fetcher, struct query *query, const pmID *pmids,
                        size_t count)
{
    if (fetcher->result)
        obstack_free(&fetcher->arena, fetcher->result);
    pmdaResult *result = allocate(fetcher, sizeof(*result) + count * sizeof(pmValueSet *));
    pmValueSet **sets = result->vset;

    *result = (pmdaResult){.numpmid = (int)count};
    fetcher->result = result;
    fetcher->cgroups_begun = false;
    for (size_t at = 0; at < count; at += BATCH_METRICS)
        fetch_batch(fetcher, query, pmids + at, MIN(count - at, BATCH_METRICS), sets + at);
    return result;
}
