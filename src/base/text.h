/* Strings and lists of strings. The caller frees every `char *` that is returned. */
#pragma once

#include <stdarg.h>
#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

#define PRINTF_LIKE(format_at, first_at) __attribute__((format(printf, format_at, first_at)))

/* NULL gives NULL. */
char *text_copy(const char *text);
char *text_copy_n(const char *text, size_t length);
char *text_format(const char *format, ...) PRINTF_LIKE(1, 2);
char *text_vformat(const char *format, va_list args) PRINTF_LIKE(1, 0);
/* Extends *text, which may be NULL. */
void text_append(char **text, const char *format, ...) PRINTF_LIKE(2, 3);
/* Cuts white space from both ends in place, and returns the new start. */
char *text_trim(char *text);
bool text_starts(const char *text, const char *prefix);
/* True if the whole text is a decimal or 0x number that fits. */
bool text_to_u64(const char *text, uint64_t *value);
/* True if the whole text is a finite decimal number. */
bool text_to_double(const char *text, double *value);

/* A list that owns its strings, usable with array_add() and array_each(). Zeroed, it is empty. */
struct strings {
    char **at;
    size_t count;
};

/* Appends a copy. */
void strings_add(struct strings *strings, const char *text);
/* These two ignore letter case. */
bool strings_have(const struct strings *strings, const char *text);
void strings_add_once(struct strings *strings, const char *text);
/* Appends each run of characters that are not among the separators. */
void strings_split(struct strings *strings, const char *text, const char *separators);
char *strings_join(const struct strings *strings, const char *separator);
/* In version order: imc_2 comes before imc_10. */
void strings_sort(struct strings *strings);
void strings_clear(struct strings *strings);
