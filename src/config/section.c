/* Section headers, and the keywords of machine and cgroups sections. */
#include "config/parser.h"

#include <errno.h>
#include <string.h>

#define NAME_SEPARATORS " ,\"'"
#define CGROUP_MOUNT "/sys/fs/cgroup/"

/* [NAMES:KIND MACHINES], with the names already in section->names. */
static int parse_kind(struct reader *reader, struct config_section *section, char *text)
{
    static const char *const words[] = {"derived", "family", "set", NULL};
    static const enum section_kind kinds[] = {SECTION_DERIVED, SECTION_FAMILY, SECTION_SET};
    const char *word = word_next(&text);
    int found = word_find(word, words);

    if (found < 0)
        return reader_unknown(reader, "a kind of section", word, words);
    section->kind = kinds[found];
    if (!section->names.count)
        return reader_error(reader, "the header has no name; write [NAME:%s]", words[found]);
    if (section->kind == SECTION_SET) {
        section->sets = section->names;
        section->names = (struct strings){0};
        strings_split(&section->names, text, NAME_SEPARATORS);
    } else if (*text) {
        return reader_error(reader, "nothing can follow ':%s'; remove '%.80s'", word, text);
    }
    if (section->kind == SECTION_DERIVED &&
        (section->names.count > 1 || strlen(section->names.at[0]) > CONFIG_WORD_BYTES_MAX))
        return reader_error(reader,
                            "a derived metric has one name, of at most %d bytes and with "
                            "no blanks or commas",
                            CONFIG_WORD_BYTES_MAX);
    return 0;
}

static int parse_names(struct reader *reader, struct config_section *section, char *text)
{
    char *kind = strrchr(text, ':');

    if (kind)
        *kind++ = '\0';
    strings_split(&section->names, text, NAME_SEPARATORS);
    if (kind)
        return parse_kind(reader, section, kind);
    if (!section->names.count)
        return reader_error(reader, "the header has no name; write one, such as [perf]");

    section->kind = strings_have(&section->names, "dynamic")   ? SECTION_DYNAMIC
                    : strings_have(&section->names, "cgroups") ? SECTION_CGROUPS
                                                               : SECTION_MACHINE;
    if (section->kind != SECTION_MACHINE && section->names.count > 1)
        return reader_error(reader, "[dynamic] and [cgroups] take no other names; give those a "
                                    "header of their own");
    if (section->kind != SECTION_MACHINE)
        strings_clear(&section->names);
    return 0;
}

int parse_header(struct reader *reader, char *text)
{
    struct config_section section = {.where = reader->where};
    char *end = text + 1 + strcspn(text + 1, "[]");

    if (*text != '[' || *end != ']')
        return reader_error(reader,
                            "the header '%.80s' needs one '[' before its names and one "
                            "']' after them",
                            text);
    if (end[1])
        return reader_error(reader,
                            "'%.80s' follows the header; give it a line of its own, or "
                            "put '#' before a comment",
                            text_trim(end + 1));
    *end = '\0';
    if (parse_names(reader, &section, text + 1) < 0 ||
        reader_spend(reader, BUDGET_SETTINGS, 1 + section.names.count) < 0 ||
        reader_spend(reader, BUDGET_SET_NAMES, section.sets.count) < 0) {
        section_clear(&section);
        return -EINVAL;
    }
    if (section.kind == SECTION_CGROUPS)
        section.limit = CONFIG_CGROUPS_DEFAULT;
    if (section.kind == SECTION_DERIVED)
        array_add(&section.formulas, (struct config_formula){.where = reader->where});
    reader->kind = section.kind;
    *reader_section(reader) = section;
    return 0;
}

/* A `||` with nothing after it is harmless. The plan refuses a metric that has no member at all. */
static void finish_derived(struct config_section *section)
{
    const struct config_formula *last = &section->formulas.at[section->formulas.count - 1];

    if (!last->terms.count && !last->broken && section->formulas.count > 1)
        section->formulas.count--;
}

void section_finish(struct reader *reader)
{
    struct config_section *section = reader->has_section ? reader_section(reader) : NULL;

    if (section && !reader->parser->stopped) {
        if (section->kind == SECTION_DERIVED)
            finish_derived(section);
        /* Otherwise a mistyped match line would make the family apply everywhere. */
        if (section->kind == SECTION_FAMILY && reader->damaged && !section->matches.count)
            family_match_nothing(section);
        if (section->kind == SECTION_CGROUPS && !section->paths.count && !reader->damaged)
            diag_error(reader->parser->diags, section->where,
                       "[cgroups] names no cgroup; add a line such as 'path system.slice/*'");
    }
    array_each (position, &reader->positions)
        free(*position);
    free(reader->positions.at);
    reader->positions.at = NULL;
    reader->positions.count = 0;
    map_clear(&reader->definitions);
    reader->kind = SECTION_ANY;
    reader->has_section = reader->skipping = reader->damaged = false;
}

void section_clear(struct config_section *section)
{
    array_each (event, &section->events)
        event_clear(event);
    array_each (formula, &section->formulas)
        formula_clear(formula);
    array_each (use, &section->uses)
        free(use->value);
    array_each (vendor, &section->vendors)
        free(vendor->value);
    free(section->events.at);
    free(section->formulas.at);
    free(section->uses.at);
    free(section->vendors.at);
    free(section->reservation_group);
    strings_clear(&section->names);
    strings_clear(&section->sets);
    strings_clear(&section->paths);
    family_clear(section);
}

int parse_use(struct reader *reader, char *text)
{
    struct config_section *section = reader_section(reader);
    struct strings sets = {0};

    strings_split(&sets, text, NAME_SEPARATORS);
    array_each (set, &sets)
        array_add(&section->uses, (struct config_use){reader->where, *set});
    free(sets.at);
    return reader_spend(reader, BUDGET_SET_NAMES, sets.count);
}

int parse_vendor(struct reader *reader, char *text)
{
    struct config_section *section = reader_section(reader);

    array_add(&section->vendors,
              (struct config_use){reader->where, source_relative(reader, word_unquote(text))});
    return 0;
}

int parse_reservations(struct reader *reader, char *text)
{
    const char *word = word_next(&text);
    const char *group = word_unquote(text);

    if (strcasecmp(word, "group") != 0 || !*group || (group == text && strchr(group, ' ')))
        return reader_error(reader, "expected 'reservations group NAME', with one group");

    struct config_section *section = reader_section(reader);
    if (section->reservation_group)
        return reader_error(reader,
                            "reservations are already kept to the group '%.80s'; remove "
                            "one of the lines",
                            section->reservation_group);
    section->reservation_group = text_copy(group);
    return 0;
}

static int add_path(struct reader *reader, const char *pattern)
{
    struct strings parts = {0};
    int error = 0;

    strings_split(&parts, pattern + (text_starts(pattern, CGROUP_MOUNT) ? strlen(CGROUP_MOUNT) : 0),
                  "/");
    if (!parts.count || strings_have(&parts, "..") || strings_have(&parts, ".")) {
        error = reader_error(reader,
                             "'%.80s' is not below the root cgroup; write a path such as "
                             "system.slice/*.service",
                             pattern);
    } else {
        struct config_section *section = reader_section(reader);

        array_add(&section->paths, strings_join(&parts, "/"));
    }
    strings_clear(&parts);
    return error;
}

int parse_path(struct reader *reader, char *text)
{
    const char *quoted = word_unquote(text);
    int error = 0;

    if (quoted != text)
        return add_path(reader, quoted);
    while (*text && !error)
        error = add_path(reader, word_next(&text));
    return error;
}

int parse_limit(struct reader *reader, char *text)
{
    uint64_t limit;

    if (!text_to_u64(text, &limit) || limit < 1 || limit > CONFIG_CGROUPS_MAX)
        return reader_error(reader, "the limit must be a whole number from 1 to %d, not '%.80s'",
                            CONFIG_CGROUPS_MAX, text);
    reader_section(reader)->limit = (unsigned)limit;
    return 0;
}
