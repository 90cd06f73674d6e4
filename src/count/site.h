/* Opens one bundle on one CPU, in groups as large as really run. */
#pragma once

#include "count/group.h"

/* Why nothing may be open there: STATE_OFFLINE or STATE_YIELDED. Otherwise STATE_OPENING. */
enum state site_bar(const struct counters *bank, const struct site *site);
/* Has the reconciler go over the site's members again. */
void site_touch(struct counters *bank, struct site *site);
/* Opens one more group, or closes what may not be open. Returns false if nothing was left to do. */
bool site_step(struct counters *bank, struct site *site);
/* Deals with a group that is stopped, broken, starved or worn. It may retire the group. */
void site_mend(struct counters *bank, struct group *group);
/* At site->retry_ns: opens failed members again, or tries whether larger groups would run. */
void site_retry(struct counters *bank, struct site *site);
/* Somebody is watching, so whatever waits to be tried again should not wait long. */
void site_hurry(struct counters *bank, struct site *site);
void site_recall_scouts(struct counters *bank, struct site *site);
/* Call before reading groups: after a suspend, it drops them all unread, to be opened again. */
void sites_notice_resume(struct counters *bank);
