/* Errors, limits and words: the tools of every statement's parser. */
#include "config/parser.h"

#include <errno.h>
#include <string.h>

static const struct {
    size_t limit;
    const char *what;
} budgets[BUDGET_COUNT] = {
    [BUDGET_BYTES] = {CONFIG_TOTAL_MIB_MAX << 20, "bytes in all its files"},
    [BUDGET_INCLUDES] = {CONFIG_INCLUDES_MAX, "include lines and included files"},
    [BUDGET_LINES] = {CONFIG_LINES_MAX, "lines"},
    [BUDGET_EVENTS] = {CONFIG_EVENTS_MAX, "events"},
    [BUDGET_TERMS] = {CONFIG_TERMS_MAX, "terms in derived and portable metrics"},
    [BUDGET_SETTINGS] = {CONFIG_SETTINGS_MAX, "words in headers and on keyword lines"},
    [BUDGET_SET_NAMES] = {CONFIG_SET_NAMES_MAX, "names of sets in headers and on use lines"},
    [BUDGET_DEFINITIONS] = {CONFIG_DEFINITIONS_MAX, "definitions in sets"},
    [BUDGET_METRICS] = {CONFIG_METRICS_MAX, "portable metrics"},
    [BUDGET_LISTED_CPUS] = {CONFIG_LISTED_CPUS_MAX, "CPUs in the CPU lists of its events"},
};

int reader_error(struct reader *reader, const char *format, ...)
{
    va_list args;

    va_start(args, format);
    char *message = text_vformat(format, args);
    va_end(args);
    diag_error(reader->parser->diags, reader->where, "%s", message);
    free(message);
    return -EINVAL;
}

int reader_stop(struct reader *reader, const char *format, ...)
{
    va_list args;

    if (reader->parser->stopped)
        return -EINVAL;
    reader->parser->stopped = true;
    /* This is the one message that must not be dropped. */
    if (reader->parser->diags->count >= DIAG_LIMIT)
        diags_clear(reader->parser->diags);
    va_start(args, format);
    char *message = text_vformat(format, args);
    va_end(args);
    reader_error(reader, "%s; the configuration is not loaded", message);
    free(message);
    return -EINVAL;
}

int reader_spend(struct reader *reader, enum budget budget, size_t amount)
{
    if ((reader->parser->spent[budget] += amount) <= budgets[budget].limit)
        return 0;
    return reader_stop(reader, "a configuration can have at most %zu %s", budgets[budget].limit,
                       budgets[budget].what);
}

struct config_section *reader_section(struct reader *reader)
{
    struct config *config = reader->parser->config;

    if (!reader->has_section) {
        reader->has_section = true;
        reader->section = config->sections.count;
        array_add(&config->sections,
                  (struct config_section){.kind = reader->kind, .where = reader->where});
    }
    return &config->sections.at[reader->section];
}

int reader_unknown(struct reader *reader, const char *what, const char *word,
                   const char *const *words)
{
    struct nearest nearest = {.wrong = word};
    char *choices = NULL;

    for (size_t i = 0; words[i]; i++) {
        nearest_offer(&nearest, words[i]);
        text_append(&choices, "%s%s", !i ? "; use " : words[i + 1] ? ", " : " or ", words[i]);
    }
    char *suggestion = nearest_finish(&nearest);
    reader_error(reader, "'%.80s' is not %s%s", word, what, *suggestion ? suggestion : choices);
    free(suggestion);
    free(choices);
    return -EINVAL;
}

int word_find(const char *word, const char *const *words)
{
    for (int i = 0; words[i]; i++)
        if (strcasecmp(word, words[i]) == 0)
            return i;
    return -1;
}

void word_offer(struct nearest *nearest, const char *word)
{
    if (strlen(nearest->wrong) <= strlen(word) + 2)
        nearest_offer(nearest, word);
}

char *word_next(char **text)
{
    char *word = *text + strspn(*text, " ");
    char *end = strchrnul(word, ' ');

    *text = end + strspn(end, " ");
    *end = '\0';
    return word;
}

char *word_unquote(char *text)
{
    size_t length = strlen(text);

    if (length < 2 || (*text != '"' && *text != '\'') || text[length - 1] != *text)
        return text;
    text[length - 1] = '\0';
    return text + 1;
}

void words_tighten(char *text, const char *joiners)
{
    char *out = text;

    for (const char *in = text; *in;) {
        if (*in != ' ') {
            *out++ = *in++;
            continue;
        }
        in += strspn(in, " ");
        if (out > text && *in && !strchr(joiners, *in) && !strchr(joiners, out[-1]))
            *out++ = ' ';
    }
    *out = '\0';
}
