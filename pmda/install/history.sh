# shellcheck shell=bash disable=SC2034,SC2154,SC2004
# Keeps a site's archives going when the domain changes hands: running loggers move to a new archive,
# and pmlogrewrite rules give the stock agent's archives our identifiers, so that they merge with ours.

rules=$PCP_VAR_DIR/config/pmlogrewrite/pmdaperfevent.conf
# pmlogrewrite passes over a name that starts with a dot.
idle_rules=${rules%/*}/.${rules##*/}
# Whichever of the two runs pmlogger_daily gets a job that sets the rules aside.
if has_systemd && [[ ! -e /etc/cron.d/pcp-pmlogger ]]; then
    expiry=/etc/systemd/system/pmlogger_daily.service.d/pmdaperfevent.conf
else
    expiry=/etc/cron.d/pmdaperfevent
fi
declare -A paused_loggers=() # the archive of each, by process id
other_loggers=()
had_loggers=false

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

# The .meta file of each archive that pmlogger_daily looks after, and that passes these tests of find's.
find_archives() {
    local dirs
    mapfile -t dirs < <(
        echo "$PCP_ARCHIVE_DIR"
        grep -rhsv '^[#$]' "$PCP_PMLOGGERCONTROL_PATH"{,.d} | awk '{ print $4 }' |
            sed -e "s|^\$\?PCP_LOG_DIR|$PCP_LOG_DIR|" -e "s|LOCALHOSTNAME|$HOSTNAME|" |
            grep ^/ | grep -v "^$PCP_ARCHIVE_DIR/"
    )
    as_pcp find -L "${dirs[@]}" -type f -name '*.meta*' "$@" -print0 2>/dev/null
}

# first_misfit RULES STOCK: an archive that the rules would garble, if there is one. They go by the stock
# agent's numbers, which mean other events and CPUs under another configuration or on another host.
first_misfit() {
    local meta archive
    while read -rd '' meta; do
        archive=${meta%.meta*}
        [[ ! -e ${archive%/*}/pmlogrewrite ]] || continue
        as_pcp pminfo -md -a "$archive" perfevent >"$work/archive" 2>/dev/null || continue
        as_pcp pmprobe -fI -a "$archive" perfevent >>"$work/archive" 2>/dev/null || true
        if ! awk -f "$here/fits.awk" "$1" "$2" "$work/archive"; then
            printf '%q\n' "$archive"
            return
        fi
    done < <(find_archives)
}

# Archives yet to come cannot be checked, so the rules stay in use for two nightly merges only.
schedule_expiry() {
    local job="if find $expiry -daystart -mtime +1 | grep -q .;"
    job+=" then mv -f $rules $idle_rules; rm -f $expiry; fi 2>/dev/null"
    {
        echo "# Sets $rules aside on the second night, and deletes itself."
        if [[ $expiry == */systemd/* ]]; then
            printf '%s\n' '[Service]' "ExecStopPost=-+/bin/sh -c '$job'"
        else
            echo "50 5 * * * root $job"
        fi
    } >"$work/expiry"
    put "$work/expiry" "$expiry"
    reload_systemd
}

reload_systemd() {
    [[ $expiry != */systemd/* ]] || systemctl daemon-reload || true
}

withdraw_rules() {
    unplace "$rules"
    ! is_trusted "${rules%/*}" || discard "$idle_rules"
    if [[ -e $expiry ]]; then
        discard "$expiry"
        reload_systemd
    fi
}

# write_rules STOCK OURS: both are from describe_agent.
write_rules() {
    local misfit
    awk -f "$here/rules.awk" "$1" "$2" >"$work/rules"
    grep -q '^metric' "$work/rules" || return 0
    rules_signature "$work/rules" | cat - "$work/rules" >"$work/signed"
    withdraw_rules
    misfit=$(first_misfit "$work/rules" "$1")
    if [[ $misfit ]]; then
        ! is_trusted "${rules%/*}" || put "$work/signed" "$idle_rules"
        warn "the rules that join both agents' archives would garble $misfit, so they are not in use." \
            "For today to merge, run this as $PCP_USER on each archive that the stock agent finishes here today:"
        echo "  $PCP_BINADM_DIR/pmlogrewrite -i -c $idle_rules ARCHIVE" >&2
    else
        place "$work/signed" "$rules"
        is_unedited "$rules" || return 0
        schedule_expiry
        echo "With $rules, the daily merge joins both agents' archives."
    fi
    if grep -q ' name -> .*}$' "$work/rules"; then
        echo "pmlogrewrite cannot renumber the CPUs of some events; their past goes under perfevent.stock."
    fi
}

# archive_of PID: the .meta file that a pmlogger has open, if it has our metrics.
archive_of() {
    local fd
    for fd in /proc/"$1"/fd/*; do
        if [[ -f $fd && $(readlink "$fd") == *.meta ]] && timeout 10 grep -qsF -D skip perfevent. "$fd"; then
            readlink "$fd" || true
        fi
    done
}

# A pmlogger exits on seeing a metric change or vanish, so it must not look until the change is over.
# Only one whose archive name has a date pattern can start another archive.
pause_loggers() {
    local pid archive
    for pid in $(pgrep --ns $$ --nslist pid,net -x pmlogger); do
        archive=$(archive_of "$pid")
        [[ $archive ]] || continue
        had_loggers=true
        if grep -qs % "/proc/$pid/cmdline" && kill -STOP "$pid"; then
            paused_loggers[$pid]=$archive
        else
            other_loggers+=("$pid")
        fi
    done
}

# outlives_pause PID: waits until the logger has ended or is in another archive.
outlives_pause() {
    local try archive
    for ((try = 0; try < 30; try++)); do
        [[ -e /proc/$1/exe ]] || return 1
        archive=$(archive_of "$1")
        [[ ! $archive || $archive == "${paused_loggers[$1]}" ]] || return 0
        sleep 0.1
    done
}

# As PCP's own timers would within half an hour.
restart_loggers() {
    if has_systemd; then
        systemctl start pmlogger_check.service
        systemctl start pmlogger_farm_check.service
    else
        as_pcp env -u PCP_DERIVED_CONFIG -u LC_ALL pmlogger_check
    fi &>/dev/null || true
}

# From PCP 6.3 on, a logger takes a sample that is overdue before it acts on the signal, and so exits.
resume_loggers() {
    local pid managed=' ' restart=false
    for pid in "${!paused_loggers[@]}"; do
        ! grep -qsE 'pmlogger_check|reexec' "/proc/$pid/cmdline" || managed+="$pid "
        kill -USR2 "$pid" || true
        kill -CONT "$pid" || true
    done
    for pid in "${!paused_loggers[@]}"; do
        if outlives_pause "$pid"; then
            continue
        elif [[ $managed == *" $pid "* ]]; then
            restart=true
        else
            warn "pmlogger $pid stopped because its metrics changed; start it again"
        fi
    done
    ! $restart || restart_loggers
    for pid in "${other_loggers[@]}"; do
        warn "pmlogger $pid has a fixed archive name, so it stops if its metrics changed; start it again"
    done
    paused_loggers=() other_loggers=()
}

# Whether any archive, finished or not, may still need the rules.
has_history() {
    local meta
    ! $had_loggers || return 0
    while read -rd '' meta; do
        as_pcp pminfo -a "${meta%.meta*}" perfevent &>/dev/null && return 0
    done < <(find_archives -mtime -2)
    return 1
}
