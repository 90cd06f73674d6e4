# shellcheck shell=bash disable=SC2034,SC2154,SC2004
# Keeps a site's archives going when the domain changes hands: running loggers move to a new archive,
# and pmlogrewrite rules give the stock agent's archives our identifiers, so that they merge with ours.

rules=$PCP_VAR_DIR/config/pmlogrewrite/pmdaperfevent.conf
paused_loggers=()
other_loggers=()

# describe_agent FILE: the live agent's identifiers and instances, for rules.awk.
describe_agent() {
    pminfo -mdf perfevent.hwcounters perfevent.derived >"$1" 2>/dev/null || true
}

rules_signature() {
    echo "# Written by pmdaperfevent; checksum of the rest: $(checksum "$1")"
}

# The rules can outlive Remove and its record of checksums, so they carry their own.
recognise_rules() {
    if [[ -f $rules && $(head -n 1 "$rules") == "$(rules_signature <(tail -n +2 "$rules"))" ]]; then
        placed[$rules]=$(checksum "$rules")
    fi
}

# write_rules STOCK OURS: both are from describe_agent.
write_rules() {
    awk -f "$here/rules.awk" "$1" "$2" >"$work/rules"
    grep -q '^metric' "$work/rules" || return 0
    rules_signature "$work/rules" | cat - "$work/rules" >"$work/signed"
    place "$work/signed" "$rules"
    echo "With $rules, the daily merge joins both agents' archives."
    if grep -q ' name -> .*}$' "$work/rules"; then
        echo "pmlogrewrite cannot renumber the CPUs of some events; their past goes under perfevent.stock."
    fi
    if logs_other_hosts; then
        warn "this machine also logs other hosts. The rules fit their archives only if their stock agents" \
            "count the same events on the same CPUs; for the rest, see pmlogrewrite in pmlogger_daily(1)."
    fi
}

logs_other_hosts() {
    grep -rqsE '^[^#$[:blank:]][^[:blank:]]*[[:blank:]]+n[[:blank:]]' \
        "$PCP_PMLOGGERCONTROL_PATH" "$PCP_PMLOGGERCONTROL_PATH.d"
}

# The running pmloggers whose archive has our metrics.
find_loggers() {
    local pid fd
    for pid in $(pgrep --ns $$ --nslist pid,net -x pmlogger); do
        for fd in /proc/"$pid"/fd/*; do
            if [[ -f $fd && $(readlink "$fd") == *.meta ]] && grep -qsF perfevent. "$fd"; then
                echo "$pid"
            fi
        done
    done
}

# A pmlogger exits on seeing a metric change or vanish, so it must not look until the change is over.
# Only one whose archive name has a date pattern can start another archive.
pause_loggers() {
    local pid
    for pid in $(find_loggers); do
        if grep -qs % "/proc/$pid/cmdline" && kill -STOP "$pid"; then
            paused_loggers+=("$pid")
        else
            other_loggers+=("$pid")
        fi
    done
}

resume_loggers() {
    local pid
    for pid in "${paused_loggers[@]}"; do
        kill -USR2 "$pid" || true
        kill -CONT "$pid" || true
    done
    for pid in "${other_loggers[@]}"; do
        warn "pmlogger $pid has a fixed archive name, so it stops if its metrics changed; start it again"
    done
    paused_loggers=() other_loggers=()
}

# Whether any archive, finished or not, may still need the rules.
has_history() {
    local meta
    ((${#paused_loggers[@]} + ${#other_loggers[@]} == 0)) || return 0
    while read -rd '' meta; do
        as_pcp pminfo -a "${meta%.meta*}" perfevent &>/dev/null && return 0
    done < <(as_pcp find "$PCP_ARCHIVE_DIR" -name '*.meta*' -mtime -2 -print0 2>/dev/null)
    return 1
}
