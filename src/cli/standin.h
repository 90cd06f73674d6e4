/* What --check must learn with the rights of the agent's user, and not with root's. */
#pragma once

#include "config/config.h"
#include "pmda/record.h"

/* Loads the id record, and never writes it. */
void standin_read_record(struct record *record, const char *user);
/* Reports the agent's user, and the group for reservations if any, unless they exist here. */
void standin_vet_accounts(const char *user, const char *group, enum severity severity,
                          struct diags *diags);
/* Reports the files of the configuration that root has read, but that the agent cannot. */
void standin_vet_files(const struct config *config, const char *user, enum severity severity,
                       struct diags *diags);
