/*
 * The ids behind PMIDs. An id follows from a name, and once given it belongs to that name and its
 * descriptors for good. This module keeps them and their text form; it touches no file.
 */
#pragma once

#include "base/array.h"
#include "base/map.h"
#include "base/units.h"

#include <stdbool.h>

enum {
    /* An id is a PMID's cluster and item. Its metrics are told apart by the low three bits. */
    ID_LEAVES = 8,
    ID_NAME_MAX = 512,
};

enum id_kind {
    ID_EVENT,
    ID_DERIVED,
    ID_PORTABLE,
    ID_CGROUP_EVENT,
    ID_LOST, /* from a line that could not be read: kept from all but the name on that line */
    ID_KINDS,
};

/* What a name's descriptors are made from. */
struct shape {
    uint32_t indom; /* a serial number */
    enum unit unit;
    bool real;
    bool level;
};

struct id {
    uint32_t number;
    uint32_t index; /* in ids->all */
    enum id_kind kind;
    struct shape shape;
    char name[];
};

/* Zeroed, it is empty. Others read `all`, which only grows. */
struct ids {
    ARRAY(struct id *) all;
    struct map by_number;
    struct map by_name[ID_KINDS];
    struct map by_branch[ID_KINDS]; /* by what comes before each dot of a name */
};

enum ids_text {
    IDS_SOUND,
    IDS_DAMAGED,
    IDS_NEWER,
};

void ids_clear(struct ids *ids);

/* NULL if there is none. */
const struct id *ids_by_name(const struct ids *ids, enum id_kind kind, const char *name);
const struct id *ids_by_number(const struct ids *ids, uint32_t number);
/* An id whose name is `path` or starts with it and a dot; or NULL. */
const struct id *ids_at_or_below(const struct ids *ids, enum id_kind kind, const char *path);
/* Not too long, with no blank or control character and no empty component. */
bool ids_name_is_valid(const char *name);
/*
 * Gives an id to a valid name that has none. `built_in` names draw on a range of their own, so that
 * no configuration can displace them. NULL if the range is full.
 */
const struct id *ids_add(struct ids *ids, enum id_kind kind, const char *name, struct shape shape,
                         bool built_in);

/* Adds all that can be read from any `size` bytes. The ids that are already held stand. */
enum ids_text ids_parse(struct ids *ids, const char *text, size_t size);
/* The text form, for the caller to free. */
char *ids_format(const struct ids *ids);

bool shape_equal(struct shape a, struct shape b);
/* As in the text form, such as "integer counter count 4096". The caller frees. */
char *shape_format(struct shape shape);
