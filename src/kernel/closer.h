/*
 * Closes tracepoint counters in the background. The last close of a tracepoint waits about 50 ms
 * for RCU, holding the kernel's event_mutex, which opening one needs too. The thread exists only
 * while it has work.
 */
#pragma once

struct closer;

struct closer *closer_new(void);
/* Waits until everything is closed. */
void closer_free(struct closer *closer);
/* Takes over the descriptor. */
void closer_add(struct closer *closer, int fd);
/* Put these around a call that needs the mutex. Closing resumes when such calls have died down. */
void closer_pause(struct closer *closer);
void closer_resume(struct closer *closer);
