/*
 * The file in which ids outlive the agent, and a spare copy that is read only when that file is
 * damaged or unreadable. No fault of either stops the agent.
 */
#pragma once

#include "pmda/ids.h"

/* Start with {.path = path}, which is borrowed. */
struct record {
    const char *path;
    struct ids ids;
    size_t saved;  /* how many of the ids the file holds */
    bool damaged;  /* the file must be kept under another name, and replaced */
    bool frozen;   /* the file may hold ids that we cannot read, so it is never replaced */
    bool blind;    /* nor are those ids known from elsewhere, so no configured name gets one */
    char *problem; /* the latest, with its remedy; or NULL */
};

/* Takes in the file's ids, beside those already held. */
void record_load(struct record *record);
/* Replaces the file, whole or not at all, if it lacks an id or is damaged. */
void record_save(struct record *record);
void record_clear(struct record *record);
