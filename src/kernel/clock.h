/* The monotonic clock, and waiting for a time on it. */
#pragma once

#include "base/units.h"

uint64_t clock_now_ns(void);
/* The time that this clock has missed while the machine was suspended. It errs on the low side. */
int64_t clock_suspended_ns(void);
/* The timeout for poll() that ends at a deadline: rounded up, and -1 for NEVER_NS. */
int clock_timeout_ms(uint64_t deadline_ns);
void clock_sleep_ns(uint64_t duration_ns);

static inline uint64_t clock_earlier(uint64_t a_ns, uint64_t b_ns)
{
    return a_ns < b_ns ? a_ns : b_ns;
}
