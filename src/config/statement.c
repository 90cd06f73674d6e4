/* From a file's text to statements: cleans lines, joins those that go on, and picks a parser. */
#include "config/parser.h"

#include "base/lines.h"

#include <ctype.h>
#include <errno.h>
#include <string.h>

#define IN(kind) (1u << (kind))
#define ANYWHERE (~0u)
#define TOP_OR_MACHINE (IN(SECTION_ANY) | IN(SECTION_MACHINE))

static const struct keyword {
    const char *name;
    int (*parse)(struct reader *reader, char *text);
    unsigned sections;
    const char *usage;
} keywords[] = {
    {"include", parse_include, ANYWHERE, "PATTERN"},
    {"metric", parse_metric, ANYWHERE, "NAME SCOPE UNIT HELP"},
    {"use", parse_use, TOP_OR_MACHINE | IN(SECTION_CGROUPS), "SET..."},
    {"vendor", parse_vendor, TOP_OR_MACHINE, "PATH"},
    {"reservations", parse_reservations, TOP_OR_MACHINE, "group NAME"},
    {"match", parse_match, IN(SECTION_FAMILY), "KEY=VALUE..."},
    {"libpfm", parse_libpfm, IN(SECTION_FAMILY), "TABLE..."},
    {"counters", parse_counters, IN(SECTION_FAMILY), "PMU LIST"},
    {"watchdog", parse_watchdog, IN(SECTION_FAMILY), "CODE"},
    {"same", parse_same, IN(SECTION_FAMILY), "CODE CODE..."},
    {"recode", parse_recode, IN(SECTION_FAMILY), "EVENT CODE"},
    {"path", parse_path, IN(SECTION_CGROUPS), "PATTERN..."},
    {"limit", parse_limit, IN(SECTION_CGROUPS), "NUMBER"},
};

/* What web pages and word processors put in place of a blank, or between letters. */
static const struct {
    const char *bytes;
    bool is_blank;
} invisibles[] = {
    {"\t", true},     {"\f", true},      {"\v", true},      {"\x1a", true},    {"\u00a0", true},
    {"\u2002", true}, {"\u2003", true},  {"\u2007", true},  {"\u2009", true},  {"\u202f", true},
    {"\u3000", true}, {"\u200b", false}, {"\u2060", false}, {"\ufeff", false}, {"\u00ad", false},
};

struct line {
    char *text;
    unsigned number;
};

struct line_list {
    struct line *at;
    size_t count;
};

/* Leaves plain blanks as the only white space, and drops the comment. */
static char *clean(char *line)
{
    char *out = line;

    for (const char *in = line; *in && !(*in == '#' && (out == line || strchr(" ]}", out[-1])));) {
        size_t i = isprint((unsigned char)*in) ? COUNT_OF(invisibles) : 0;

        while (i < COUNT_OF(invisibles) && !text_starts(in, invisibles[i].bytes))
            i++;
        if (i == COUNT_OF(invisibles)) {
            *out++ = *in++;
            continue;
        }
        in += strlen(invisibles[i].bytes);
        if (invisibles[i].is_blank)
            *out++ = ' ';
    }
    *out = '\0';
    return text_trim(line);
}

static const struct keyword *keyword_at(const char *text)
{
    size_t length = strcspn(text, " ");

    for (size_t i = 0; i < COUNT_OF(keywords); i++)
        if (strlen(keywords[i].name) == length && strncasecmp(text, keywords[i].name, length) == 0)
            return &keywords[i];
    return NULL;
}

char *keyword_suggest(const char *word)
{
    struct nearest nearest = {.wrong = word};

    for (size_t i = 0; i < COUNT_OF(keywords); i++)
        word_offer(&nearest, keywords[i].name);
    return nearest_finish(&nearest);
}

/* Also true of a header that has lost a bracket, whose lines must not join the section above. */
static bool is_header(const char *text)
{
    return *text == '[' || (strchr(text, '\0')[-1] == ']' && !keyword_at(text));
}

/* How many lines the group that starts on the first one takes; just one if it is never closed. */
static size_t group_length(const struct line *lines, size_t count)
{
    for (size_t i = 0; i < count; i++) {
        if (i > 0 && (is_header(lines[i].text) || strchr(lines[i].text, '{')))
            break;
        if (strchr(lines[i].text, '}'))
            return i + 1;
    }
    return 1;
}

static size_t definition_length(const struct line *lines, size_t count)
{
    size_t taken = 1;

    for (; taken < count; taken++) {
        const char *next = lines[taken].text;
        bool goes_on =
            strchr("+-=", strchr(lines[taken - 1].text, '\0')[-1]) || strchr("+-", *next);

        if (!goes_on || is_header(next) || definition_name_length(next) || keyword_at(next))
            break;
    }
    return taken;
}

static int check_line(struct reader *reader, const char *text)
{
    if (strlen(text) > CONFIG_LINE_BYTES_MAX)
        return reader_error(reader, "a line can have at most %d bytes", CONFIG_LINE_BYTES_MAX);
    for (; *text; text++)
        if (iscntrl((unsigned char)*text))
            return reader_error(reader, "the line holds the control character 0x%02x; remove it",
                                (unsigned)*text);
    return 0;
}

static int parse_keyword(struct reader *reader, const struct keyword *keyword, char *text)
{
    size_t words = 1;

    word_next(&text);
    if (!(keyword->sections & IN(reader->kind)))
        return reader_error(reader, "'%s' cannot be used here; move it %s", keyword->name,
                            keyword->sections == IN(SECTION_FAMILY) ? "to a [NAME:family] section"
                            : keyword->sections == IN(SECTION_CGROUPS) ? "to a [cgroups] section"
                                                                       : "above the first header");
    if (!*text)
        return reader_error(reader, "expected '%s %s'", keyword->name, keyword->usage);
    for (const char *at = text; keyword->sections != ANYWHERE && at[1]; at++)
        words += strchr(" ,", at[0]) && !strchr(" ,", at[1]);
    return reader_spend(reader, BUDGET_SETTINGS, words) ?: keyword->parse(reader, text);
}

static int refuse_in_family(struct reader *reader, char *text)
{
    const char *names[COUNT_OF(keywords) + 1] = {0};
    size_t count = 0;

    for (size_t i = 0; i < COUNT_OF(keywords); i++)
        if (keywords[i].sections == IN(SECTION_FAMILY))
            names[count++] = keywords[i].name;
    return reader_unknown(reader, "a keyword of a family section", word_next(&text), names);
}

static int parse_statement(struct reader *reader, char *text)
{
    const struct keyword *keyword = keyword_at(text);

    if (reader->kind == SECTION_SET && definition_name_length(text))
        return parse_definition(reader, text);
    if (keyword)
        return parse_keyword(reader, keyword, text);
    if (reader->kind == SECTION_FAMILY)
        return refuse_in_family(reader, text);
    if (reader->kind == SECTION_DERIVED)
        return parse_members(reader, text);
    return *text == '{' ? parse_group(reader, text) : parse_event(reader, text);
}

/* Takes the statement that starts on the first line, and returns how many lines it had. */
static size_t take_statement(struct reader *reader, const struct line *lines, size_t count)
{
    const struct keyword *keyword = keyword_at(lines->text);
    bool anywhere = keyword && keyword->sections == ANYWHERE;
    bool group = *lines->text == '{';
    bool definition = reader->kind == SECTION_SET && definition_name_length(lines->text);
    size_t length = group        ? group_length(lines, count)
                    : definition ? definition_length(lines, count)
                                 : 1;
    struct strings parts = {0};
    int error = 0;

    if (reader->skipping && !anywhere)
        return 1;
    for (size_t i = 0; i < length && !error; i++) {
        error = check_line(reader, lines[i].text);
        strings_add(&parts, lines[i].text);
    }
    /* Within a group, the end of a line ends a member. */
    char *text = strings_join(&parts, group ? "," : " ");
    if ((error || parse_statement(reader, text) < 0) && !anywhere) {
        reader->damaged = true;
        if (reader->kind == SECTION_DERIVED && (error || keyword)) {
            struct config_section *section = reader_section(reader);

            section->formulas.at[section->formulas.count - 1].broken = true;
        }
    }
    free(text);
    strings_clear(&parts);
    return length;
}

/* How many lines the header that starts on the first one takes; just one if it is never closed. */
static size_t header_length(const struct line *lines, size_t count)
{
    for (size_t i = 0; i < count && (i == 0 || !strchr(lines[i].text, '[')); i++)
        if (strchr(lines[i].text, ']'))
            return i + 1;
    return 1;
}

static void start_section(struct reader *reader, char *text)
{
    /* Published files rely on [] doing nothing at all. */
    if (*text == '[' && strcmp(text + 1 + strspn(text + 1, " "), "]") == 0)
        return;
    section_finish(reader);
    if (check_line(reader, text) == 0 && parse_header(reader, text) == 0)
        return;
    reader->skipping = true;
    diag_note(reader->parser->diags, reader->where,
              "the lines under this header are ignored until it is corrected");
}

/* Takes the header that starts on the first line, and returns how many lines it had. */
static size_t take_header(struct reader *reader, const struct line *lines, size_t count)
{
    size_t length = header_length(lines, count);
    struct strings parts = {0};

    for (size_t i = 0; i < length; i++)
        strings_add(&parts, lines[i].text);
    char *text = strings_join(&parts, " ");
    start_section(reader, text);
    free(text);
    strings_clear(&parts);
    return length;
}

void statements_parse(struct reader *reader, char *text)
{
    struct lines lines = lines_start(text);
    struct line_list list = {0};

    for (char *line; !reader->parser->stopped && (line = lines_next(&lines));)
        if (*(line = clean(line)) && reader_spend(reader, BUDGET_LINES, 1) == 0)
            array_add(&list, (struct line){line, reader->parser->builtin ? lines.number : 0});
    for (size_t at = 0; at < list.count && !reader->parser->stopped;) {
        reader->where.line = list.at[at].number;
        if (is_header(list.at[at].text))
            at += take_header(reader, &list.at[at], list.count - at);
        else
            at += take_statement(reader, &list.at[at], list.count - at);
    }
    section_finish(reader);
    free(list.at);
}
