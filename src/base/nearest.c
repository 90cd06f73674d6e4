#include "base/nearest.h"

#include "base/alloc.h"
#include "base/text.h"

#include <ctype.h>
#include <string.h>
#include <sys/param.h>

enum {
    FOLDED_MAX = 96
};

static size_t fold(const char *name, char folded[FOLDED_MAX])
{
    size_t length = 0;

    for (; *name && length < FOLDED_MAX - 1; name++)
        if (isalnum((unsigned char)*name))
            folded[length++] = (char)tolower((unsigned char)*name);
    folded[length] = '\0';
    return length;
}

/*
 * How many letters must be added, dropped, changed or swapped with a neighbour; or more than
 * `bound` as soon as that is certain.
 */
static size_t edits(const char *a, size_t a_length, const char *b, size_t b_length, size_t bound)
{
    size_t rows[3][FOLDED_MAX];

    if (MAX(a_length, b_length) - MIN(a_length, b_length) > bound)
        return bound + 1;
    for (size_t j = 0; j <= b_length; j++)
        rows[0][j] = j;
    for (size_t i = 1; i <= a_length; i++) {
        size_t *row = rows[i % 3];
        const size_t *above = rows[(i - 1) % 3];
        size_t least = row[0] = i;

        for (size_t j = 1; j <= b_length; j++) {
            row[j] = MIN(above[j - 1] + (a[i - 1] != b[j - 1]), MIN(above[j], row[j - 1]) + 1);
            if (i > 1 && j > 1 && a[i - 1] == b[j - 2] && a[i - 2] == b[j - 1])
                row[j] = MIN(row[j], rows[(i - 2) % 3][j - 2] + 1);
            least = MIN(least, row[j]);
        }
        if (least > bound)
            return least;
    }
    return rows[a_length % 3][b_length];
}

void nearest_offer_as(struct nearest *nearest, const char *name, const char *spelling)
{
    char wrong[FOLDED_MAX];
    char right[FOLDED_MAX];
    size_t wrong_length = fold(nearest->wrong, wrong);
    size_t right_length = fold(name, right);
    size_t bound = (wrong_length + 2) / 3;
    size_t distance = edits(wrong, wrong_length, right, right_length, bound);

    if (distance > bound) {
        /* A name cut short, or with something added, ranks after every misspelling. */
        if (MIN(wrong_length, right_length) < 3 || !(strstr(right, wrong) || strstr(wrong, right)))
            return;
        distance = MAX(wrong_length, right_length) - MIN(wrong_length, right_length);
    }
    size_t at = 0;
    for (; at < NEAREST_MAX && nearest->names[at] && nearest->distances[at] <= distance; at++)
        if (strcmp(nearest->names[at], spelling) == 0)
            return;
    if (at == NEAREST_MAX)
        return;
    free(nearest->names[NEAREST_MAX - 1]);
    for (size_t i = NEAREST_MAX - 1; i > at; i--) {
        nearest->names[i] = nearest->names[i - 1];
        nearest->distances[i] = nearest->distances[i - 1];
    }
    nearest->names[at] = text_copy(spelling);
    nearest->distances[at] = distance;
}

void nearest_offer(struct nearest *nearest, const char *name)
{
    nearest_offer_as(nearest, name, name);
}

char *nearest_finish(struct nearest *nearest)
{
    char *text = text_copy("");

    for (size_t i = 0; i < NEAREST_MAX && nearest->names[i]; i++) {
        if (nearest->distances[i] <= nearest->distances[0] + 2)
            text_append(&text, "%s'%s'", i ? " or " : "; did you mean ", nearest->names[i]);
        free(nearest->names[i]);
        nearest->names[i] = NULL;
    }
    if (*text)
        text_append(&text, "?");
    return text;
}
