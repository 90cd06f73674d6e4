#include "pmda/ratios.h"

#include "base/alloc.h"
#include "base/text.h"

#include <string.h>

static const char *const subtrees[] = {
    "perfevent.hwcounters", "perfevent.derived", "perfevent.raw",
    "perfevent.cpu",        "perfevent.socket",  "perfevent.host",
    "perfevent.cgroup",     "perfevent.status",  "perfevent.ratio",
};

void ratios_note_listing(struct listings *listings, const char *name)
{
    for (size_t i = 0; i < COUNT_OF(subtrees); i++)
        if (strcmp(name, subtrees[i]) == 0)
            listings->bits |= 1U << i;
}

bool ratios_withheld(struct listings listings)
{
    return listings.bits == (1U << COUNT_OF(subtrees)) - 1;
}

bool ratios_has_instances(const char *name)
{
    return text_starts(name, "perfevent.ratio.cpu.") ||
           text_starts(name, "perfevent.ratio.socket.") ||
           text_starts(name, "perfevent.ratio.cgroup.");
}
