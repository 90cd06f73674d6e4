#include "plan/names.h"

#include <ctype.h>
#include <string.h>

char *names_from_text(const char *text, bool compatible)
{
    char *name = text_copy(text);

    for (char *at = name; *at; at++) {
        if (compatible && *at == ':')
            *at = '-';
        else if (!isalnum((unsigned char)*at) && !strchr(compatible ? ".-=" : ".", *at))
            *at = '_';
    }
    return name;
}

struct series *names_find(const struct names *names, const char *name)
{
    return map_get_text(&names->taken, name);
}

/* The next dot before which a shorter name's metric would stand in this name's way, or NULL. */
static const char *next_parent(const struct names *names, const char *from)
{
    for (const char *dot = from; (dot = strchr(dot, '.')); dot++) {
        size_t length = strcspn(dot + 1, ".");

        if (!names->leaves)
            return dot;
        for (const char *const *leaf = names->leaves; *leaf; leaf++)
            if (strlen(*leaf) == length && strncmp(*leaf, dot + 1, length) == 0)
                return dot;
    }
    return NULL;
}

char *names_check(const struct names *names, const char *name)
{
    size_t length = strlen(name);
    const struct series *other = names_find(names, name);

    if (length > NAME_LIMIT)
        return text_format("its metric name is over %d characters; choose one with name=",
                           NAME_LIMIT);
    if (!length || name[0] == '.' || name[length - 1] == '.' || strstr(name, ".."))
        return text_format("its metric name '%s' has an empty part; choose one with name=", name);
    if (!other)
        other = map_get_text(&names->parents, name);
    for (const char *dot = name; !other && (dot = next_parent(names, dot)); dot++)
        other = map_get(&names->taken, name, (size_t)(dot - name));
    if (!other)
        return NULL;
    return text_format("its metric name '%s' clashes with that of '%s' (%s:%u); give it another%s",
                       name, other->spelling ? other->spelling : other->name, other->where.file,
                       other->where.line, other->kind == SERIES_EVENT ? " with name=" : "");
}

void names_take(struct names *names, struct series *series)
{
    const char *name = series->name;

    map_put_text(&names->taken, name, series);
    for (const char *dot = name; (dot = next_parent(names, dot)); dot++)
        map_put(&names->parents, name, (size_t)(dot - name), series);
}

void names_clear(struct names *names)
{
    map_clear(&names->taken);
    map_clear(&names->parents);
}
