/* Events by libpfm's names, from the tables that describe the machine and from no other. */
#pragma once

#include "event/query.h"
#include "event/tables.h"

struct named;

struct named *named_new(const struct machine *machine, const struct strings *family);
void named_free(struct named *named);
const struct tables *named_tables(const struct named *named);
/* See resolver_recode(). */
void named_recode(struct named *named, const char *event, uint64_t code, bool refuse);

/* `EVENT:MASK:modifier` from the first table that has EVENT. */
int named_resolve(struct named *named, struct query *query, const char *text);
/* The same from the table of this name, as in `name::EVENT`. Never passes. */
int named_resolve_in(struct named *named, struct query *query, const char *name, const char *text);
/* Fails with -ENOTSUP, for a table that the captured machine's libpfm had and this one lacks. */
int named_refuse_absent(struct query *query, const struct table *table, const char *text);

void named_suggest(struct named *named, struct nearest *nearest);
void named_walk(const struct named *named, const struct catalog_visitor *visitor);
