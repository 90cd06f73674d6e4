#include "cli/standin.h"

#include "agent/reservations.h"
#include "kernel/privilege.h"
#include "kernel/trust.h"

#include <errno.h>
#include <fcntl.h>
#include <libgen.h>
#include <pwd.h>
#include <string.h>
#include <unistd.h>

void standin_read_record(struct record *record, const char *user)
{
    bool switched = privilege_open_files_as(user);

    record_load(record);
    privilege_open_files_as(NULL);
    /* Whoever runs --check may merely lack a right that the agent has. */
    if (!switched && record->frozen) {
        free(record->problem);
        record->problem = NULL;
        record->blind = false;
    }
}

void standin_vet_accounts(const char *user, const char *group, enum severity severity,
                          struct diags *diags)
{
    __auto_type report = severity == SEVERITY_ERROR ? diag_error : diag_note;

    if (!getpwnam(user))
        report(diags, (struct place){0},
               "there is no user '%s', so the agent could not start; name another with -U", user);
    gid_t gid;
    char *problem = reservations_find_group(group, &gid);
    if (problem)
        report(diags, (struct place){0}, "%s", problem);
    free(problem);
}

static void add_if_denied(struct strings *denied, const char *path)
{
    int fd = open(path, O_RDONLY | O_CLOEXEC | O_NONBLOCK | O_NOCTTY);

    if (fd >= 0)
        close(fd);
    else if (errno == EACCES)
        strings_add(denied, path);
}

static void list_denied(const struct config *config, bool with_main, struct strings *denied)
{
    for (size_t i = with_main ? 0 : 1; i < config->files.count; i++)
        add_if_denied(denied, config->files.at[i]);
    array_each (section, &config->sections)
        array_each (vendor, &section->vendors)
            add_if_denied(denied, vendor->value);
    array_each (pattern, &config->patterns) {
        char *copy = text_copy(*pattern);

        if (!denied->count && strpbrk(copy, "*?["))
            add_if_denied(denied, dirname(copy));
        free(copy);
    }
}

void standin_vet_files(const struct config *config, const char *user, enum severity severity,
                       struct diags *diags)
{
    /* The opener reads the main file for the agent, if only root could have changed it. */
    bool with_main = config->files.count && !trust_path(config->files.at[0]);
    struct strings denied = {0};

    if (!privilege_open_files_as(user))
        return;
    list_denied(config, with_main, &denied);
    privilege_open_files_as(NULL);
    if (denied.count)
        (severity == SEVERITY_ERROR ? diag_error : diag_note)(
            diags, (struct place){denied.at[0], 0},
            "the agent runs as %s, who cannot read this%s, so it would not count all of this plan; "
            "let that user read the files and their directories",
            user, denied.count > 1 ? " and other files" : "");
    strings_clear(&denied);
}
