/* Text files as editors save them: with or without a byte order mark, and with any line ending. */
#pragma once

#include <stddef.h>

struct lines {
    char *next;
    unsigned number; /* of the line last returned */
};

/* Why these bytes are not text that we can read, with the remedy; or NULL. */
const char *lines_problem(const char *text, size_t size);
/* The text is borrowed, and is cut up in place. */
struct lines lines_start(char *text);
/* The next line without its ending, or NULL. */
char *lines_next(struct lines *lines);
