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

/* Reads a directory's map, and sorts its paths into those for this CPU and the rest. */
static bool read_map(const char *directory, const char *id, struct strings *ours,
                     struct strings *others)
{
    char *path = text_format("%s/mapfile.csv", directory);
    struct strings kinds = {0};
    char *text;
    int error = file_read(path, MAP_LIMIT, NULL, &text, NULL);

    free(path);
    if (error)
        return false;
    struct lines lines = lines_start(text);
    /* A row is "CPU pattern,version,path,kind of events", and perhaps more. */
    for (char *row; (row = lines_next(&lines));) {
        const char *pattern = strsep(&row, ",");
        strsep(&row, ",");
        const char *file = strsep(&row, ",");
        const char *kind = strsep(&row, ",");

        if (!kind || *pattern == '#' || !strstr(kind, "core"))
            continue;
        /* The first row of a kind decides, but a hybrid CPU has a row for each of its cores. */
        bool chosen = id && !strings_have(&kinds, kind) && fits(pattern, id);
        if (chosen && strcmp(kind, "hybridcore") != 0)
            strings_add(&kinds, kind);
        strings_add(chosen ? ours : others, file + strspn(file, "/"));
    }
    strings_clear(&kinds);
    free(text);
    return true;
}

bool mapfile_choose(const struct machine *machine, const char *directory, struct strings *paths)
{
    char *id = cpu_id(machine);
    struct strings ours = {0};
    struct strings others = {0};
    bool mapped = read_map(directory, id, &ours, &others);

    array_each (path, &ours)
        array_add(paths, text_format("%s/%s", directory, *path));
    strings_clear(&others);
    strings_clear(&ours);
    free(id);
    return mapped;
}

/* True if the path is one of the list, or above or below one. */
static bool overlaps(const struct strings *paths, const char *path)
{
    array_each (other, paths) {
        const char *a = path;
        const char *b = *other;

        while (*a && *a == *b)
            a++, b++;
        if ((!*a && (!*b || *b == '/')) || (!*b && *a == '/'))
            return true;
    }
    return false;
}

bool mapfile_forbids(const struct machine *machine, const char *path)
{
    char *id = cpu_id(machine);
    char *directory = id ? realpath(path, NULL) : NULL;
    char *whole = text_copy(directory);
    struct strings ours = {0};
    struct strings others = {0};
    bool mapped = false;

    for (int level = 0; directory && !mapped && level < MAP_LEVELS && strchr(directory, '/');
         level++) {
        *strrchr(directory, '/') = '\0';
        mapped = read_map(directory, id, &ours, &others);
    }
    const char *relative = mapped ? whole + strlen(directory) + 1 : "";
    bool forbidden = overlaps(&others, relative) && !overlaps(&ours, relative);
    strings_clear(&others);
    strings_clear(&ours);
    free(whole);
    free(directory);
    free(id);
    return forbidden;
}
