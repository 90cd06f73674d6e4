/* Builds the reply to a fetch, in one arena, reading only the instances that the profile names. */
#pragma once

#include "pmda/metrics.h"

struct fetcher;

struct fetcher *fetcher_new(unsigned domain);
void fetcher_free(struct fetcher *fetcher);
/* The profile for the fetches that follow. It is borrowed, and its lists are sorted in place. */
void fetcher_set_profile(struct fetcher *fetcher, pmProfile *profile);
/* The result is the fetcher's, and lasts until the next call. */
pmdaResult *fetcher_run(struct fetcher *fetcher, struct query *query, const pmID *pmids,
                        size_t count);
