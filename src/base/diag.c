#include "base/diag.h"

#include "base/array.h"

#include <ctype.h>

char *diag_one_line(char *text)
{
    for (char *at = text; *at; at++)
        if (iscntrl((unsigned char)*at))
            *at = '?';
    return text;
}

PRINTF_LIKE(4, 0)
static void add(struct diags *diags, enum severity severity, struct place where, const char *format,
                va_list args)
{
    char *text = NULL;

    diags->errors += severity == SEVERITY_ERROR;
    if (diags->count > DIAG_LIMIT)
        return;
    if (diags->count == DIAG_LIMIT) {
        text = text_format("more than %d messages; the rest are left out", DIAG_LIMIT);
    } else {
        char *message = text_vformat(format, args);

        if (where.file && where.line)
            text = text_format("%s:%u: ", where.file, where.line);
        else if (where.file)
            text = text_format("%s: ", where.file);
        text_append(&text, "%s", message);
        free(message);
    }
    array_add(diags, (struct diag){.severity = severity, .text = diag_one_line(text)});
}

void diag_error(struct diags *diags, struct place where, const char *format, ...)
{
    va_list args;

    va_start(args, format);
    add(diags, SEVERITY_ERROR, where, format, args);
    va_end(args);
}

void diag_note(struct diags *diags, struct place where, const char *format, ...)
{
    va_list args;

    va_start(args, format);
    add(diags, SEVERITY_NOTE, where, format, args);
    va_end(args);
}

void diags_clear(struct diags *diags)
{
    array_each (diag, diags)
        free(diag->text);
    free(diags->at);
    *diags = (struct diags){0};
}
