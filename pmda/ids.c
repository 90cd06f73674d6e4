#include "pmda/ids.h"

#include "base/text.h"

#include <stdio.h>
#include <string.h>
#include <sys/param.h>

#define HEADER "perfevent-ids "
#define FOOTER "end"

enum {
    FORMAT_VERSION = 1,
    CHECK_DIGITS = 8,
    ITEMS = 1 << 10,
    SERIALS = 1 << 22,
    /* Clusters 0 and 1 hold the metrics whose names are fixed. */
    FIRST_BUILT_IN = 2 * ITEMS,
    FIRST_CONFIGURED = 256 * ITEMS,
    NUMBERS = 4096 * ITEMS,
};

/* The words of a line. Every version of the format has the id first and the name last. */
enum {
    WORD_NUMBER,
    WORD_CHECK,
    WORD_KIND,
    WORD_TYPE,
    WORD_SEMANTICS,
    WORD_UNIT,
    WORD_INDOM,
    WORD_NAME,
    WORDS,
};

static const char *const kind_words[] = {
    [ID_EVENT] = "event",         [ID_DERIVED] = "derived", [ID_PORTABLE] = "portable",
    [ID_CGROUP_EVENT] = "cgroup", [ID_LOST] = "lost",
};
static const char *const type_words[] = {"integer", "real"};
static const char *const semantics_words[] = {"counter", "instant"};
static const char *const unit_words[] = {
    [UNIT_COUNT] = "count",         [UNIT_BYTES] = "bytes",
    [UNIT_MEBIBYTES] = "mebibytes", [UNIT_NANOSECONDS] = "nanoseconds",
    [UNIT_JOULES] = "joules",       [UNIT_OTHER] = "other",
};

bool shape_equal(struct shape a, struct shape b)
{
    return a.indom == b.indom && a.unit == b.unit && a.real == b.real && a.level == b.level;
}

char *shape_format(struct shape shape)
{
    return text_format("%s %s %s %u", type_words[shape.real], semantics_words[shape.level],
                       unit_words[shape.unit], shape.indom);
}

void ids_clear(struct ids *ids)
{
    array_each (id, &ids->all)
        free(*id);
    free(ids->all.at);
    map_clear(&ids->by_number);
    for (size_t kind = 0; kind < ID_KINDS; kind++) {
        map_clear(&ids->by_name[kind]);
        map_clear(&ids->by_branch[kind]);
    }
    *ids = (struct ids){0};
}

const struct id *ids_by_name(const struct ids *ids, enum id_kind kind, const char *name)
{
    return map_get_text(&ids->by_name[kind], name);
}

const struct id *ids_at_or_below(const struct ids *ids, enum id_kind kind, const char *path)
{
    const struct id *id = ids_by_name(ids, kind, path);

    return id ? id : map_get_text(&ids->by_branch[kind], path);
}

static struct id *holder_of(const struct ids *ids, uint32_t number)
{
    return map_get(&ids->by_number, &number, sizeof(number));
}

const struct id *ids_by_number(const struct ids *ids, uint32_t number)
{
    return holder_of(ids, number);
}

bool ids_name_is_valid(const char *name)
{
    size_t length = strlen(name);

    for (size_t i = 0; i < length; i++)
        if ((unsigned char)name[i] <= ' ' || name[i] == '\x7f')
            return false;
    return length && length <= ID_NAME_MAX && name[0] != '.' && name[length - 1] != '.' &&
           !strstr(name, "..");
}

static bool is_open_to(const struct id *holder, const char *name)
{
    return !holder || (holder->kind == ID_LOST && strcmp(holder->name, name) == 0);
}

/* The number must be open to the name. */
static const struct id *store(struct ids *ids, uint32_t number, enum id_kind kind, const char *name,
                              struct shape shape)
{
    struct id *id = holder_of(ids, number);

    if (!id) {
        size_t size = strlen(name) + 1;

        id = alloc_zero(1, sizeof(*id) + size);
        id->number = number;
        id->index = (uint32_t)ids->all.count;
        memcpy(id->name, name, size);
        array_add(&ids->all, id);
        map_put(&ids->by_number, &id->number, sizeof(id->number), id);
    }
    id->kind = kind;
    id->shape = shape;
    if (kind == ID_LOST)
        return id;
    map_put_text(&ids->by_name[kind], id->name, id);
    for (const char *dot = id->name; (dot = strchr(dot, '.')); dot++)
        map_put(&ids->by_branch[kind], id->name, (size_t)(dot - id->name), id);
    return id;
}

const struct id *ids_add(struct ids *ids, enum id_kind kind, const char *name, struct shape shape,
                         bool built_in)
{
    uint32_t first = built_in ? FIRST_BUILT_IN : FIRST_CONFIGURED;
    uint32_t count = ((built_in ? FIRST_CONFIGURED : NUMBERS) - first) / ID_LEAVES;
    char *key = text_format("%s %s", kind_words[kind], name);
    uint32_t start = map_hash(key, strlen(key)) % count;

    free(key);
    for (uint32_t step = 0; step < count; step++) {
        uint32_t number = first + (start + step) % count * ID_LEAVES;

        if (is_open_to(holder_of(ids, number), name))
            return store(ids, number, kind, name, shape);
    }
    return NULL;
}

static char *format_line(uint32_t number, enum id_kind kind, const char *name, struct shape shape)
{
    char *shape_text = shape_format(shape);
    char *rest = text_format("%s %s %s", kind_words[kind], shape_text, name);
    uint32_t check = map_hash(rest, strlen(rest)) ^ number;
    char *line =
        text_format("%u.%u %0*x %s", number / ITEMS, number % ITEMS, CHECK_DIGITS, check, rest);

    free(shape_text);
    free(rest);
    return line;
}

char *ids_format(const struct ids *ids)
{
    char *text;
    size_t size;
    FILE *out = alloc_check(open_memstream(&text, &size));

    fprintf(out, HEADER "%d\n", FORMAT_VERSION);
    array_each (id, &ids->all) {
        char *line = format_line((*id)->number, (*id)->kind, (*id)->name, (*id)->shape);

        fprintf(out, "%s\n", line);
        free(line);
    }
    fputs(FOOTER "\n", out);
    bool failed = ferror(out);
    return alloc_check(fclose(out) != 0 || failed ? NULL : text);
}

/* "CLUSTER.ITEM", which may be the PMID of any of an id's metrics. */
static bool parse_number(const char *word, uint32_t *number)
{
    char *end;
    unsigned long cluster = strtoul(word, &end, 10);
    uint64_t item;

    if (*end != '.' || !text_to_u64(end + 1, &item) || cluster >= NUMBERS / ITEMS || item >= ITEMS)
        return false;
    *number = (uint32_t)(cluster * ITEMS + item - item % ID_LEAVES);
    return *number >= FIRST_BUILT_IN;
}

/* An unknown word gives 0, and then the line does not match its own text form. */
static unsigned find_word(const char *const *words, size_t count, const char *word)
{
    while (--count && strcmp(words[count], word) != 0)
        continue;
    return (unsigned)count;
}

/* Stores a line that is just what this version would write, and that contradicts no other. */
static bool parse_entry(struct ids *ids, const struct strings *words, uint32_t number,
                        const char *line)
{
    uint64_t indom;

    if (words->count != WORDS || !text_to_u64(words->at[WORD_INDOM], &indom) || indom >= SERIALS)
        return false;
    const char *name = words->at[WORD_NAME];
    enum id_kind kind = find_word(kind_words, COUNT_OF(kind_words), words->at[WORD_KIND]);
    struct shape shape = {
        .indom = (uint32_t)indom,
        .unit = find_word(unit_words, COUNT_OF(unit_words), words->at[WORD_UNIT]),
        .real = find_word(type_words, COUNT_OF(type_words), words->at[WORD_TYPE]),
        .level = find_word(semantics_words, COUNT_OF(semantics_words), words->at[WORD_SEMANTICS]),
    };
    char *expected = format_line(number, kind, name, shape);
    bool intact = strcmp(line, expected) == 0 && ids_name_is_valid(name);
    const struct id *holder = holder_of(ids, number);
    const struct id *namesake = ids_by_name(ids, kind, name);

    free(expected);
    if (!intact)
        return false;
    if (namesake)
        return namesake == holder;
    if (!is_open_to(holder, name))
        return kind == ID_LOST;
    store(ids, number, kind, name, shape);
    return true;
}

static void hold(struct ids *ids, uint32_t number, const char *name)
{
    if (number >= FIRST_BUILT_IN && number < NUMBERS && number % ID_LEAVES == 0 &&
        !holder_of(ids, number))
        store(ids, number, ID_LOST, ids_name_is_valid(name) ? name : "?", (struct shape){0});
}

/* If the damage is before the checksum, then the checksum and what follows it give the id. */
static void hold_by_checksum(struct ids *ids, const struct strings *words)
{
    if (words->count < WORDS - WORD_CHECK)
        return;

    struct strings rest = {&words->at[words->count - (WORDS - WORD_KIND)], WORDS - WORD_KIND};
    char *text = strings_join(&rest, " ");
    const char *word = rest.at[WORD_CHECK - WORD_KIND];
    const char *digits = word + strlen(word) - MIN(strlen(word), CHECK_DIGITS);
    uint32_t check = (uint32_t)strtoul(digits, NULL, 16);
    hold(ids, check ^ map_hash(text, strlen(text)), rest.at[rest.count - 1]);
    free(text);
}

static bool parse_line(struct ids *ids, const char *line, bool newer)
{
    struct strings words = {0};
    uint32_t number = 0;

    strings_split(&words, line, " \t");
    bool sound = words.count && parse_number(words.at[WORD_NUMBER], &number) &&
                 parse_entry(ids, &words, number, line);
    if (!sound) {
        /* Too many words may be two lines run together, which end in the second one's name. */
        bool named = words.count > 1 && (newer || words.count <= WORDS);

        hold(ids, number, named ? words.at[words.count - 1] : "");
        hold_by_checksum(ids, &words);
    }
    strings_clear(&words);
    return sound;
}

/* A NUL becomes a character that no word has, so that it hides nothing after it. */
static char *copy_line(const char *text, size_t length)
{
    char *copy = memcpy(alloc_zero(length + 1, 1), text, length);

    for (size_t i = 0; i < length; i++)
        if (!copy[i])
            copy[i] = '\x7f';
    return copy;
}

enum ids_text ids_parse(struct ids *ids, const char *text, size_t size)
{
    uint64_t version = 0;
    bool sound = true;
    bool ended = false;

    for (size_t at = 0; at < size;) {
        const char *newline = memchr(text + at, '\n', size - at);
        size_t length = newline ? (size_t)(newline - text) - at : size - at;
        char *copy = copy_line(text + at, length);
        const char *line = text_trim(copy + (text_starts(copy, "\xef\xbb\xbf") ? 3 : 0));
        uint64_t number;

        if (!version && text_starts(line, HEADER) && text_to_u64(line + strlen(HEADER), &number))
            version = number;
        else if (strcmp(line, FOOTER) == 0)
            ended = true;
        else if (*line)
            sound &= parse_line(ids, line, version > FORMAT_VERSION);
        free(copy);
        at += length + 1;
    }
    if (version > FORMAT_VERSION)
        return IDS_NEWER;
    return version && sound && ended ? IDS_SOUND : IDS_DAMAGED;
}
