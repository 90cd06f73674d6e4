/* For the tests' clients of pmcd, which end at the first error. */
#pragma once

#include <err.h>
#include <pcp/pmapi.h>

/* Passes on a status that is no PCP error. */
static inline int must(int status, const char *what)
{
    if (status < 0)
        errx(EXIT_FAILURE, "%s: %s", what, pmErrStr(status));
    return status;
}
