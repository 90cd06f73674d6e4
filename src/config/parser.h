/* What the parts of the parser share. Private to this module. */
#pragma once

#include "base/map.h"
#include "base/nearest.h"
#include "config/config.h"
#include "config/limits.h"

enum budget {
    BUDGET_BYTES,
    BUDGET_INCLUDES,
    BUDGET_LINES,
    BUDGET_EVENTS,
    BUDGET_TERMS,
    BUDGET_SETTINGS,
    BUDGET_SET_NAMES,
    BUDGET_DEFINITIONS,
    BUDGET_METRICS,
    BUDGET_LISTED_CPUS,
    BUDGET_COUNT,
};

/* One load of a configuration. */
struct parser {
    struct config *config;
    const struct config *builtin; /* NULL while that is what is being read */
    const struct file_opener *opener;
    struct diags *diags;
    struct strings real_paths; /* of the files read so far */
    size_t spent[BUDGET_COUNT];
    unsigned groups;
    bool stopped; /* a limit was passed */
};

/* The reading of one file. */
struct reader {
    struct parser *parser;
    const struct reader *includer; /* NULL for the main file */
    const char *real_path;
    struct place where; /* of the statement in hand */
    enum section_kind kind;
    bool has_section;          /* false until a line above the first header needs one */
    size_t section;            /* its position in config->sections */
    bool skipping;             /* the header was refused, and so are its lines */
    bool damaged;              /* a line of this section was refused */
    struct map definitions;    /* of a set section: each name's latest entry in `positions` */
    ARRAY(size_t *) positions; /* in the section's formulas */
};

/* parser.c. A statement's parser returns 0, or -EINVAL once it has said what is wrong. */
int reader_error(struct reader *reader, const char *format, ...) PRINTF_LIKE(2, 3);
/* Refuses the whole configuration. */
int reader_stop(struct reader *reader, const char *format, ...) PRINTF_LIKE(2, 3);
int reader_spend(struct reader *reader, enum budget budget, size_t amount);
/* Valid until another section is added. */
struct config_section *reader_section(struct reader *reader);
/* Refuses a word that is none of `words`, which ends with NULL, and suggests the nearest. */
int reader_unknown(struct reader *reader, const char *what, const char *word,
                   const char *const *words);
/* The position of a word, in any letter case, in such a list; or -1. */
int word_find(const char *word, const char *const *words);
/* Suggests a word of the language, unless the wrong word is a longer name that merely holds it. */
void word_offer(struct nearest *nearest, const char *word);
/* Cuts the first blank-separated word from *text. "" at the end. */
char *word_next(char **text);
/* Removes a pair of quotes in place. */
char *word_unquote(char *text);
/* Removes in place the blanks on either side of any of these characters. */
void words_tighten(char *text, const char *joiners);

/* source.c. With `text` NULL, reads the file. */
int source_read(struct parser *parser, const char *path, const char *text);
int parse_include(struct reader *reader, char *text);
/* A path made absolute from the real location of the file being read, for the caller to free. */
char *source_relative(const struct reader *reader, const char *path);

/* statement.c. Cuts up the text. */
void statements_parse(struct reader *reader, char *text);
/* "; did you mean ...?" if a word is near a keyword, else "". The caller frees. */
char *keyword_suggest(const char *word);

/* section.c */
int parse_header(struct reader *reader, char *text);
void section_finish(struct reader *reader);
void section_clear(struct config_section *section);
int parse_use(struct reader *reader, char *text);
int parse_vendor(struct reader *reader, char *text);
int parse_reservations(struct reader *reader, char *text);
int parse_path(struct reader *reader, char *text);
int parse_limit(struct reader *reader, char *text);

/* event.c */
int parse_event(struct reader *reader, char *text);
int parse_group(struct reader *reader, char *text);
/* Takes an event's spelling from the start of *text. NULL, with an error, if there is none. */
char *take_spelling(struct reader *reader, char **text);
/* Returns 1 if the word is a placement, 0 if it looks like none, or -EINVAL. */
int take_placement(struct reader *reader, const char *word, struct placement *placement);
void event_clear(struct config_event *event);

/* formula.c */
int parse_members(struct reader *reader, char *text);
/* The length of NAME if the text starts with "NAME =", else 0. */
size_t definition_name_length(const char *text);
int parse_definition(struct reader *reader, char *text);
void formula_clear(struct config_formula *formula);

/* metric.c */
int parse_metric(struct reader *reader, char *text);
const struct config_metric *metric_find(const struct config *config, const char *name);
/* Refuses the definitions of metrics that nothing declares. */
void metrics_check_definitions(struct parser *parser);

/* family.c */
int parse_match(struct reader *reader, char *text);
int parse_libpfm(struct reader *reader, char *text);
int parse_counters(struct reader *reader, char *text);
int parse_watchdog(struct reader *reader, char *text);
int parse_same(struct reader *reader, char *text);
int parse_recode(struct reader *reader, char *text);
void family_match_nothing(struct config_section *section);
void family_clear(struct config_section *section);

/* builtin.c */
struct config *builtin_new(struct diags *diags);
/* Moves to `config` what it does not itself replace. */
void builtin_merge(struct config *config, struct config *builtin);
