#include "event/mapfile.h"

#include "base/lines.h"

#include <inttypes.h>
#include <regex.h>
#include <string.h>

enum {
    MAP_LIMIT = 1 << 20,
    /* From SPR/events/FILE, or arm/neoverse-n1/FILE, up to the map. */
    MAP_LEVELS = 3,
};

/* A row is "CPU pattern,version,path,kind of events", and perhaps more. */
struct row {
    const char *pattern;
    const char *path;
    const char *kind;
};

static uint64_t number(const struct machine *machine, const char *key)
{
    const char *text = machine_trait(machine, key);
    uint64_t value;

    return text && text_to_u64(text, &value) ? value : 0;
}

/* This CPU as the maps write it, with any revision but x86's stepping as 0; or NULL. */
static char *cpu_id(const struct machine *machine)
{
    if (machine_trait(machine, "vendor"))
        return text_format("%s-%" PRIu64 "-%" PRIX64 "-%" PRIX64, machine_trait(machine, "vendor"),
                           number(machine, "family"), number(machine, "model"),
                           number(machine, "stepping"));
    if (machine_trait(machine, "pvr"))
        return text_format("0x%04" PRIx64 "0000", number(machine, "pvr"));
    if (machine_trait(machine, "implementer"))
        return text_format("0x00000000%02" PRIx64 "0f%03" PRIx64 "0",
                           number(machine, "implementer"), number(machine, "part"));
    return NULL;
}

static bool fits(const char *pattern, const char *id)
{
    char *whole = text_format("^(%s)(-[0-9A-F]+)?$", pattern);
    size_t dashes = 0;
    regex_t regex;
    bool found = false;

    /* Most rows are for another vendor or family, and compiling is slow. */
    for (size_t i = 0; pattern[i] && pattern[i] == id[i]; i++)
        dashes += id[i] == '-';
    if ((dashes || !strchr(id, '-')) &&
        regcomp(&regex, whole, REG_EXTENDED | REG_ICASE | REG_NOSUB) == 0) {
        found = regexec(&regex, id, 0, NULL, 0) == 0;
        regfree(&regex);
    }
    free(whole);
    return found;
}

static bool next_row(struct lines *lines, struct row *row)
{
    for (char *line; (line = lines_next(lines));) {
        row->pattern = strsep(&line, ",");
        strsep(&line, ",");
        row->path = strsep(&line, ",");
        row->kind = strsep(&line, ",");
        if (row->kind && *row->pattern != '#') {
            row->path += strspn(row->path, "/");
            return true;
        }
    }
    return false;
}

static char *read_map(const char *directory)
{
    char *path = text_format("%s/mapfile.csv", directory);
    char *text;
    int error = file_read(path, MAP_LIMIT, NULL, &text, NULL);

    free(path);
    return error ? NULL : text;
}

bool mapfile_choose(const struct machine *machine, const char *directory, struct strings *paths)
{
    char *text = read_map(directory);
    struct strings kinds = {0};
    struct row row;

    if (!text)
        return false;
    char *id = cpu_id(machine);
    struct lines lines = lines_start(text);
    while (id && next_row(&lines, &row)) {
        /* The first row of a kind decides, but a hybrid CPU has a row for each of its cores. */
        if (!strstr(row.kind, "core") || strings_have(&kinds, row.kind) || !fits(row.pattern, id))
            continue;
        if (strcmp(row.kind, "hybridcore") != 0)
            strings_add(&kinds, row.kind);
        array_add(paths, text_format("%s/%s", directory, row.path));
    }
    strings_clear(&kinds);
    free(id);
    free(text);
    return true;
}

/* True if one path is the other, or is below it. */
static bool overlap(const char *a, const char *b)
{
    while (*a && *a == *b)
        a++, b++;
    return (!*a && (!*b || *b == '/')) || (!*b && *a == '/');
}

static bool map_forbids(char *text, const char *id, const char *relative)
{
    struct lines lines = lines_start(text);
    bool listed = false;
    struct row row;

    while (next_row(&lines, &row)) {
        if (!overlap(row.path, relative))
            continue;
        if (fits(row.pattern, id))
            return false;
        listed = true;
    }
    return listed;
}

bool mapfile_forbids(const struct machine *machine, const char *path)
{
    char *id = cpu_id(machine);
    char *real = id ? realpath(path, NULL) : NULL;
    char *directory = text_copy(real);
    char *text = NULL;

    for (int level = 0; real && !text && level < MAP_LEVELS && strchr(directory, '/'); level++) {
        *strrchr(directory, '/') = '\0';
        text = read_map(directory);
    }
    bool forbidden = text && map_forbids(text, id, real + strlen(directory) + 1);
    free(text);
    free(directory);
    free(real);
    free(id);
    return forbidden;
}
