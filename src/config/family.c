/* The keywords of [NAME:family] sections. */
#include "config/parser.h"

#include <errno.h>
#include <string.h>

enum {
    COUNTER_LIMIT = 64
};

static int parse_code(struct reader *reader, const char *word, uint64_t *code)
{
    if (text_to_u64(word, code))
        return 0;
    return reader_error(reader, "'%.80s' is not a code; write a number, decimal or with 0x", word);
}

/* Cuts KEY=VALUE in two, and returns the value; "" if there is none. */
static char *split_at(char *word, char separator)
{
    char *at = strchrnul(word, separator);

    if (*at)
        *at++ = '\0';
    return at;
}

static int parse_ranges(struct reader *reader, struct config_condition *condition, char *list)
{
    for (char *item; (item = strsep(&list, ","));) {
        bool is_range = strchr(item, '-');
        const char *last = is_range ? split_at(item, '-') : item;
        struct config_range range;

        if (!text_to_u64(item, &range.first) || !text_to_u64(last, &range.last) ||
            range.last < range.first)
            return reader_error(reader, "%s needs numbers such as 6 or 0x4b-0x4d,0x80, not '%.80s'",
                                condition->key, condition->value);
        array_add(&condition->ranges, range);
    }
    return 0;
}

static int parse_condition(struct reader *reader, struct config_match *match, char *word)
{
    /* The first two take text. */
    static const char *const keys[] = {"vendor", "pmu_name",    "family", "model", "stepping",
                                       "pvr",    "implementer", "part",   NULL};
    char *value = split_at(word, '=');
    int key = word_find(word, keys);

    if (key < 0)
        return reader_unknown(reader, "a key of a match line", word, keys);
    if (!*value)
        return reader_error(reader, "expected %s=VALUE", keys[key]);
    array_add(&match->conditions,
              (struct config_condition){.key = text_copy(keys[key]), .value = text_copy(value)});
    return key < 2
               ? 0
               : parse_ranges(reader, &match->conditions.at[match->conditions.count - 1], value);
}

static void match_clear(struct config_match *match)
{
    array_each (condition, &match->conditions) {
        free(condition->key);
        free(condition->value);
        free(condition->ranges.at);
    }
    free(match->conditions.at);
}

int parse_match(struct reader *reader, char *text)
{
    struct config_section *section = reader_section(reader);
    struct config_match match = {0};
    int error = 0;

    words_tighten(text, ",=");
    while (*text && !error)
        error = parse_condition(reader, &match, word_next(&text));
    if (error)
        match_clear(&match);
    else
        array_add(&section->matches, match);
    return error;
}

void family_match_nothing(struct config_section *section)
{
    struct config_match match = {0};

    /* No machine has an empty vendor. */
    array_add(&match.conditions,
              (struct config_condition){.key = text_copy("vendor"), .value = text_copy("")});
    array_add(&section->matches, match);
}

int parse_libpfm(struct reader *reader, char *text)
{
    strings_split(&reader_section(reader)->tables, text, " ,");
    return 0;
}

static int parse_allowed(struct reader *reader, const char *list, uint64_t *allowed)
{
    struct cpuset numbers = {0};

    if (strcasecmp(list, "none") == 0)
        return 0;

    bool valid = cpuset_parse(&numbers, list) == 0 && numbers.count &&
                 numbers.at[numbers.count - 1] < COUNTER_LIMIT;
    if (valid)
        cpuset_each (number, &numbers)
            *allowed |= UINT64_C(1) << number;
    cpuset_clear(&numbers);
    return valid ? 0
                 : reader_error(reader,
                                "expected 'none' or a list of counters from 0 to %d, such "
                                "as 0-3,32, not '%.80s'",
                                COUNTER_LIMIT - 1, list);
}

static int parse_masked_code(struct reader *reader, struct config_counters *counters, char *value)
{
    const char *mask = strchr(value, '/') ? split_at(value, '/') : NULL;

    counters->mask = UINT64_MAX;
    if (parse_code(reader, value, &counters->code) < 0 ||
        (mask && parse_code(reader, mask, &counters->mask) < 0))
        return -EINVAL;
    if (!counters->mask || (counters->code & ~counters->mask))
        return reader_error(reader, "the mask must not be 0, and must have every bit of the code");
    return 0;
}

static int parse_bounded(struct reader *reader, const char *key, const char *value, unsigned most,
                         unsigned *result)
{
    uint64_t number;

    if (!text_to_u64(value, &number) || number < 1 || number > most)
        return reader_error(reader, "%s must be from 1 to %u, not '%.80s'", key, most, value);
    *result = (unsigned)number;
    return 0;
}

static int parse_counters_option(struct reader *reader, struct config_counters *counters, char *key)
{
    static const char *const keys[] = {"code", "smt", "width", "group", NULL};
    static const char *const states[] = {"on", "off", NULL};
    char *value = split_at(key, '=');

    if (strcasecmp(key, "code") == 0)
        return parse_masked_code(reader, counters, value);
    if (strcasecmp(key, "width") == 0)
        return parse_bounded(reader, key, value, 2, &counters->width);
    if (strcasecmp(key, "group") == 0)
        return parse_bounded(reader, key, value, CONFIG_GROUP_MAX, &counters->group);
    if (strcasecmp(key, "smt") != 0)
        return reader_unknown(reader, "an option of a counters line", key, keys);
    if (word_find(value, states) < 0)
        return reader_unknown(reader, "a state of SMT", value, states);
    counters->smt = word_find(value, states) == 0 ? SMT_ON : SMT_OFF;
    return 0;
}

int parse_counters(struct reader *reader, char *text)
{
    struct config_section *section = reader_section(reader);
    struct config_counters counters = {.width = 1};

    words_tighten(text, ",=/");
    const char *pmu = word_next(&text);
    int error = parse_allowed(reader, word_next(&text), &counters.allowed);
    while (*text && !error)
        error = parse_counters_option(reader, &counters, word_next(&text));
    if (error)
        return error;
    counters.pmu = text_copy(pmu);
    array_add(&section->counters, counters);
    return 0;
}

int parse_watchdog(struct reader *reader, char *text)
{
    struct config_section *section = reader_section(reader);
    uint64_t code;

    if (parse_code(reader, text, &code) < 0)
        return -EINVAL;
    section->has_watchdog = true;
    section->watchdog = code;
    return 0;
}

int parse_same(struct reader *reader, char *text)
{
    struct config_section *section = reader_section(reader);
    struct config_same same = {0};
    uint64_t code;
    int error = 0;

    while (*text && (error = parse_code(reader, word_next(&text), &code)) == 0)
        array_add(&same.codes, code);
    if (!error && same.codes.count < 2)
        error = reader_error(reader, "expected 'same CODE CODE...', with two codes or more");
    if (error)
        free(same.codes.at);
    else
        array_add(&section->sames, same);
    return error;
}

int parse_recode(struct reader *reader, char *text)
{
    struct config_section *section = reader_section(reader);
    const char *event = word_next(&text);
    struct config_recode recode = {.refuse = strcasecmp(text, "refuse") == 0};

    if (!recode.refuse && !text_to_u64(text, &recode.code))
        return reader_error(reader, "expected 'recode EVENT CODE' or 'recode EVENT refuse'");
    recode.event = text_copy(event);
    array_add(&section->recodes, recode);
    return 0;
}

void family_clear(struct config_section *section)
{
    array_each (match, &section->matches)
        match_clear(match);
    array_each (counters, &section->counters)
        free(counters->pmu);
    array_each (same, &section->sames)
        free(same->codes.at);
    array_each (recode, &section->recodes)
        free(recode->event);
    free(section->matches.at);
    free(section->counters.at);
    free(section->sames.at);
    free(section->recodes.at);
    strings_clear(&section->tables);
}
