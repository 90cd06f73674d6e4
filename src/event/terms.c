#include "event/terms.h"

#include <errno.h>
#include <inttypes.h>
#include <string.h>
#include <strings.h>

static const struct pmu_format whole_words[] = {
    {"config", "config:0-63"},
    {"config1", "config1:0-63"},
    {"config2", "config2:0-63"},
    {"config3", "config3:0-63"},
};

const char *terms_format(const struct pmu *pmu, const char *name)
{
    array_each (format, &pmu->formats)
        if (strcasecmp(format->name, name) == 0)
            return format->bits;
    for (size_t i = 0; i < COUNT_OF(whole_words); i++)
        if (strcasecmp(whole_words[i].name, name) == 0)
            return whole_words[i].bits;
    return NULL;
}

/* Reads "config1:0-7,32-35" as the number of a word and a mask. */
static bool parse_bits(const char *bits, size_t *word, uint64_t *mask)
{
    const char *at = query_after(bits, "config");
    char *end;

    if (!at)
        return false;
    *word = *at >= '1' && *at <= '3' ? (size_t)(*at++ - '0') : 0;
    *mask = 0;
    if (*at != ':')
        return false;
    do {
        unsigned long first = strtoul(++at, &end, 10);
        unsigned long last = end > at && *end == '-' ? strtoul(end + 1, &end, 10) : first;

        if (end == at || first > last || last > 63)
            return false;
        *mask |= (UINT64_MAX >> (63 - last)) & (UINT64_MAX << first);
        at = end;
    } while (*at == ',');
    return !*at;
}

static int refuse_term(struct query *query, const struct pmu *pmu, const char *name)
{
    struct nearest nearest = {.wrong = name};

    query_fail(query, -ENOENT, "%s has no term '%s'", pmu->name, name);
    if (!query->suggest)
        return -ENOENT;
    array_each (format, &pmu->formats)
        nearest_offer(&nearest, format->name);
    if (!query_suggest(query, &nearest))
        array_each (format, &pmu->formats)
            text_append(&query->resolution->why, "%s%s",
                        format == pmu->formats.at ? "; it has " : ", ", format->name);
    return -ENOENT;
}

int terms_set(struct query *query, const struct pmu *pmu, const char *name, uint64_t value,
              struct fields *fields)
{
    const char *bits = terms_format(pmu, name);
    uint64_t rest = value;
    uint64_t mask;
    size_t word;

    if (!bits)
        return refuse_term(query, pmu, name);
    if (!parse_bits(bits, &word, &mask))
        return query_fail(query, -EINVAL, "the format of %s's term '%s', '%s', is not understood",
                          pmu->name, name, bits);
    for (uint64_t left = mask; left && rest; left &= left - 1, rest >>= 1)
        if (rest & 1)
            fields->config[word] |= left & -left;
    fields->covered[word] |= mask;
    if (rest)
        return query_fail(query, -EINVAL,
                          "%s=0x%" PRIx64 " does not fit on %s, where the most is 0x%" PRIx64, name,
                          value, pmu->name, UINT64_MAX >> (64 - __builtin_popcountll(mask)));
    return 0;
}

int terms_set_text(struct query *query, const struct pmu *pmu, const char *term,
                   struct fields *fields)
{
    size_t length = strcspn(term, "=");
    char *name = text_copy_n(term, length);
    uint64_t value = 1;
    int error;

    if (term[length] && !text_to_u64(term + length + 1, &value))
        error = query_fail(query, -EINVAL, "'%s' needs a decimal or 0x number of at most 64 bits",
                           term);
    else
        error = terms_set(query, pmu, name, value, fields);
    free(name);
    return error;
}

int terms_set_list(struct query *query, const struct pmu *pmu, const char *list,
                   struct fields *fields)
{
    struct strings terms = {0};
    int error = 0;

    strings_split(&terms, list, ", ");
    for (size_t i = 0; i < terms.count && !error; i++)
        error = terms_set_text(query, pmu, terms.at[i], fields);
    strings_clear(&terms);
    return error;
}

void terms_override(struct fields *base, const struct fields *over)
{
    for (size_t i = 0; i < COUNT_OF(base->config); i++)
        base->config[i] = (base->config[i] & ~over->covered[i]) | over->config[i];
}
