/* Event lines and {groups}: a spelling, which the resolver interprets, and its options. */
#include "config/parser.h"

#include <ctype.h>
#include <errno.h>
#include <string.h>

/* In the order of enum placement_kind, from PLACE_CPU. */
static const char *const placements[] = {"cpu", "cpu_rr", "node", "node_rr", NULL};

static const char *const parameters[] = {
    "rawcode",
    "chip",
    "core",
    "vcpu",
    "domain",
    "lpar",
    "phys_processor_idx",
    "partition_id",
    "hw_chip_id",
    "sibling_part_id",
    NULL,
};

/* Blanks end a spelling, except beside the punctuation between the slashes of perf's terms. */
static char *scan_spelling(char **text, bool *unclosed)
{
    const char *in = *text;
    bool in_terms = false;

    for (; *in; in++) {
        size_t blanks = strspn(in, " ");

        if (blanks &&
            !(in_terms && in[blanks] && (strchr(",=/", in[-1]) || strchr(",=/", in[blanks]))))
            break;
        in += blanks;
        in_terms ^= *in == '/';
    }
    char *spelling = text_copy_n(*text, (size_t)(in - *text));
    words_tighten(spelling, ",=/");
    *text += (size_t)(in - *text) + strspn(in, " ");
    *unclosed = in_terms;
    return spelling;
}

static int check_spelling(struct reader *reader, const char *spelling, bool unclosed)
{
    size_t plain = strcspn(spelling, "/");

    if (!isalnum((unsigned char)*spelling) && *spelling != '_' && *spelling != '*')
        return reader_error(reader,
                            "expected an event's name, not '%.80s'; a comment starts "
                            "with '#'",
                            spelling);
    if (strlen(spelling) > CONFIG_WORD_BYTES_MAX)
        return reader_error(reader, "an event's name can have at most %d bytes",
                            CONFIG_WORD_BYTES_MAX);
    if (unclosed) {
        char *word = text_copy_n(spelling, plain);
        reader_error(reader, "'%.200s' lacks its closing '/'; write %.80s/TERM,TERM/", spelling,
                     word);
        free(word);
        return -EINVAL;
    }
    if (strpbrk(spelling, "{}"))
        return reader_error(reader,
                            "'%.200s' has a stray brace; a group is written "
                            "{EVENT, EVENT}, from the start of a line",
                            spelling);
    return 0;
}

char *take_spelling(struct reader *reader, char **text)
{
    bool unclosed;
    char *spelling = scan_spelling(text, &unclosed);

    if (check_spelling(reader, spelling, unclosed) == 0)
        return spelling;
    free(spelling);
    return NULL;
}

int take_placement(struct reader *reader, const char *word, struct placement *placement)
{
    int found = word_find(word, placements);

    if (found < 0 && !isdigit((unsigned char)*word))
        return 0;
    /* The stock agent accepts several, and follows the last. */
    if (placement->kind != PLACE_DEFAULT)
        diag_note(reader->parser->diags, reader->where,
                  "'%.80s' is a second choice of CPUs, and replaces the first; for several CPUs "
                  "write a list such as 0-3,8",
                  word);
    cpuset_clear(&placement->list);
    placement->kind = found < 0 ? PLACE_LIST : PLACE_CPU + (unsigned)found;

    int error = found < 0 ? cpuset_parse(&placement->list, word) : 0;
    if (error == -ERANGE)
        return reader_error(reader, "'%.80s' names no real CPU; CPU numbers are below %d", word,
                            CPU_LIMIT);
    if (error)
        return reader_error(reader, "'%.80s' is not a list of CPUs; write one such as 0-3,8", word);
    return reader_spend(reader, BUDGET_LISTED_CPUS, placement->list.count) ?: 1;
}

static int set_name(struct reader *reader, struct config_event *event, char *name)
{
    name = word_unquote(name);
    if (event->name)
        return reader_error(reader,
                            "the event is already named '%.80s'; keep one name=", event->name);
    if (!*name || strlen(name) > CONFIG_WORD_BYTES_MAX)
        return reader_error(reader, "name= needs a name, of at most %d bytes",
                            CONFIG_WORD_BYTES_MAX);
    event->name = text_copy(name);
    return 0;
}

/* Moves name=N out of pmu/term,term/. */
static int lift_name(struct reader *reader, struct config_event *event)
{
    for (char *at = strchr(event->spelling, '/'); at; at = strpbrk(at + 1, ",/")) {
        while (strncasecmp(at + 1, "name=", strlen("name=")) == 0) {
            char *value = at + 1 + strlen("name=");
            char *end = value + strcspn(value, ",/");
            char *name = text_copy_n(value, (size_t)(end - value));
            int error = set_name(reader, event, name);

            free(name);
            if (error)
                return error;
            /* One comma goes with it. */
            const char *rest = end + (*at == '/' && *end == ',');
            memmove(at + (*at == '/'), rest, strlen(rest) + 1);
            if (!*at)
                return 0;
        }
    }
    return 0;
}

static int add_parameter(struct reader *reader, struct config_event *event, const char *key,
                         const char *value)
{
    uint64_t number;

    if (!text_to_u64(value, &number))
        return reader_error(reader, "%s needs a number, decimal or with 0x, not '%.80s'", key,
                            value);
    array_each (parameter, &event->parameters)
        if (text_starts(*parameter, key) && (*parameter)[strlen(key)] == '=')
            return reader_error(reader, "%s is given twice; keep one", key);
    array_add(&event->parameters, text_format("%s=%s", key, value));
    return 0;
}

/* The line may be a mistyped keyword's, and no event's at all. */
static int refuse_option(struct reader *reader, const struct config_event *event, const char *word)
{
    struct nearest nearest = {.wrong = word};
    char *keyword = keyword_suggest(event->spelling);

    word_offer(&nearest, "name");
    for (size_t i = 0; placements[i]; i++)
        word_offer(&nearest, placements[i]);
    for (size_t i = 0; parameters[i]; i++)
        word_offer(&nearest, parameters[i]);
    char *option = nearest_finish(&nearest);
    if (*keyword)
        reader_error(reader, "'%.80s' is not a keyword%s", event->spelling, keyword);
    else if (strcasecmp(word, "perf_scale") == 0)
        reader_error(reader,
                     "perf_scale is for the members of a [NAME:derived] section; remove it");
    else
        reader_error(reader, "'%.80s' is not an option of an event%s", word,
                     *option        ? option
                     : event->group ? "; put commas between the events of a group"
                                    : "; write one event to a line, then cpu, cpu_rr, node, "
                                      "node_rr, a list of CPUs or name=NAME");
    free(keyword);
    free(option);
    return -EINVAL;
}

static int parse_option(struct reader *reader, struct config_event *event, char *word)
{
    int placed = take_placement(reader, word, &event->placement);
    char *value = word + strcspn(word, ":=");

    if (placed)
        return placed < 0 ? placed : 0;
    if (*value && value > word)
        *value++ = '\0';
    if (strcasecmp(word, "name") == 0)
        return set_name(reader, event, value);
    if (*value && (strcasecmp(word, "cpus") == 0 || word_find(word, placements) >= 0))
        return reader_error(
            reader, "'%s' takes no value; write the CPUs alone, as in 'cycles 0-3,8'", word);
    int found = word_find(word, parameters);
    return found < 0 ? refuse_option(reader, event, word)
                     : add_parameter(reader, event, parameters[found], value);
}

/* The caller clears the event, even after a failure. */
static int read_event(struct reader *reader, struct config_event *event, char *text)
{
    event->where = reader->where;
    if (definition_name_length(text))
        return reader_error(reader,
                            "'%.80s' defines a metric, which only a [NAME:set] section "
                            "can; to name an event write EVENT name=NAME",
                            text);
    if (!(event->spelling = take_spelling(reader, &text)))
        return -EINVAL;
    if (event->spelling[strcspn(event->spelling, ",/")] == ',' ||
        strchr(event->spelling, '\0')[-1] == ',')
        return reader_error(reader,
                            "'%.200s' has a comma; write one event to a line, or a group "
                            "as {EVENT, EVENT}",
                            event->spelling);

    int error = lift_name(reader, event);
    words_tighten(text, ",=:");
    while (*text && !error)
        error = parse_option(reader, event, word_next(&text));
    return error ?: reader_spend(reader, BUDGET_EVENTS, 1);
}

static int check_placement(struct reader *reader, const struct placement *placement)
{
    if (reader->kind == SECTION_CGROUPS && placement->kind != PLACE_DEFAULT)
        return reader_error(reader, "a cgroup is counted on every CPU; remove the choice of CPUs");
    return 0;
}

int parse_event(struct reader *reader, char *text)
{
    struct config_event event = {0};

    if (read_event(reader, &event, text) < 0 || check_placement(reader, &event.placement) < 0) {
        event_clear(&event);
        return -EINVAL;
    }
    struct config_section *section = reader_section(reader);
    array_add(&section->events, event);
    return 0;
}

/* Cuts the next member from *text, at a comma that is not among perf's terms. */
static char *next_member(char **text)
{
    char *member = *text + strspn(*text, " ,");
    char *end = member;

    for (bool in_terms = false; *end && (in_terms || *end != ','); end++)
        in_terms ^= *end == '/';
    *text = end + (*end != '\0');
    *end = '\0';
    return text_trim(member);
}

static int read_members(struct reader *reader, struct config_section *section, char *text,
                        const struct placement *placement)
{
    unsigned group = ++reader->parser->groups;
    size_t members = 0;

    for (char *member; *(member = next_member(&text));) {
        if (++members > CONFIG_GROUP_MAX)
            return reader_error(reader, "a group can have at most %d events; split it",
                                CONFIG_GROUP_MAX);
        array_add(&section->events, (struct config_event){.group = group});

        struct config_event *event = &section->events.at[section->events.count - 1];
        if (read_event(reader, event, member) < 0)
            return -EINVAL;
        if (event->placement.kind != PLACE_DEFAULT)
            return reader_error(reader, "the events of a group share their CPUs; put the choice "
                                        "of CPUs after the '}'");
        if (reader_spend(reader, BUDGET_LISTED_CPUS, placement->list.count) < 0)
            return -EINVAL;
        event->placement.kind = placement->kind;
        cpuset_add_all(&event->placement.list, &placement->list);
    }
    return members ? 0 : reader_error(reader, "the group is empty; write {EVENT, EVENT}");
}

static int read_group_placement(struct reader *reader, char *text, struct placement *placement)
{
    words_tighten(text, ",");
    while (*text) {
        const char *word = word_next(&text);
        int placed = take_placement(reader, word, placement);

        if (placed <= 0)
            return placed
                       ?: reader_error(reader,
                                       "only a choice of CPUs can follow a group; put "
                                       "'%.80s' on each of its events",
                                       word);
    }
    return check_placement(reader, placement);
}

int parse_group(struct reader *reader, char *text)
{
    struct config_section *section = reader_section(reader);
    size_t before = section->events.count;
    struct placement placement = {0};
    char *end = strchr(text, '}');

    if (!end)
        return reader_error(reader, "the group is never closed; add '}' after its last event");
    *end = '\0';

    int error = read_group_placement(reader, end + 1, &placement)
                    ?: read_members(reader, section, text + 1, &placement);
    while (error && section->events.count > before)
        event_clear(&section->events.at[--section->events.count]);
    cpuset_clear(&placement.list);
    return error;
}

void event_clear(struct config_event *event)
{
    free(event->spelling);
    free(event->name);
    cpuset_clear(&event->placement.list);
    strings_clear(&event->parameters);
}
