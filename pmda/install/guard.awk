# awk -v version=PCP_VERSION -f guard.awk DERIVED: the ratios' definitions for that release of PCP.

BEGIN {
    split(version, number, ".")
    release = number[1] * 100 + number[2]
}

# The views convert these, so they must hold without the operands too.
function units(name) {
    if (name ~ /frequency$|flops$/)
        return ", units=\"count / sec\""
    if (name ~ /\.bandwidth\./)
        return ", units=\"byte / sec\""
    return name ~ /\.watts\./ ? ", units=\"/ sec\"" : ""
}

{ is_definition = $2 == "=" && $1 !~ /\(/ }

# In PCP 5, the delta of an unsigned counter that has restarted is huge and not negative.
is_definition && release < 600 && match($0, /delta\([a-z0-9_.]+\) >/) {
    counter = substr($0, RSTART + 5, RLENGTH - 7)
    $0 = substr($0, 1, RSTART - 1) "delta" counter " <= instant" counter " && " substr($0, RSTART)
}

# No value in place of an error where an operand is missing, as in most archives.
is_definition && release >= 603 {
    formula = rest = substr($0, index($0, "=") + 2)
    guard = ""
    while (match(rest, /perfevent\.[a-z0-9_.]+/)) {
        test = "defined(" substr(rest, RSTART, RLENGTH) ")"
        rest = substr(rest, RSTART + RLENGTH)
        if (!index(guard, test))
            guard = guard (guard ? " && " : "") test
    }
    # Without meta, 6.3 makes up an instance domain. libpcp defines event.flags in every context.
    $0 = $1 " = " guard " ? " formula \
        " : novalue(meta=event.flags, type=double, semantics=instant" units($1) ")"
}

{ print }
