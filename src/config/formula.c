/* Weighted sums of events: the members of derived metrics, and the definitions in sets. */
#include "config/parser.h"

#include <ctype.h>
#include <errno.h>
#include <math.h>
#include <string.h>

#define DIGITS "0123456789"

/* A member's options, as far as they have been read. */
struct options {
    struct strings integers; /* each may be a CPU or a scale */
    bool scaled;
};

static int set_scale(struct reader *reader, struct config_term *term, struct options *options,
                     const char *word)
{
    if (options->scaled)
        return reader_error(reader, "'%.80s' is a second scale; keep one", word);
    options->scaled = true;
    term->perf_scale = strcasecmp(word, "perf_scale") == 0;
    if (!term->perf_scale && !text_to_double(word, &term->weight))
        return reader_error(reader, "the scale '%.80s' is too large; write a smaller one", word);
    return 0;
}

static int parse_member_option(struct reader *reader, struct config_term *term,
                               struct options *options, const char *word)
{
    static const char *const words[] = {"cpu", "cpu_rr", "node", "node_rr", "perf_scale", NULL};
    double number;

    if (!word[strspn(word, DIGITS)]) {
        strings_add(&options->integers, word);
        return 0;
    }
    if (strcasecmp(word, "perf_scale") == 0 || text_to_double(word, &number))
        return set_scale(reader, term, options, word);

    int placed = take_placement(reader, word, &term->placement);
    if (placed)
        return placed < 0 ? placed : 0;
    return reader_unknown(reader, "a scale such as 0.5, or another option of a member", word,
                          words);
}

/* An integer is whichever of CPU and scale the other option is not; of two, the CPU is first. */
static int parse_member_options(struct reader *reader, struct config_term *term, char *text)
{
    struct options options = {0};
    int error = 0;

    words_tighten(text, ",");
    while (*text && !error)
        error = parse_member_option(reader, term, &options, word_next(&text));
    term->lone_integer =
        options.integers.count == 1 && !options.scaled && term->placement.kind == PLACE_DEFAULT;
    array_each (word, &options.integers) {
        if (error)
            break;
        if (term->lone_integer || term->placement.kind != PLACE_DEFAULT)
            error = set_scale(reader, term, &options, *word);
        else if (take_placement(reader, *word, &term->placement) < 0)
            error = -EINVAL;
    }
    strings_clear(&options.integers);
    return error;
}

static int parse_member(struct reader *reader, struct config_formula *formula, char *text)
{
    struct config_term term = {.where = reader->where, .weight = 1};

    if ((term.spelling = take_spelling(reader, &text)) &&
        parse_member_options(reader, &term, text) == 0 &&
        reader_spend(reader, BUDGET_TERMS, 1) == 0) {
        array_add(&formula->terms, term);
        return 0;
    }
    free(term.spelling);
    cpuset_clear(&term.placement.list);
    formula->broken = true;
    return -EINVAL;
}

int parse_members(struct reader *reader, char *text)
{
    struct config_section *section = reader_section(reader);
    int error = 0;

    while (text && !reader->parser->stopped) {
        struct config_formula *formula = &section->formulas.at[section->formulas.count - 1];
        char *bars = strstr(text, "||");

        if (bars)
            *bars = '\0';
        if (*(text = text_trim(text)) && parse_member(reader, formula, text) < 0)
            error = -EINVAL;
        if (bars && (formula->terms.count || formula->broken) &&
            reader_spend(reader, BUDGET_SETTINGS, 1) == 0)
            array_add(&section->formulas, (struct config_formula){.where = reader->where});
        text = bars ? bars + strlen("||") : NULL;
    }
    return error;
}

size_t definition_name_length(const char *text)
{
    size_t length = 0;

    while (isalnum((unsigned char)text[length]) || text[length] == '_' || text[length] == '.')
        length++;
    /* libpfm takes dots for colons, as in page-faults.k=1, so there a blank must come first. */
    size_t blanks = strspn(text + length, " ");
    bool is_modifier = !blanks && length > 2 && text[length - 2] == '.';
    return text[length + blanks] == '=' && !is_modifier ? length : 0;
}

static int add_term(struct reader *reader, struct config_formula *formula, const char *spelling,
                    double weight)
{
    if (formula->terms.count == CONFIG_DEFINITION_TERMS_MAX)
        return reader_error(reader, "a definition can have at most %d terms, with $NAME expanded",
                            CONFIG_DEFINITION_TERMS_MAX);
    if (!isfinite(weight))
        return reader_error(reader, "the weight of '%.200s' is too large; write a smaller one",
                            spelling);
    if (reader_spend(reader, BUDGET_TERMS, 1) < 0)
        return -EINVAL;
    array_add(&formula->terms, (struct config_term){.where = reader->where,
                                                    .spelling = text_copy(spelling),
                                                    .weight = weight});
    return 0;
}

static int add_reference(struct reader *reader, struct config_formula *formula, const char *name,
                         double weight)
{
    const size_t *position = map_get_text(&reader->definitions, name);

    if (!position)
        return reader_error(reader,
                            "'$%.80s' is not defined above, in this section; define it "
                            "first, and put blanks around + and -",
                            name);

    const struct config_formula *earlier = &reader_section(reader)->formulas.at[*position];
    if (earlier->broken)
        return reader_error(reader, "the definition of '$%.80s' was refused; correct line %u", name,
                            earlier->where.line);
    array_each (term, &earlier->terms)
        if (add_term(reader, formula, term->spelling, term->weight * weight) < 0)
            return -EINVAL;
    return 0;
}

/* Takes "WEIGHT *" from the start of *text, if it is there. */
static int take_weight(struct reader *reader, char **text, double *weight)
{
    size_t length = **text == '.' || isdigit((unsigned char)**text) ? strcspn(*text, " *") : 0;
    char *star = *text + length + strspn(*text + length, " ");

    *weight = 1;
    if (!length || *star != '*')
        return 0;
    (*text)[length] = '\0';
    if (!text_to_double(*text, weight))
        return reader_error(reader, "'%.80s' is not a weight; write a number such as 64 or 0.5",
                            *text);
    *text = star + 1 + strspn(star + 1, " ");
    return 0;
}

/* [+|-] [WEIGHT *] EVENT|$NAME, where only the first may lack the sign. */
static int parse_summand(struct reader *reader, struct config_formula *formula, char **text)
{
    double sign = **text == '-' ? -1 : 1;
    double weight;

    if (**text == '+' || **text == '-')
        *text += 1 + strspn(*text + 1, " ");
    else if (formula->terms.count)
        return reader_error(reader,
                            "expected + or - before '%.80s'; a definition is "
                            "NAME = WEIGHT * EVENT + WEIGHT * EVENT",
                            *text);
    if (take_weight(reader, text, &weight) < 0)
        return -EINVAL;
    if (!**text)
        return reader_error(reader, "the definition of '%.80s' stops short; add its last event",
                            formula->name);
    if (**text == '$')
        return add_reference(reader, formula, word_next(text) + 1, sign * weight);

    char *spelling = take_spelling(reader, text);
    int error = !spelling ? -EINVAL
                : strchr(spelling, '+')
                    ? reader_error(reader, "put blanks around the + in '%.200s'", spelling)
                    : add_term(reader, formula, spelling, sign * weight);
    free(spelling);
    return error;
}

int parse_definition(struct reader *reader, char *text)
{
    struct config_formula formula = {
        .where = reader->where,
        .name = text_copy_n(text, definition_name_length(text)),
    };
    int error;

    text = text_trim(strchr(text, '=') + 1);
    do
        error = parse_summand(reader, &formula, &text);
    while (*text && !error);
    formula.broken = error < 0;

    struct config_section *section = reader_section(reader);
    size_t *position = alloc_copy(&section->formulas.count, 1, sizeof(*position));
    array_add(&section->formulas, formula);
    array_add(&reader->positions, position);
    map_put_text(&reader->definitions, formula.name, position);
    return reader_spend(reader, BUDGET_DEFINITIONS, 1) ?: error;
}

void formula_clear(struct config_formula *formula)
{
    array_each (term, &formula->terms) {
        free(term->spelling);
        cpuset_clear(&term->placement.list);
    }
    free(formula->terms.at);
    free(formula->name);
}
