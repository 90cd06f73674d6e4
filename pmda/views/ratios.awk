# awk -v into=DIRECTORY -f ratios.awk ratios.txt
# Writes each ratio as a PCP derived metric and as a Prometheus recording rule.

BEGIN {
    FS = " *[|] *"
    derived = into "/derived/perfevent.conf"
    rules = into "/prometheus/perfevent-ratios.yml"
    origin = "# Ratios of the perfevent agent's counters. Generated from pmda/views/ratios.txt in its source."

    print origin >derived
    print "#" >derived
    print "# PCP evaluates 0 / 0 as 0, and a counter that restarts has a negative delta. The last factor of" >derived
    print "# each expression is NaN in both cases, and 1 otherwise." >derived

    print origin >rules
    print "groups:\n  - name: perfevent-ratios\n    rules:" >rules
}

function flat(name) {
    gsub(/\./, "_", name)
    return name
}

function is_counter(word) {
    return word ~ /^[a-z]/
}

function nan_unless(condition) {
    return "(1 + 0 * (1.0 / (" condition ")))"
}

function pcp_expression(prefix,    i, term, text, divisor) {
    if (word[words] == "second")
        return "rate(" prefix word[1] ") * " nan_unless("delta(" prefix word[1] ") >= 0")
    for (i = 1; i <= words; i++) {
        term = is_counter(word[i]) ? "delta(" prefix word[i] ")" : word[i]
        if (word[i - 1] == "/" && !divisor)
            divisor = term
        text = text (i > 1 ? " " : "") term
    }
    if (word[words] == "clock")
        text = "rescale(" text ", \"count / sec\")"
    return text " * " nan_unless(divisor " > 0")
}

function prometheus_expression(prefix,    i, term, text) {
    if (word[words] == "second")
        return "rate(" flat(prefix word[1]) "[5m])"
    for (i = 1; i <= words; i++) {
        term = is_counter(word[i]) ? "rate(" flat(prefix word[i]) "[5m])" : word[i]
        text = text (i > 1 ? " " : "") (word[i - 1] == "/" ? "(" term " > 0)" : term)
    }
    return text (word[words] == "clock" ? " * 1e9" : "")
}

/^[a-z]/ {
    words = split($3, word, " ")
    scopes = split($2, scope, " ")
    for (s = 1; s <= scopes; s++) {
        name = "perfevent.ratio." scope[s] "." $1
        prefix = "perfevent." scope[s] "."
        printf "\n%s = %s\n", name, pcp_expression(prefix) >derived
        printf "%s(oneline) = %s\n", name, $4 >derived
        printf "%s(helptext) = %s: %s between two fetches, from %s*.\n", name, $4, $3, prefix >derived

        printf "      - record: %s:perfevent_%s:rate5m\n", scope[s], flat($1) >rules
        printf "        expr: %s\n", prometheus_expression(prefix) >rules
    }
}
