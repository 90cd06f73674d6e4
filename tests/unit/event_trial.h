/* Small machines for the tests of src/event, and a way to state what a spelling resolves to. */
#pragma once

#include "event/resolver.h"

#define TRIAL_PMU "/sys/bus/event_source/devices/"

/* Machine files. The formats and codes are those of the kernel's drivers. */
extern const char trial_skylake[], trial_alder_lake[], trial_zen4[], trial_power9[],
    trial_neoverse[], trial_guest[];

struct trial {
    struct sysfs *sysfs;
    struct machine *machine;
    struct resolver *resolver;
    struct resolution last;
    int error;
    struct resolver_request request; /* its flags apply to every call */
    char *text;
};

extern struct trial trial;

/* Starts over on a machine file with more lines, and the family's blank-separated tables. */
void trial_start(const char *machine, const char *more, const char *tables);
void trial_stop(void);
/* False, with a SKIP line, if this libpfm is for another architecture or older than 4.13. */
bool trial_has_x86_tables(void);

/*
 * Resolves "SPELLING PARAMETER...". Gives "PMU TYPE:CONFIG[,CONFIG1...][ -EXCLUDED][ @CPU]" for
 * each encoding, joined by " + ", with perf's letters for what is excluded; or the cause of a
 * failure.
 */
const char *trial_resolve(const char *line);

#define assert_resolves(line, expected) ck_assert_str_eq(trial_resolve(line), expected)
#define assert_refused(line, expected_error, part)                                                 \
    do {                                                                                           \
        const char *why = trial_resolve(line);                                                     \
        ck_assert_msg(trial.error == (expected_error) && strstr(why, part), "%s: %d, %s", line,    \
                      trial.error, why);                                                           \
    } while (0)
