/* libpfm, without its types. Its state is global, so call these from one thread. */
#pragma once

#include "base/array.h"
#include "event/attr.h"
#include "event/catalog.h"

struct libpfm_table {
    const char *name; /* the library's own text, like all that this module returns as const */
    const char *description;
    int first_event; /* or -1 */
    bool core;
    bool detected;
};

struct libpfm_tables {
    struct libpfm_table *at;
    size_t count;
};

struct libpfm_event {
    const char *name;
    const char *description;
    int next; /* in its table, or -1 */
};

struct libpfm_masks {
    struct catalog_mask *at;
    size_t count;
};

struct libpfm_encoding {
    struct event_attr attr;
    int event;
    bool sampling;  /* a modifier asked for it */
    char *complete; /* table::EVENT:MASK:modifier=N with the defaults filled in; the caller frees */
};

/*
 * Starts the library, and appends every CPU table that it holds; free(tables->at) releases them.
 * With `live` it detects this machine's anew. A process is live or not from its first call on.
 */
void libpfm_start(bool live, struct libpfm_tables *tables);

struct libpfm_event libpfm_event(int event);
/* Appends an event's unit masks, or its modifiers. free(masks->at) releases them. */
void libpfm_masks(int event, bool modifiers, struct libpfm_masks *masks);

/*
 * Encodes table::EVENT:MASK... for perf_event_open. Returns 0, -ENOENT for an unknown event, -ESRCH
 * for an unknown mask or modifier, -ENODATA if a mask is missing, -ENOTSUP if libpfm finds no PMU
 * or -EINVAL. `*why` is then the library's words.
 */
int libpfm_encode(const char *text, struct libpfm_encoding *encoding, const char **why);
/* The same without consulting the kernel: config[] holds the registers' values, and type is 0. */
int libpfm_encode_registers(const char *text, struct libpfm_encoding *encoding, const char **why);
