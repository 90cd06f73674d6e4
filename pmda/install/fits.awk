# awk -f fits.awk RULES STOCK ARCHIVE: fails if the rules would put a value of the archive under the wrong
# name or CPU. RULES is what rules.awk made of STOCK. ARCHIVE is the output of `pminfo -md` and `pmprobe -fI`.

FILENAME == ARGV[1] {
    if ($1 == "indom" && $4 == "indom")
        moved_to[$2] = $6
    if ($1 == "indom")
        changed[$2] = 1
    if ($1 == "metric" && $2 ~ /^[0-9]/)
        new_name[$2] = $4 == "name" ? $6 : ""
    if ($1 == "metric" && $(NF - 3) == "indom")
        pointed_at[$2] = $(NF - 1)
    next
}

{ stock = FILENAME == ARGV[2] }

$2 == "PMID:" {
    name = $1
    name_of[stock, $3] = name
    if (!stock)
        pmid_of[name] = $3
}

/ InDom: [0-9]/ { indom_of[stock, name] = $(NF - 1) }

stock && $1 == "inst" { add_cpu(indom_of[stock, name], substr($4, 1, length($4) - 1)) }

!stock && $2 ~ /^[0-9]+$/ {
    for (i = 3; i <= NF; i++)
        add_cpu(indom_of[stock, $1], $i)
}

function add_cpu(indom, cpu) {
    if (!((stock, indom, cpu) in has_cpu))
        cpus[stock, indom]++
    has_cpu[stock, indom, cpu] = 1
    if (!stock && !((1, indom, cpu) in has_cpu))
        has_other_cpus[indom] = 1
}

function has_same_cpus(indom) {
    return cpus[0, indom] == cpus[1, indom] && !(indom in has_other_cpus)
}

function fits(name,    pmid, indom, rule) {
    pmid = pmid_of[name]
    indom = indom_of[0, name]
    rule = pmid in new_name ? pmid : name
    if (pmid in new_name && name != name_of[1, pmid] && name != new_name[pmid])
        return 0
    # From 4096 on, the domains are ours.
    if (!cpus[0, indom] || substr(indom, 5) + 0 >= 4096)
        return 1
    if (rule in pointed_at)
        return indom == indom_of[1, name] && has_same_cpus(indom) && pointed_at[rule] in provided
    return !(indom in changed) || has_same_cpus(indom)
}

END {
    for (indom in moved_to)
        if (cpus[0, indom])
            provided[moved_to[indom]] = 1
    for (name in pmid_of)
        if (!fits(name))
            exit 1
}
