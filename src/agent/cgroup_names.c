#include "agent/cgroup_names.h"

#include "base/alloc.h"
#include "base/text.h"

#include <string.h>

#define SLURM_PREFIX "job_"
#define LXC_PREFIX "lxc.payload."

enum {
    CONTAINER_ID_LENGTH = 64
};

/* The innermost component of which `read` makes something. */
static char *search(const char *path, char *(*read)(const char *name))
{
    struct strings names = {0};
    char *found = NULL;

    strings_split(&names, path, "/");
    for (size_t i = names.count; !found && i-- > 0;)
        found = read(names.at[i]);
    strings_clear(&names);
    return found;
}

static bool has_suffix(const char *name, const char *suffix)
{
    const char *dot = strrchr(name, '.');

    return dot && dot > name && strcmp(dot, suffix) == 0;
}

static char *read_unit(const char *name)
{
    static const char *const suffixes[] = {".service", ".scope", ".socket", ".mount", ".swap"};

    for (size_t i = 0; i < COUNT_OF(suffixes); i++)
        if (has_suffix(name, suffixes[i]))
            return text_copy(name);
    return NULL;
}

static char *read_job(const char *name)
{
    const char *number = text_starts(name, SLURM_PREFIX) ? name + strlen(SLURM_PREFIX) : "";

    return *number && !number[strspn(number, "0123456789")] ? text_copy(number) : NULL;
}

/* ID alone, or RUNTIME-ID.scope. Podman's and CRI-O's monitor, conmon, is outside the container. */
static char *read_container(const char *name)
{
    const char *dash = strrchr(name, '-');
    const char *id = dash ? dash + 1 : name;
    size_t length = strspn(id, "0123456789abcdef");

    if (text_starts(name, LXC_PREFIX))
        return text_copy(name + strlen(LXC_PREFIX));
    if (length != CONTAINER_ID_LENGTH || (id[length] && id[length] != '.') ||
        strstr(name, "-conmon-"))
        return NULL;
    return text_copy_n(id, length);
}

char *cgroup_unit(const char *path)
{
    const char *slash = strrchr(path, '/');
    const char *last = slash ? slash + 1 : path;

    return has_suffix(last, ".slice") ? text_copy(last) : search(path, read_unit);
}

char *cgroup_slurm_job(const char *path)
{
    return search(path, read_job);
}

char *cgroup_container(const char *path)
{
    return search(path, read_container);
}
