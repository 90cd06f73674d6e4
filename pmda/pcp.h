/* PCP's public headers, made alike from PCP 5 to PCP 7. */
#pragma once

#include <pcp/pmapi.h>

#include <pcp/pmda.h>

/* PCP 7 gave pmResult a finer timestamp, and this name to the type that agents keep. */
#ifndef pmdaResult
#define pmdaResult pmResult
#endif
