# Fails if a source file includes a header of a later layer, or a library that is not its own.
function layer_of(path, parts) {
    split(path, parts, "/")
    return parts[1] == "src" ? parts[2] : parts[1]
}

function refuse(why) {
    printf "%s:%d: %s\n", FILENAME, FNR, why
    failed = 1
}

BEGIN {
    count = split("base config machine event plan kernel count agent pmda cli", order, " ")
    for (i = 1; i <= count; i++)
        rank[order[i]] = i
    rank["machine"] = rank["config"]
}

FNR == 1 { own = layer_of(FILENAME) }

/^#include ".*\/.*"/ {
    used = layer_of(substr($2, 2))
    if (used != own && !(used in rank && rank[used] < rank[own]))
        refuse("the layer " own " may not use " used)
}

/^#include <pcp\// && own != "pmda" { refuse("only pmda/ includes PCP's headers") }
/^#include <perfmon\// && FILENAME != "src/event/libpfm.c" { refuse("only libpfm.c includes libpfm's headers") }
/_perf_event_open,/ && FILENAME != "src/kernel/perf.c" { refuse("only perf.c opens perf events") }

END { exit failed }
