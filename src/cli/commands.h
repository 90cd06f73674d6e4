/* The options of pmdaperfevent that need no pmcd. Each prints, and returns the exit status. */
#pragma once

#include <stdbool.h>

struct command_options {
    const char *config_path;
    bool config_given;        /* by -c; otherwise --list does without a missing file */
    const char *machine_path; /* NULL for this machine */
    const char *pattern;      /* of --list, or NULL */
    const char *user;         /* the agent's, for --check on this machine; otherwise NULL */
    bool json;
    bool compatible_names;
};

int command_list(const struct command_options *options);
int command_check(const struct command_options *options);
int command_capture(const struct command_options *options);
