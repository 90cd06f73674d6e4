/* Diagnostics: what is wrong, where, and the remedy. The log, --check and status all show these. */
#pragma once

#include "base/text.h"

/* A line of a file. `file` is borrowed, and NULL for no place; line 0 is the file as a whole. */
struct place {
    const char *file;
    unsigned line;
};

enum severity {
    SEVERITY_NOTE,  /* worth knowing; nothing that was asked for is lost */
    SEVERITY_ERROR, /* a line meant for this machine cannot be honoured */
};

struct diag {
    enum severity severity;
    char *text; /* "file:line: cause; remedy", on one line, with no control characters */
};

/* At most this many are kept; a last one says that more were dropped. */
enum {
    DIAG_LIMIT = 1000
};

/* Zeroed, it is empty. */
struct diags {
    struct diag *at;
    size_t count;
    size_t errors; /* dropped ones included */
};

void diag_error(struct diags *diags, struct place where, const char *format, ...) PRINTF_LIKE(3, 4);
void diag_note(struct diags *diags, struct place where, const char *format, ...) PRINTF_LIKE(3, 4);
void diags_clear(struct diags *diags);

/* Replaces control characters with '?' in place, so that users' text cannot forge a line. */
char *diag_one_line(char *text);
