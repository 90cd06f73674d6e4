/* The instance domains: their instances, the instances' names, and their help. */
#pragma once

#include "pmda/exports.h"

/* One domain as it is during one request. */
struct indom {
    const struct exports *exports;
    uint32_t serial;
    size_t count;
    const int *ids;          /* NULL where indom_id() must ask */
    const char *help;        /* NULL if there is no such domain */
    const char *device_type; /* for labels; NULL if its instances have none */
};

struct indom indom_open(const struct exports *exports, uint32_t serial);
int indom_id(const struct indom *indom, size_t at);
/* Unique, and all printable ASCII without blanks. The caller frees. */
char *indom_name(const struct indom *indom, size_t at);
/* Its instances are named after CPUs. */
bool indom_has_cpus(uint32_t serial);
