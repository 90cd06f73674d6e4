#include "agent/peer.h"

#include "base/diag.h"
#include "base/file.h"

#include <errno.h>
#include <pwd.h>
#include <stdio.h>
#include <string.h>
#include <sys/socket.h>

enum {
    PROCESS_FILE_LIMIT = 1 << 20
};

struct peer peer_of_socket(int fd)
{
    struct ucred credentials = {.uid = PEER_UNKNOWN_UID, .gid = (gid_t)-1};
    socklen_t size = sizeof(credentials);

    getsockopt(fd, SOL_SOCKET, SO_PEERCRED, &credentials, &size);
    struct peer peer = {.pid = credentials.pid, .uid = credentials.uid};
    array_add(&peer.groups, credentials.gid);

    size = 0;
    if (getsockopt(fd, SOL_SOCKET, SO_PEERGROUPS, NULL, &size) < 0 && errno == ERANGE) {
        gid_t *groups = alloc_zero(size, 1);

        if (getsockopt(fd, SOL_SOCKET, SO_PEERGROUPS, groups, &size) == 0)
            for (size_t i = 0; i < size / sizeof(*groups); i++)
                array_add(&peer.groups, groups[i]);
        free(groups);
    }
    return peer;
}

/* NULL if the process has gone or is hidden. */
static char *read_process_file(pid_t pid, const char *name)
{
    char *path = text_format("/proc/%d/%s", (int)pid, name);
    char *text;

    file_read(path, PROCESS_FILE_LIMIT, NULL, &text, NULL);
    free(path);
    return text;
}

static struct strings status_fields(const char *status, const char *key)
{
    const char *line = status ? strstr(status, key) : NULL;
    struct strings fields = {0};

    if (line) {
        line += strlen(key);
        char *values = text_copy_n(line, strcspn(line, "\n"));
        strings_split(&fields, values, " \t");
        free(values);
    }
    return fields;
}

/* The real ids count, because a lock outlives the exec of a set-user-ID program. */
struct peer peer_of_process(pid_t pid)
{
    struct peer peer = {.pid = pid, .uid = PEER_UNKNOWN_UID};
    char *status = read_process_file(pid, "status");
    struct strings uids = status_fields(status, "\nUid:");
    struct strings gids = status_fields(status, "\nGid:");
    struct strings groups = status_fields(status, "\nGroups:");
    uint64_t id;

    if (uids.count && text_to_u64(uids.at[0], &id))
        peer.uid = (uid_t)id;
    if (gids.count)
        strings_add(&groups, gids.at[0]);
    array_each (group, &groups)
        if (text_to_u64(*group, &id))
            array_add(&peer.groups, (gid_t)id);
    strings_clear(&uids);
    strings_clear(&gids);
    strings_clear(&groups);
    free(status);
    return peer;
}

void peer_clear(struct peer *peer)
{
    free(peer->groups.at);
    *peer = (struct peer){.uid = PEER_UNKNOWN_UID};
}

bool peer_in_group(const struct peer *peer, gid_t group)
{
    array_each (member, &peer->groups)
        if (*member == group)
            return true;
    return false;
}

static char *describe_user(uid_t uid)
{
    if (uid == PEER_UNKNOWN_UID)
        return text_copy("an unknown user");

    FILE *file = fopen("/etc/passwd", "re");
    const struct passwd *entry = NULL;
    while (file && (entry = fgetpwent(file)) && entry->pw_uid != uid)
        continue;
    char *text = entry ? text_format("%s (uid %u)", entry->pw_name, (unsigned)uid)
                       : text_format("uid %u", (unsigned)uid);
    if (file)
        fclose(file);
    return text;
}

char *peer_describe(const struct peer *peer, const struct cpuset *cpus)
{
    char *text = describe_user(peer->uid);
    char *name = read_process_file(peer->pid, "comm");
    char *list = cpuset_format(cpus);

    if (peer->pid)
        text_append(&text, ", pid %d", (int)peer->pid);
    if (name)
        text_append(&text, " (%s)", text_trim(name));
    if (cpus->count)
        text_append(&text, ", CPU%s %s", cpus->count > 1 ? "s" : "", list);
    else
        text_append(&text, ", all CPUs");
    free(name);
    free(list);
    /* A process names itself, with any bytes that it likes. */
    for (char *at = text; *at; at++)
        if (*at & 0x80)
            *at = '?';
    return diag_one_line(text);
}
