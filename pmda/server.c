#include "pmda/server.h"

#include "pmda/fetch.h"
#include "pmda/help.h"
#include "pmda/labels.h"
#include "pmda/pmns.h"
#include "pmda/ratios.h"

#include <malloc.h>
#include <string.h>
#include <time.h>

struct client {
    bool known;
    uint64_t reservations_ended; /* that it has been told of, or that were before its time */
    struct listings listings;
};

struct server {
    struct exports exports;
    struct report *report;
    struct fetcher *fetcher;
    unsigned domain;
    uint64_t generation;          /* of the plan that the exports follow */
    bool changed;                 /* pmcd has yet to hear of that plan */
    ARRAY(struct client) clients; /* by pmcd's context number */
    struct strings warnings;      /* those of that plan, which are in the log */
    char *text;                   /* the last help text, which libpcp_pmda only borrows */
};

/* libpcp_pmda passes no context of ours to the callback for the end of a client. */
static struct server *current;

static void log_warnings(struct server *server)
{
    struct strings warnings = {0};
    struct map logged = {0};

    if (server->exports.record->problem)
        strings_add(&warnings, server->exports.record->problem);
    pmns_collisions(&server->exports, &warnings);
    array_each (warning, &server->warnings)
        map_put_text(&logged, *warning, *warning);
    array_each (warning, &warnings)
        if (!map_get_text(&logged, *warning))
            report_line(server->report, "%s", *warning);
    map_clear(&logged);
    strings_clear(&server->warnings);
    server->warnings = warnings;
}

static void follow_plan(struct server *server)
{
    server->generation = server->exports.agent->generation;
    exports_update(&server->exports);
    log_warnings(server);
    /* Planning leaves as much free memory as the agent goes on to use. */
    malloc_trim(0);
}

static uint64_t reservations_ended(const struct server *server)
{
    const struct reservations *reservations = server->exports.reservations;

    return reservations ? reservations_total(reservations) - reservations_count(reservations) : 0;
}

static struct client *client_of(struct server *server, const pmdaExt *ext)
{
    size_t context = ext->e_context > 0 ? (size_t)ext->e_context : 0;

    while (server->clients.count <= context)
        array_add(&server->clients, (struct client){0});
    struct client *client = &server->clients.at[context];
    if (!client->known)
        *client = (struct client){.known = true, .reservations_ended = reservations_ended(server)};
    return client;
}

static void on_client_end(int context)
{
    if (current && context >= 0 && (size_t)context < current->clients.count)
        current->clients.at[context].known = false;
}

/* The start of every method. */
static struct server *enter(pmdaExt *ext)
{
    struct server *server = pmdaExtGetData(ext);

    if (server->generation != server->exports.agent->generation) {
        follow_plan(server);
        server->changed = true;
    }
    client_of(server, ext);
    return server;
}

static int on_profile(pmProfile *profile, pmdaExt *ext)
{
    fetcher_set_profile(enter(ext)->fetcher, profile);
    return 0;
}

static int on_fetch(int count, pmID *pmids, pmdaResult **result, pmdaExt *ext)
{
    struct server *server = enter(ext);
    struct client *client = client_of(server, ext);
    const struct reservations *reservations = server->exports.reservations;
    uint64_t ended = reservations_ended(server);
    struct query query = {
        .exports = &server->exports,
        .interrupted = client->reservations_ended != ended ||
                       (reservations && reservations_count(reservations) > 0),
        .ratios_withheld = ratios_withheld(client->listings),
    };

    *result = fetcher_run(server->fetcher, &query, pmids, (size_t)count);
    if (query.told)
        client->reservations_ended = ended;
    /* From interface 7 on, pmcd takes the first byte of the unused timestamp as flags. */
    if (server->changed)
        *(unsigned char *)&(*result)->timestamp = PMCD_NAMES_CHANGE | PMCD_LABEL_CHANGE;
    server->changed = false;
    return 0;
}

/* In place of the default, which would free each value. */
static void keep_result(pmdaResult *result)
{
    (void)result;
}

static int on_desc(pmID pmid, pmDesc *desc, pmdaExt *ext)
{
    struct server *server = enter(ext);
    struct leaf leaf = leaf_by_pmid(&server->exports, pmid);

    if (!leaf.metric)
        return PM_ERR_PMID;
    *desc = leaf_describe(leaf, server->domain);
    return 0;
}

/* The position of the instance with this name, or if that is NULL with this id; or the count. */
static size_t find_instance(const struct indom *indom, int id, const char *name)
{
    size_t at = 0;

    for (; at < indom->count; at++) {
        char *own = name ? indom_name(indom, at) : NULL;
        bool found = name ? strcmp(own, name) == 0 : indom_id(indom, at) == id;

        free(own);
        if (found)
            break;
    }
    return at;
}

static int on_instance(pmInDom which, int id, char *name, pmInResult **result, pmdaExt *ext)
{
    struct indom indom = indom_open(&enter(ext)->exports, pmInDom_serial(which));
    bool by_id = !name && id != (int)PM_IN_NULL;
    size_t first = name || by_id ? find_instance(&indom, id, name) : 0;
    size_t count = name || by_id ? 1 : indom.count;

    if (!indom.help)
        return PM_ERR_INDOM;
    if (first + count > indom.count)
        return PM_ERR_INST;

    pmInResult *reply = alloc_zero(1, sizeof(*reply));
    reply->indom = which;
    reply->numinst = (int)count;
    reply->instlist = by_id ? NULL : alloc_zero(count, sizeof(int));
    reply->namelist = name ? NULL : alloc_zero(count, sizeof(char *));
    for (size_t i = 0; i < count; i++) {
        if (reply->instlist)
            reply->instlist[i] = indom_id(&indom, first + i);
        if (reply->namelist)
            reply->namelist[i] = indom_name(&indom, first + i);
    }
    *result = reply;
    return 0;
}

static int on_text(int ident, int type, char **text, pmdaExt *ext)
{
    struct server *server = enter(ext);
    const struct exports *exports = &server->exports;
    char *help;

    if (type & PM_TEXT_PMID) {
        struct leaf leaf = leaf_by_pmid(exports, (pmID)ident);

        if (!leaf.metric)
            return PM_ERR_PMID;
        help = type & PM_TEXT_ONELINE ? help_one_line(leaf) : help_text(exports, leaf);
    } else {
        help = text_copy(indom_open(exports, pmInDom_serial((pmInDom)ident)).help);
        if (!help)
            return PM_ERR_INDOM;
    }
    free(server->text);
    *text = server->text = help;
    return 0;
}

static int on_label(int ident, int type, pmLabelSet **sets, pmdaExt *ext)
{
    const struct exports *exports = &enter(ext)->exports;

    if (type == PM_LABEL_INDOM || type == PM_LABEL_INSTANCES) {
        uint32_t serial = pmInDom_serial((pmInDom)ident);
        struct indom indom =
            indom_open(exports, (pmInDom)ident == PM_INDOM_NULL ? INDOM_NONE : serial);

        if (type == PM_LABEL_INSTANCES)
            return labels_of_instances(&indom, sets);
        labels_of_indom(&indom, sets);
    } else if (type == PM_LABEL_ITEM) {
        struct leaf leaf = leaf_by_pmid(exports, (pmID)ident);

        if (leaf.metric)
            labels_of_item(leaf, sets);
    }
    return pmdaLabel(ident, type, sets, ext);
}

static int on_pmid(const char *name, pmID *pmid, pmdaExt *ext)
{
    struct server *server = enter(ext);
    struct leaf leaf = pmns_find(&server->exports, name);

    if (leaf.metric)
        *pmid = leaf_pmid(leaf, server->domain);
    else if (ratios_withheld(client_of(server, ext)->listings) && ratios_has_instances(name))
        *pmid = pmID_build(server->domain, 1, 1023); /* which no metric has */
    else
        return PM_ERR_NAME;
    return 0;
}

/* Moves the names into one block, as libpcp_pmda frees it, and returns their count. */
static int pack_names(struct strings *names, char ***packed)
{
    size_t count = names->count;
    size_t size = 0;

    array_each (name, names)
        size += sizeof(char *) + strlen(*name) + 1;
    *packed = count ? alloc_resize(NULL, size, 1) : NULL;
    char *end = count ? (char *)(*packed + count) : NULL;
    for (size_t i = 0; i < count; i++) {
        (*packed)[i] = end;
        end = stpcpy(end, names->at[i]) + 1;
    }
    strings_clear(names);
    return (int)count;
}

static int on_name(pmID pmid, char ***packed, pmdaExt *ext)
{
    struct leaf leaf = leaf_by_pmid(&enter(ext)->exports, pmid);
    struct strings names = {0};

    if (!leaf.metric)
        return PM_ERR_PMID;
    array_add(&names, pmns_spell(leaf));
    return pack_names(&names, packed);
}

static int on_children(const char *name, int traverse, char ***packed, int **kinds, pmdaExt *ext)
{
    struct server *server = enter(ext);
    struct strings names = {0};

    if (traverse)
        ratios_note_listing(&client_of(server, ext)->listings, name);
    if (!(traverse ? pmns_below : pmns_children)(&server->exports, name, &names))
        return PM_ERR_NAME;
    *kinds = names.count ? alloc_zero(names.count, sizeof(int)) : NULL;
    for (size_t i = 0; i < names.count; i++) {
        char *last = &names.at[i][strlen(names.at[i]) - 1];

        (*kinds)[i] = *last == '.' ? PMNS_NONLEAF_STATUS : PMNS_LEAF_STATUS;
        if (*last == '.')
            *last = '\0';
    }
    return pack_names(&names, packed);
}

struct server *server_new(pmdaInterface *dispatch, const struct server_options *options)
{
    struct server *server = alloc_zero(1, sizeof(*server));
    struct timespec now;

    clock_gettime(CLOCK_REALTIME, &now);
    server->exports = (struct exports){.agent = options->agent,
                                       .cgroups = options->cgroups,
                                       .reservations = options->reservations,
                                       .problems = options->problems,
                                       .record = options->record,
                                       .cgroup_offset = map_hash(&now, sizeof(now))};
    server->report = options->report;
    server->domain = (unsigned)dispatch->domain;
    server->fetcher = fetcher_new(server->domain);
    /* A client that outlived the agent before this one may know other names. */
    server->changed = true;
    follow_plan(server);

    dispatch->version.seven.profile = on_profile;
    dispatch->version.seven.fetch = on_fetch;
    dispatch->version.seven.desc = on_desc;
    dispatch->version.seven.instance = on_instance;
    dispatch->version.seven.text = on_text;
    dispatch->version.seven.label = on_label;
    dispatch->version.seven.pmid = on_pmid;
    dispatch->version.seven.name = on_name;
    dispatch->version.seven.children = on_children;
    pmdaSetResultCallBack(dispatch, keep_result);
    pmdaSetEndContextCallBack(dispatch, on_client_end);
    pmdaSetData(dispatch, server);
    current = server;
    return server;
}

void server_free(struct server *server)
{
    if (!server)
        return;
    if (current == server)
        current = NULL;
    exports_clear(&server->exports);
    fetcher_free(server->fetcher);
    strings_clear(&server->warnings);
    free(server->clients.at);
    free(server->text);
    free(server);
}
