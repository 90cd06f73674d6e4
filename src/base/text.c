#include "base/text.h"

#include "base/array.h"

#include <ctype.h>
#include <errno.h>
#include <math.h>
#include <stdio.h>
#include <string.h>
#include <strings.h>

char *text_copy(const char *text)
{
    return text ? alloc_check(strdup(text)) : NULL;
}

char *text_copy_n(const char *text, size_t length)
{
    return alloc_check(strndup(text, length));
}

char *text_vformat(const char *format, va_list args)
{
    char *text;

    return alloc_check(vasprintf(&text, format, args) < 0 ? NULL : text);
}

char *text_format(const char *format, ...)
{
    va_list args;

    va_start(args, format);
    char *text = text_vformat(format, args);
    va_end(args);
    return text;
}

void text_append(char **text, const char *format, ...)
{
    va_list args;

    va_start(args, format);
    char *tail = text_vformat(format, args);
    va_end(args);
    size_t had = *text ? strlen(*text) : 0;
    size_t adds = strlen(tail) + 1;
    *text = alloc_resize(*text, had + adds, 1);
    memcpy(*text + had, tail, adds);
    free(tail);
}

char *text_trim(char *text)
{
    while (isspace((unsigned char)*text))
        text++;
    size_t length = strlen(text);
    while (length && isspace((unsigned char)text[length - 1]))
        text[--length] = '\0';
    return text;
}

bool text_starts(const char *text, const char *prefix)
{
    return strncmp(text, prefix, strlen(prefix)) == 0;
}

bool text_to_u64(const char *text, uint64_t *value)
{
    char *end;

    if (!isdigit((unsigned char)*text))
        return false;
    errno = 0;
    *value = strtoull(text, &end, strncasecmp(text, "0x", 2) == 0 ? 16 : 10);
    return !errno && !*end;
}

bool text_to_double(const char *text, double *value)
{
    char *end;

    if (!*text || text[strspn(text, "0123456789+-.eE")])
        return false;
    *value = strtod(text, &end);
    return !*end && isfinite(*value);
}

void strings_add(struct strings *strings, const char *text)
{
    array_add(strings, text_copy(text));
}

bool strings_have(const struct strings *strings, const char *text)
{
    array_each (item, strings)
        if (strcasecmp(*item, text) == 0)
            return true;
    return false;
}

void strings_add_once(struct strings *strings, const char *text)
{
    if (!strings_have(strings, text))
        strings_add(strings, text);
}

void strings_split(struct strings *strings, const char *text, const char *separators)
{
    while (*(text += strspn(text, separators))) {
        size_t length = strcspn(text, separators);

        array_add(strings, text_copy_n(text, length));
        text += length;
    }
}

char *strings_join(const struct strings *strings, const char *separator)
{
    size_t size = 1;

    array_each (item, strings)
        size += strlen(*item) + strlen(separator);
    char *text = alloc_zero(size, 1);
    char *end = text;
    array_each (item, strings)
        end = stpcpy(stpcpy(end, item == strings->at ? "" : separator), *item);
    return text;
}

static int compare_versions(const void *a, const void *b)
{
    return strverscmp(*(char *const *)a, *(char *const *)b);
}

void strings_sort(struct strings *strings)
{
    if (strings->count)
        qsort(strings->at, strings->count, sizeof(char *), compare_versions);
}

void strings_clear(struct strings *strings)
{
    array_each (item, strings)
        free(*item);
    free(strings->at);
    *strings = (struct strings){0};
}
