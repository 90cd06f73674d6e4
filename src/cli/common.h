/* What --list, --check and --capture share. */
#pragma once

#include "base/sysfs.h"
#include "cli/commands.h"

#include <jansson.h>
#include <stdio.h>

/* The exit status for a wrong command line, or for input or output that fails. */
enum {
    EXIT_USAGE = 2
};

/* The machine that the options name. NULL, with the cause on stderr, if its file cannot be read. */
struct sysfs *cli_open_machine(const struct command_options *options);
/* A JSON string in which bytes that are not UTF-8 become U+FFFD; JSON's null for NULL. */
json_t *cli_json_text(const char *text);
/* The same for text that the caller would free. */
json_t *cli_json_take(char *text);
json_t *cli_json_strings(const struct strings *strings);
/* Writes a document to stdout, and releases it. */
void cli_json_print(json_t *document);
/* Returns `status`, or EXIT_USAGE with the cause on stderr if stdout could not be written. */
int cli_finish(int status);
