#include "event/named.h"

#include "event/filter.h"

#include <errno.h>
#include <linux/perf_event.h>
#include <string.h>
#include <strings.h>

/* The user, kernel, interrupt and enable bits of an x86 event select register: the kernel's. */
#define X86_CONTROL_BITS UINT64_C(0x530000)
#define X86_COUNTER_MASK UINT64_C(0xff000000)

struct entry {
    const char *name;
    int event;
    unsigned table;
};

struct recode {
    char *event;
    char *mask; /* or NULL */
    uint64_t code;
    bool refuse;
};

struct named {
    const struct machine *machine;
    struct tables tables;
    ARRAY(struct recode) recodes;
    /* Sorted by name, then table. Made on first use: the default configuration needs none. */
    ARRAY(struct entry) index;
    bool indexed;
};

struct named *named_new(const struct machine *machine, const struct strings *family)
{
    struct named *named = alloc_zero(1, sizeof(*named));

    named->machine = machine;
    tables_choose(&named->tables, machine, family);
    return named;
}

void named_free(struct named *named)
{
    if (!named)
        return;
    array_each (recode, &named->recodes) {
        free(recode->event);
        free(recode->mask);
    }
    free(named->recodes.at);
    free(named->index.at);
    tables_clear(&named->tables);
    free(named);
}

const struct tables *named_tables(const struct named *named)
{
    return &named->tables;
}

void named_recode(struct named *named, const char *event, uint64_t code, bool refuse)
{
    size_t length = strcspn(event, ":.");

    array_add(&named->recodes, (struct recode){
                                   .event = text_copy_n(event, length),
                                   .mask = event[length] ? text_copy(event + length + 1) : NULL,
                                   .code = code,
                                   .refuse = refuse,
                               });
}

static int compare_entries(const void *left, const void *right)
{
    const struct entry *a = left;
    const struct entry *b = right;
    int order = strcasecmp(a->name, b->name);

    return order ? order : (a->table > b->table) - (a->table < b->table);
}

static void make_index(struct named *named)
{
    if (named->indexed)
        return;
    named->indexed = true;
    array_each (table, &named->tables.used) {
        unsigned number = (unsigned)(table - named->tables.used.at);

        if (table->kind == TABLE_ENERGY || tables_first_box(&named->tables, table) != table)
            continue;
        for (int at = table->first_event; at >= 0;) {
            struct libpfm_event event = libpfm_event(at);

            array_add(&named->index, (struct entry){event.name, at, number});
            at = event.next;
        }
    }
    if (named->index.count)
        qsort(named->index.at, named->index.count, sizeof(struct entry), compare_entries);
}

static int compare_name(const void *name, const void *entry)
{
    return strcasecmp(name, ((const struct entry *)entry)->name);
}

/* The event that the text starts with, in the given table or else in the first that can count it.
 */
static const struct entry *find(struct named *named, const char *text, const struct table *table)
{
    make_index(named);
    if (!named->index.count)
        return NULL;
    const struct entry *first = named->index.at;
    char *name = text_copy_n(text, strcspn(text, ":."));
    const struct entry *at = bsearch(name, first, named->index.count, sizeof(*at), compare_name);
    const struct entry *found = NULL;

    while (at && at > first && compare_name(name, at - 1) == 0)
        at--;
    for (; at && at < first + named->index.count && compare_name(name, at) == 0; at++) {
        const struct table *owner = &named->tables.used.at[at->table];

        if (table ? owner == table
                  : !found || (owner->pmu && !named->tables.used.at[found->table].pmu))
            found = at;
    }
    free(name);
    return found;
}

static bool masks_have(const struct libpfm_masks *masks, const char *word)
{
    array_each (mask, masks)
        if (query_word_is(word, strcspn(word, "="), mask->name))
            return true;
    return false;
}

static void append_modifiers(struct query *query, const struct libpfm_masks *modifiers)
{
    array_each (modifier, modifiers)
        text_append(&query->resolution->why, "%s%s",
                    modifier == modifiers->at ? "; its modifiers are " : ", ", modifier->name);
}

static void append_masks(struct query *query, const char *event, const struct libpfm_masks *masks)
{
    enum {
        SHOWN = 6
    };
    char **why = &query->resolution->why;

    for (size_t i = 0; i < masks->count && i < SHOWN; i++)
        text_append(why, "%s%s", i ? ", " : "; its masks are ", masks->at[i].name);
    if (masks->count > SHOWN)
        text_append(why, " and more that pmdaperfevent --list %s shows", event);
}

static void explain_word(struct query *query, const struct entry *entry, const char *word,
                         const struct libpfm_masks *masks, const struct libpfm_masks *modifiers)
{
    struct nearest nearest = {.wrong = word};

    /* libpfm never knows perf's p, nor its own words on an event with no precise sampling. */
    if (query_after(word, "precise") || query_after(word, "hw_smpl") ||
        (strchr(word, 'p') && !word[strspn(word, "ukp")])) {
        filter_refuse_sampling(query, word);
        return;
    }
    query_fail(query, -ENOENT, "%s has no mask or modifier '%s'", entry->name, word);
    if (strchr(word, '=')) {
        append_modifiers(query, modifiers);
        return;
    }
    array_each (mask, masks) {
        char *spelling = text_format("%s:%s", entry->name, mask->name);

        nearest_offer_as(&nearest, mask->name, spelling);
        free(spelling);
    }
    if (!query_suggest(query, &nearest))
        append_masks(query, entry->name, masks);
}

/* Finds which of the words after the event libpfm did not take. */
static void explain_words(struct query *query, const struct entry *entry, const char *rest,
                          const struct libpfm_masks *masks)
{
    struct libpfm_masks modifiers = {0};
    struct strings words = {0};

    libpfm_masks(entry->event, true, &modifiers);
    strings_split(&words, rest, ":.");
    array_each (word, &words) {
        struct filter filter = filter_scan(*word);

        if (!masks_have(masks, *word) && !masks_have(&modifiers, *word) &&
            !(filter.named & FILTER_SIDES) && filter.cpu < 0) {
            explain_word(query, entry, *word, masks, &modifiers);
            break;
        }
    }
    strings_clear(&words);
    free(modifiers.at);
}

static int explain(struct query *query, const struct entry *entry, const char *rest, int error,
                   const char *why)
{
    struct libpfm_masks masks = {0};

    if (error == -ENOTSUP)
        return query_fail(query, -ENODEV, "libpfm finds no PMU for %s", entry->name);
    if (error == -ENODATA)
        query_fail(query, error, "%s needs %s mask", entry->name, *rest ? "another" : "a");
    else
        query_fail(query, error, "libpfm refuses %s%s: %s", entry->name, rest, why);
    if (query->suggest) {
        libpfm_masks(entry->event, false, &masks);
        if (error == -ESRCH)
            explain_words(query, entry, rest, &masks);
        else if (error == -ENODATA)
            append_masks(query, entry->name, &masks);
    }
    free(masks.at);
    return error == -ESRCH ? -ENOENT : -EINVAL;
}

static int encode(const struct named *named, const struct table *table, const char *text,
                  struct libpfm_encoding *encoding, const char **why)
{
    char *qualified = text_format("%s::%s", table->name, text);
    /* libpfm would look for a captured machine's uncore PMU in this machine's sysfs. */
    bool registers = table->kind == TABLE_UNCORE && !sysfs_is_live(named->machine->sysfs);
    int error = (registers ? libpfm_encode_registers : libpfm_encode)(qualified, encoding, why);

    if (registers && text_starts(table->name, "amd64_"))
        encoding->attr.config[0] &= ~X86_CONTROL_BITS;
    free(qualified);
    return error;
}

/* Modifiers such as c=1 are the bits by which the encoding differs from that of the plain event. */
static int apply_recode(const struct named *named, struct query *query, const struct table *table,
                        const struct recode *recode, size_t masks, uint64_t *config)
{
    char *plain = text_format("%s%s%s", recode->event, recode->mask ? ":" : "",
                              recode->mask ? recode->mask : "");
    struct libpfm_encoding base;
    const char *why;
    int error = encode(named, table, plain, &base, &why);
    uint64_t changed = *config ^ base.attr.config[0];

    if (changed & X86_COUNTER_MASK)
        changed |= X86_COUNTER_MASK;
    if (error || recode->refuse || masks > 1)
        error = query_fail(query, -EINVAL, "libpfm's code for %s is wrong on this CPU; %s", plain,
                           masks > 1 && !recode->refuse
                               ? "write it without other masks"
                               : "give the vendor's code, as in cpu/event=0x1,umask=0x1/");
    else
        *config = (recode->code & ~changed) | (*config & changed);
    free(base.complete);
    free(plain);
    return error;
}

static int correct(const struct named *named, struct query *query, const struct table *table,
                   const struct entry *entry, struct libpfm_encoding *encoding)
{
    struct strings words = {0}; /* the table, the event, masks, and modifiers with '=' */
    size_t masks = 0;
    int error = 0;

    if (!named->recodes.count || table->kind != TABLE_MODEL || !encoding->complete)
        return 0;
    strings_split(&words, encoding->complete, ":");
    for (size_t i = 2; i < words.count; i++)
        masks += !strchr(words.at[i], '=');
    array_each (recode, &named->recodes) {
        if ((strcasecmp(recode->event, entry->name) == 0 ||
             (words.count > 1 && strcasecmp(recode->event, words.at[1]) == 0)) &&
            (!recode->mask || strings_have(&words, recode->mask))) {
            error = apply_recode(named, query, table, recode, masks, encoding->attr.config);
            break;
        }
    }
    strings_clear(&words);
    return error;
}

static int check_pmu(struct query *query, const struct table *table,
                     const struct libpfm_encoding *encoding)
{
    const struct event_attr *attr = &encoding->attr;

    if (!table->pmu) {
        char *why = tables_why_not(query->machine, table);

        query_fail(query, -ENODEV, "%s", why);
        free(why);
        return -ENODEV;
    }
    if (sysfs_is_live(query->machine->sysfs)) {
        if (attr->type != table->pmu->type &&
            !(attr->type == PERF_TYPE_RAW && machine_core_pmu(query->machine) == table->pmu))
            return query_fail(query, -ENODEV,
                              "libpfm gives the PMU type %u, but that of %s is %u; write the "
                              "event as %s/terms/",
                              attr->type, table->pmu->name, table->pmu->type, table->pmu->name);
    } else if (table->kind == TABLE_UNCORE && (attr->config[1] || attr->config[2])) {
        return query_fail(query, -ENOTSUP,
                          "libpfm cannot encode this event's filter away from the captured "
                          "machine");
    }
    return 0;
}

static void add_encodings(struct query *query, const struct table *table, const char *rest,
                          const struct event_attr *attr)
{
    struct filter filter = filter_scan(rest);
    uint32_t exclude = table->kind == TABLE_UNCORE ? 0 : attr->exclude;

    if (query->request->unfiltered)
        exclude &= filter_exclude(query, &filter, 0);
    array_each (pmu, &query->machine->pmus)
        if (pmu == table->pmu || (table->kind == TABLE_ARCHITECTED && pmu->class == PMU_CORE))
            query_add(query, pmu, attr->config, exclude)->only_cpu = filter.cpu;
}

/* libpfm does not know perf's letters, and would take H for h. A mask of that name comes first. */
static char *respell(const struct entry *entry, const char *spelling)
{
    const char *at = spelling + strcspn(spelling, ":.");
    char *text = text_copy_n(spelling, (size_t)(at - spelling));

    while (*at) {
        char *word = text_copy_n(at + 1, strcspn(at + 1, ":."));
        char *words = filter_spell_out(word);
        struct libpfm_masks masks = {0};

        if (words)
            libpfm_masks(entry->event, false, &masks);
        text_append(&text, "%c%s", *at, words && !masks_have(&masks, word) ? words : word);
        at += 1 + strlen(word);
        free(masks.at);
        free(words);
        free(word);
    }
    return text;
}

static int add(const struct named *named, struct query *query, const struct table *table,
               const struct entry *entry, const char *spelling)
{
    char *text = respell(entry, spelling);
    const char *rest = text + strcspn(text, ":.");
    struct libpfm_encoding encoding;
    const char *why;
    int error = encode(named, table, text, &encoding, &why);

    if (error && (error != -ENOTSUP || table->pmu))
        error = explain(query, entry, rest, error, why);
    else if (encoding.sampling)
        error = filter_refuse_sampling(query, "precise");
    else
        error = check_pmu(query, table, &encoding);
    if (!error)
        error = correct(named, query, table, entry, &encoding);
    if (!error) {
        add_encodings(query, table, rest, &encoding.attr);
        query->resolution->description = text_copy(libpfm_event(entry->event).description);
    }
    free(encoding.complete);
    free(text);
    return error;
}

int named_resolve(struct named *named, struct query *query, const char *text)
{
    const struct entry *entry = strchr(text, ',') ? NULL : find(named, text, NULL);

    return entry ? add(named, query, &named->tables.used.at[entry->table], entry, text)
                 : QUERY_PASS;
}

static int refuse_table(const struct named *named, struct query *query, const char *name)
{
    const struct table *model = tables_model(&named->tables);
    struct nearest nearest = {.wrong = name};

    query_fail(query, -ENOENT, "'%s' is not a libpfm table for this machine", name);
    if (!query->suggest)
        return -ENOENT;
    nearest_offer(&nearest, "perf");
    array_each (table, &named->tables.used)
        nearest_offer(&nearest, table->name);
    if (!query_suggest(query, &nearest) && model)
        text_append(&query->resolution->why, "; this CPU's is %s", model->name);
    return -ENOENT;
}

int named_refuse_absent(struct query *query, const struct table *table, const char *text)
{
    return query_fail(query, -ENOTSUP,
                      "'%s' cannot be resolved away from the captured machine: the libpfm here has "
                      "no table %s",
                      text, table->name);
}

int named_resolve_in(struct named *named, struct query *query, const char *name, const char *text)
{
    const struct table *table = tables_find(&named->tables, name);

    if (!table)
        return refuse_table(named, query, name);
    if (table->first_event < 0)
        return named_refuse_absent(query, table, text);
    const struct table *listed = tables_first_box(&named->tables, table);
    const struct entry *entry = strchr(text, ',') ? NULL : find(named, text, listed);
    if (entry)
        return add(named, query, table, entry, text);

    char *event = text_copy_n(text, strcspn(text, ":."));
    struct nearest nearest = {.wrong = event};
    query_fail(query, -ENOENT, "no event '%s' in libpfm's table %s", event, table->name);
    for (size_t i = 0; query->suggest && i < named->index.count; i++)
        if (&named->tables.used.at[named->index.at[i].table] == listed)
            nearest_offer(&nearest, named->index.at[i].name);
    query_suggest(query, &nearest);
    free(event);
    return -ENOENT;
}

void named_suggest(struct named *named, struct nearest *nearest)
{
    make_index(named);
    array_each (entry, &named->index)
        nearest_offer(nearest, entry->name);
}

static void visit_events(const struct table *table, const char *why_not,
                         const struct catalog_visitor *visitor)
{
    for (int at = table->first_event; at >= 0;) {
        struct libpfm_event event = libpfm_event(at);
        struct libpfm_masks masks = {0};
        char *spelling = text_format("%s::%s", table->name, event.name);

        libpfm_masks(at, false, &masks);
        visitor->event(visitor->context, &(struct catalog_event){
                                             .spelling = spelling,
                                             .description = event.description,
                                             .why_not = why_not,
                                             .masks = masks.at,
                                             .mask_count = masks.count,
                                             .untried = true,
                                         });
        free(masks.at);
        free(spelling);
        at = event.next;
    }
}

void named_walk(const struct named *named, const struct catalog_visitor *visitor)
{
    array_each (table, &named->tables.used) {
        const struct table *first = tables_first_box(&named->tables, table);

        if (table->kind == TABLE_ENERGY && table->pmu)
            continue;
        char *why_not = table->pmu ? NULL : tables_why_not(named->machine, table);
        char *description = first == table ? text_copy(table->description)
                                           : text_format("the events of %s", first->name);
        visitor->source(visitor->context,
                        &(struct catalog_source){table->name, description, why_not});
        if (first == table && table->kind != TABLE_ENERGY)
            visit_events(table, why_not, visitor);
        free(description);
        free(why_not);
    }
}
