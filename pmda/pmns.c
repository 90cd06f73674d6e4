#include "pmda/pmns.h"

#include <string.h>

#define ROOT "perfevent."

static struct leaf find_in_row(const struct exports *exports, const struct metric *metric,
                               const char *rest)
{
    char id_name[ID_NAME_MAX + 1];

    if (!metric->suffix)
        return (struct leaf){.metric = *rest ? NULL : metric};

    size_t length = strlen(rest) - strlen(metric->suffix);
    if (length > ID_NAME_MAX || strcmp(rest + length, metric->suffix) != 0)
        return (struct leaf){0};
    *(char *)mempcpy(id_name, rest, length) = '\0';
    const struct id *id = ids_by_name(&exports->record->ids, metric->kind, id_name);
    return leaf_of(metric, exports_binding(exports, id));
}

struct leaf pmns_find(const struct exports *exports, const char *name)
{
    struct leaf leaf = {0};

    if (!text_starts(name, ROOT))
        return leaf;
    name += strlen(ROOT);
    for (const struct metric *metric = metric_table; metric->name && !leaf.metric; metric++)
        if (text_starts(name, metric->name))
            leaf = find_in_row(exports, metric, name + strlen(metric->name));
    return leaf;
}

char *pmns_spell(struct leaf leaf)
{
    const char *middle = leaf.binding ? leaf.binding->id->name : "";
    const char *suffix = leaf.binding ? leaf.metric->suffix : "";
    size_t size = sizeof(ROOT) + strlen(leaf.metric->name) + strlen(middle) + strlen(suffix);
    char *name = alloc_resize(NULL, size, 1);

    stpcpy(stpcpy(stpcpy(stpcpy(name, ROOT), leaf.metric->name), middle), suffix);
    return name;
}

static void add_if_listed(struct strings *found, const struct metric *metric,
                          const struct binding *binding)
{
    struct leaf leaf = leaf_of(metric, binding);

    if (leaf.metric && binding->series &&
        (metric->scope != SCOPE_WANTED || binding->series->wanted))
        array_add(found, pmns_spell(leaf));
}

/* Adds the row's metric for each listed id whose name starts with `start`. */
static void add_range(const struct exports *exports, const struct metric *metric, const char *start,
                      struct strings *found)
{
    const struct binding *const *listed = exports->listed[metric->kind].at;
    size_t count = exports->listed[metric->kind].count;
    size_t first = 0;

    for (size_t end = count; first < end;) {
        size_t middle = (first + end) / 2;

        if (strcmp(listed[middle]->id->name, start) < 0)
            first = middle + 1;
        else
            end = middle;
    }
    for (; first < count && text_starts(listed[first]->id->name, start); first++)
        add_if_listed(found, metric, listed[first]);
}

/* `path` is a subtree under the root, with a final dot. True if it holds the whole row. */
static bool add_row(const struct exports *exports, const struct metric *metric, const char *path,
                    struct strings *found)
{
    if (text_starts(metric->name, path)) {
        if (metric->suffix)
            add_range(exports, metric, "", found);
        else
            array_add(found, pmns_spell((struct leaf){.metric = metric}));
        return true;
    }
    if (metric->suffix && text_starts(path, metric->name)) {
        const char *rest = path + strlen(metric->name);
        char *id_name = text_copy_n(rest, strlen(rest) - 1);
        const struct id *id = ids_by_name(&exports->record->ids, metric->kind, id_name);

        if (id && *metric->suffix)
            add_if_listed(found, metric, exports_binding(exports, id));
        add_range(exports, metric, rest, found);
        free(id_name);
    }
    return false;
}

/* Unsorted, and without the name itself. False if it is no subtree. */
static bool add_subtree(const struct exports *exports, const char *name, struct strings *found)
{
    char *path = text_format("%s.", name);
    bool known = false;

    for (const struct metric *metric = metric_table; metric->name && text_starts(path, ROOT);
         metric++)
        known |= add_row(exports, metric, path + strlen(ROOT), found);
    free(path);
    return known || found->count;
}

bool pmns_below(const struct exports *exports, const char *name, struct strings *found)
{
    bool known = add_subtree(exports, name, found);

    if (!known && pmns_find(exports, name).metric)
        strings_add(found, name);
    strings_sort(found);
    return known || found->count;
}

bool pmns_children(const struct exports *exports, const char *name, struct strings *found)
{
    struct strings below = {0};
    bool known = add_subtree(exports, name, &below);
    size_t skipped = strlen(name) + 1;

    array_each (child, &below) {
        const char *rest = *child + skipped;
        size_t length = strcspn(rest, ".");

        length += rest[length] == '.';
        memmove(*child, rest, length);
        (*child)[length] = '\0';
    }
    strings_sort(&below);
    array_each (child, &below)
        if (child == below.at || strcmp(*child, child[-1]) != 0)
            strings_add(found, *child);
    strings_clear(&below);
    return known || pmns_find(exports, name).metric;
}

static void find_collisions(const struct exports *exports, enum id_kind kind, struct strings *found)
{
    struct strings flat_names = {0};
    struct map dotted = {0};

    array_each (binding, &exports->listed[kind]) {
        const char *name = (*binding)->id->name;

        if (!strchr(name, '.'))
            continue;
        char *flat = text_copy(name);
        for (char *dot = flat; (dot = strchr(dot, '.'));)
            *dot = '_';
        const struct binding *other = map_get_text(&dotted, flat);
        if (!other)
            other = exports_binding(exports, ids_by_name(&exports->record->ids, kind, flat));
        if (other && other->series)
            array_add(found, text_format("'%s' and '%s' are one name in pmproxy's /metrics, which "
                                         "turns dots into underscores; rename one of them",
                                         name, other->id->name));
        map_put_text(&dotted, flat, (void *)*binding);
        array_add(&flat_names, flat);
    }
    map_clear(&dotted);
    strings_clear(&flat_names);
}

void pmns_collisions(const struct exports *exports, struct strings *found)
{
    for (enum id_kind kind = 0; kind < ID_KINDS; kind++)
        find_collisions(exports, kind, found);
}
