# awk -f rules.awk STOCK OURS: pmlogrewrite rules that give the stock agent's archives our identifiers.
# Each input is the output of `pminfo -mdf` on that agent.
#
# The stock agent has an instance domain per event and numbers instances by position; ours are shared
# and numbered by CPU. pmlogrewrite shapes the rules in three ways:
#   - Of several domains moved to one, a single list of instances survives. So only those with the
#     longest list move; a metric on a subset of it is pointed at the result.
#   - From 6.3 on it gives a metric the instance changes of the first rule that involves its old or
#     its new domain. So the rules for those subsets come first.
#   - It applies "inst A -> B" and "inst B -> C" one after the other to the same value.
# An event that this leaves no faithful rule for keeps its identifiers, under another name. So
# does one that was never counted, since an archive has no instance domain for it that could move.

{ stock = FILENAME == ARGV[1] }

$2 == "PMID:" {
    name = $1
    if (stock) {
        names[++name_count] = name
        old_pmid[name] = $3
    } else {
        new_pmid[name] = $3
    }
}

/ InDom: [0-9]/ {
    indom = $(NF - 1)
    if (stock)
        old_indom[name] = indom
    else
        new_indom[name] = indom
}

$1 == "Semantics:" { semantics[stock, name] = toupper($2) }

stock && $1 == "inst" && $4 ~ /^"cpu[0-9]+"/ {
    position = substr($2, 2) + 0
    if (!((indom, position) in cpu_at)) {
        cpu_at[indom, position] = substr($4, 5) + 0
        old_cpu[indom, position] = cpu_at[indom, position]
        positions[indom, ++size[indom]] = position
    }
}

!stock && $1 == "inst" {
    new_cpus[name, ++new_size[name]] = substr($2, 2) + 0
}

# With node_rr, the stock agent names a socket's counter after any of its CPUs. We always take the
# PMU's own CPU, in a domain whose serial number is 8192 or more.
function follow_sockets(name,    from, i) {
    from = old_indom[name]
    if (substr(new_indom[name], 5) + 0 >= 8192 && new_size[name] == size[from])
        for (i = 1; i <= size[from]; i++)
            cpu_at[from, positions[from, i]] = new_cpus[name, i]
}

function is_chained(indom,    i, from, to) {
    for (i = 1; i <= size[indom]; i++) {
        from = positions[indom, i]
        to = cpu_at[indom, from]
        if (to != from && (indom, to) in cpu_at)
            return 1
    }
    return 0
}

function is_subset(indom, other,    i, has_cpu) {
    for (i = 1; i <= size[other]; i++)
        has_cpu[cpu_at[other, positions[other, i]]] = 1
    for (i = 1; i <= size[indom]; i++)
        if (!(cpu_at[indom, positions[indom, i]] in has_cpu))
            return 0
    return 1
}

function renumbering(indom,    i, from, text) {
    for (i = 1; i <= size[indom]; i++) {
        from = positions[indom, i]
        if (cpu_at[indom, from] != from)
            text = text " inst " from " -> " cpu_at[indom, from]
        if (cpu_at[indom, from] != old_cpu[indom, from])
            text = text " iname \"cpu" old_cpu[indom, from] "\" -> \"cpu" cpu_at[indom, from] "\""
    }
    return text
}

function retired_name(name) {
    sub(/^perfevent/, "perfevent.stock", name)
    gsub(/[^A-Za-z0-9_.]/, "_", name)
    while (match(name, /\.[0-9_]/))
        name = substr(name, 1, RSTART) "x" substr(name, RSTART + 1)
    return name
}

function print_rules(name,    from, to, id, changes, clauses, cpu) {
    from = old_indom[name]
    to = new_indom[name]
    # The rules' syntax has no way to write the names that -C gives.
    id = name ~ /^perfevent(\.[A-Za-z][A-Za-z0-9_]*)+$/ ? name : old_pmid[name]
    changes = " pmid -> " new_pmid[name]
    if (semantics[0, name] != semantics[1, name])
        changes = changes " sem -> " semantics[0, name]
    if (!size[from] || is_chained(from) || !is_subset(from, widest[to])) {
        print "metric " old_pmid[name] " { name -> " retired_name(name) " }" \
            (size[from] ? "" : " # never counted")
    } else if (size[from] == size[widest[to]]) {
        print "metric " id " {" changes " }"
        if (!printed[from]++)
            moves = moves "indom " from " { indom -> " to renumbering(from) " }\n"
    } else {
        print "metric " id " {" changes " indom -> " to " }"
        # pmlogrewrite allows that only if an instance changes in the domain left behind.
        cpu = "cpu" cpu_at[from, positions[from, 1]]
        clauses = renumbering(from)
        if (!printed[from]++)
            print "indom " from " {" (clauses != "" ? clauses : " iname \"" cpu "\" -> \"" cpu " stock\"") " }"
    }
}

END {
    print "# Gives archives of the stock perfevent agent the identifiers of pmdaperfevent, so that they merge."
    print "# These rules fit the events and CPUs that the stock agent counted here when they were written."
    print "# They can garble any other archive of that agent, so on the second night the file is set aside"
    print "# under the same name with a dot before it."
    for (n = 1; n <= name_count; n++) {
        from = old_indom[names[n]]
        to = new_indom[names[n]]
        follow_sockets(names[n])
        if (to != "" && !is_chained(from) && size[from] > size[widest[to]])
            widest[to] = from
    }
    for (n = 1; n <= name_count; n++)
        if (old_indom[names[n]] != "" && new_indom[names[n]] != "")
            print_rules(names[n])
    printf "%s", moves
}
