# shellcheck shell=dash
# For scripts that run in a guest: `. /lab.sh`. README.md lists what it gives.

conf=/etc/pcp/perfevent/perfevent.conf
pmcd_pid=
failures=0

# check BEHAVIOUR COMMAND...: one test case. The command's output is shown if it fails.
check() {
    local behaviour="$1"
    shift
    if "$@" >/tmp/check.out 2>&1; then
        echo "PASS: $LAB_GUEST: $behaviour"
    else
        echo "FAIL: $LAB_GUEST: $behaviour"
        sed 's/^/    /' /tmp/check.out
        failures=$((failures + 1))
    fi
}

note() {
    echo "note: $LAB_GUEST: $*"
}

finish() {
    exit $((failures > 0))
}

centiseconds() {
    local up _
    read -r up _ </proc/uptime
    now=$((${up%.*} * 100 + 1${up#*.} - 100))
}

# wait_for SECONDS COMMAND...: fails once a try that began after the limit has failed.
wait_for() {
    local now limit
    centiseconds
    limit=$((now + $1 * 100))
    shift
    until "$@" >/tmp/wait.out 2>&1; do
        if [ "$now" -gt "$limit" ]; then
            cat /tmp/wait.out
            return 1
        fi
        sleep 0.05
        centiseconds
    done
}

stop_pmcd() {
    [ "$pmcd_pid" ] || return 0
    kill "$pmcd_pid"
    wait "$pmcd_pid"
    pmcd_pid=
    wait_for 20 no_agent
}

no_agent() {
    ! pidof pmdaperfevent
}

# start_pmcd AGENT PMNS CONFIGURATION
start_pmcd() {
    stop_pmcd
    cat "$3" >"$conf.new" && mv "$conf.new" "$conf"
    printf '#define PERFEVENT 127\nroot {\nperfevent\n}\n#include "%s"\n' "$2" |
        pmcpp -P >/var/lib/pcp/pmns/root
    echo "perfevent 127 pipe binary $1 -d 127" >/etc/pcp/pmcd/pmcd.conf
    rm -f /var/log/pcp/pmcd/*
    # There is no pmdaroot to start the agent as root, so pmcd stays root. Its time limits are
    # raised because an emulated CPU is slow.
    pmcd -f -A -U root -i 127.0.0.1 -q 60 -t 60 -l /var/log/pcp/pmcd/pmcd.log &
    pmcd_pid=$!
    wait_for 60 test -S /run/pcp/pmcd.socket && wait_for 10 has_values version && return
    cat /var/log/pcp/pmcd/*.log
    return 1
}

# start_agent [FILE], start_stock FILE: (re)start pmcd on a copy of FILE, which may be /dev/stdin.
start_agent() {
    start_pmcd /usr/local/bin/pmdaperfevent /usr/local/share/perfevent/pmns \
        "${1:-/usr/local/share/perfevent/conf/perfevent.conf}"
}

start_stock() {
    start_pmcd /var/lib/pcp/pmdas/perfevent/pmdaperfevent /usr/lib/pcp/pmdas/perfevent/pmns "$1"
}

# values METRIC...: lines of METRIC INSTANCE VALUE, from one fetch. Names leave out `perfevent.`,
# and a metric with no instances has the instance `-`.
values() {
    local name
    for name; do
        shift
        set -- "$@" "perfevent.$name"
    done
    pminfo -f "$@" | awk '
        /^perfevent\./ { name = substr($1, 11) }
        /^    value / { print name, "-", substr($0, 11) }
        /^    inst / {
            start = index($0, "\"") + 1
            end = index($0, "\"] value ")
            print name, substr($0, start, end - start), substr($0, end + 9)
        }'
}

# value METRIC [INSTANCE]: prints the value, or fails if there is none.
value() {
    values "$1" | awk -v want="${2:--}" '
        $2 == want { sub(/^[^ ]* [^ ]* /, ""); print; found = 1 }
        END { exit !found }'
}

has_values() {
    [ "$(values "$1")" ]
}

# valued_on METRIC [INSTANCE...]: exactly these instances have values.
valued_on() {
    local metric="$1"
    shift
    same "$(values "$metric" | awk '{ printf "%s%s", (NR > 1 ? " " : ""), $2 }')" "$*"
}

same() {
    [ "$1" = "$2" ] && return
    printf 'got:      %s\nexpected: %s\n' "$1" "$2"
    return 1
}

# holds CONDITION: an awk expression over numbers.
holds() {
    echo "$1"
    awk "BEGIN { exit !($1) }"
}

# says PATTERN COMMAND...: the command's output matches the extended regular expression.
says() {
    local pattern="$1" output
    shift
    output=$("$@" 2>&1)
    echo "$output"
    echo "$output" | grep -Eq -e "$pattern"
}

agent_log() {
    cat /var/log/pcp/pmcd/perfevent.log
}

# The process that talks to pmcd, which is the opener's parent.
agent_pid() {
    tr -d ' ' <"/proc/$pmcd_pid/task/$pmcd_pid/children"
}

open_counters() {
    # shellcheck disable=SC2010
    ls -l "/proc/$(agent_pid)/fd" | grep -c perf_event
}

# counter_reads COMMAND...: while the command runs, the kernel traces every read of a counter. Prints
# how many there were, then the CPUs that had to stop and answer.
counter_reads() {
    local tracing=/sys/kernel/tracing
    if [ ! -d $tracing/events/lab ]; then
        printf '%s\n' 'p:lab/read perf_read' 'p:lab/answer __perf_event_read' >$tracing/kprobe_events
        echo 0 >$tracing/tracing_on
        echo 1 >$tracing/events/lab/enable
    fi
    : >$tracing/trace
    echo 1 >$tracing/tracing_on
    "$@" >/dev/null
    echo 0 >$tracing/tracing_on
    awk '/ read: / { reads++ }
        / answer: / { match($0, /\[[0-9]+\]/); asked[substr($0, RSTART + 1, RLENGTH - 2)] = 1 }
        END {
            printf "%d", reads
            for (cpu = 0; cpu < 64; cpu++)
                if (sprintf("%03d", cpu) in asked)
                    printf " cpu%d", cpu
            print ""
        }' $tracing/trace
}

# watch_values [OPTION...] METRIC...: starts the poller. values_were_sound ends it and gives its verdict.
watch_values() {
    rm -f /tmp/polling
    poller -r /tmp/polling "$@" >/tmp/poller.out 2>&1 &
    poller_pid=$!
    wait_for 20 test -e /tmp/polling
}

values_were_sound() {
    kill "$poller_pid"
    wait "$poller_pid"
    local status=$?
    cat /tmp/poller.out
    [ $status = 0 ] && grep -q ' values=' /tmp/poller.out
}

set_online() {
    local state="$1" cpu
    shift
    for cpu; do
        echo "$state" >"/sys/devices/system/cpu/cpu$cpu/online"
    done
}

offline() {
    set_online 0 "$@"
}

online() {
    set_online 1 "$@"
}
