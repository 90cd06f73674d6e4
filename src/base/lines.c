#include "base/lines.h"

#include "base/text.h"

#include <string.h>

#define BYTE_ORDER_MARK "\xef\xbb\xbf"

const char *lines_problem(const char *text, size_t size)
{
    if (text_starts(text, "\xff\xfe") || text_starts(text, "\xfe\xff") ||
        (size >= 4 && !text[0] != !text[1] && !text[0] == !text[2] && !text[1] == !text[3]))
        return "the file is in UTF-16; save it as UTF-8";
    if (strlen(text) < size)
        return "the file holds NUL bytes, so it is damaged or is not text; save it as UTF-8";
    return NULL;
}

struct lines lines_start(char *text)
{
    return (struct lines){.next = text};
}

char *lines_next(struct lines *lines)
{
    char *line = lines->next;

    if (!*line)
        return NULL;
    char *end = line + strcspn(line, "\r\n");
    /* Converting CRLF a second time leaves CR CR LF. */
    lines->next = end + (text_starts(end, "\r\r\n") ? 3 : text_starts(end, "\r\n") ? 2 : !!*end);
    lines->number++;
    *end = '\0';
    /* Joining files leaves a mark at the start of any line. */
    while (text_starts(line, BYTE_ORDER_MARK))
        line += strlen(BYTE_ORDER_MARK);
    return line;
}
