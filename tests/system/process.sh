# shellcheck shell=bash disable=SC2154,SC2034
# Looking at the agent as a process. Source tests/system/pmcd.sh first.

# note TEXT: a measured figure, shown even if the case passes.
exec {notes}>&1
note() { echo "    $*" >&"$notes"; }

now_ms() { echo $((${EPOCHREALTIME/./} / 1000)); }

# below GOT LIMIT: both are numbers.
below() {
    awk -v got="$1" -v limit="$2" 'BEGIN { exit !(got ~ /[0-9]/ && got + 0 < limit + 0) }' || {
        echo "got '$1', expected less than $2"
        return 1
    }
}

# thrice COMMAND...: for a limit on time, which a busy machine can spoil once or twice.
thrice() { "$@" || "$@" || "$@"; }

# status_of PID FIELD
status_of() { sed -n "s/^$2:[[:space:]]*//p" "/proc/$1/status" | xargs; }
opener_pid() { pgrep -P "$(agent_pid)"; }
descriptors() { find "/proc/$(agent_pid)/fd" -mindepth 1 | wc -l; }
descriptors_are() { same "$(descriptors)" "$1"; }
memory_kb() { status_of "$(agent_pid)" RssAnon | cut -d ' ' -f 1; }

# memory_is_near KB: it has grown by less than 256 KiB. ASan holds freed memory back, and reports leaks itself.
memory_is_near() {
    grep -q libasan "/proc/$(agent_pid)/maps" || below "$(memory_kb)" $(($1 + 256))
}

# How often any thread of the agent or of the opener has been put on a CPU.
wake_ups() {
    cat "/proc/$(agent_pid)"/task/*/status "/proc/$(opener_pid)/status" |
        awk '/ctxt_switches/ { sum += $2 } END { print sum }'
}

# sleeps_for SECONDS
sleeps_for() {
    local before
    before=$(wake_ups)
    sleep "$1"
    same "$(wake_ups)" "$before"
}

# spawn COMMAND...: starts it in the background as $spawned, and ends it when the test ends.
spawn() {
    "$@" &
    spawned=$!
    at_exit end_job "$spawned"
}

# end_job PID: ends it if it is still a child of this shell.
end_job() {
    if [[ $'\n'$(jobs -p)$'\n' == *$'\n'$1$'\n'* ]]; then
        kill "$1"
        wait "$1"
    fi 2>/dev/null
    return 0
}

# fetching_start NAME...: fetches about every millisecond, until fetching_stop. That fails if a value
# has gone missing or backwards, and sets $longest_ms and $fetches.
fetching_start() {
    spawn "$BUILD/tests/system/client" -l -n 0 -w 1 "$@" >"$scratch/fetching" 2>&1
    fetcher=$spawned
    wait_for 20 grep -q '^SigBlk:.*4000$' "/proc/$fetcher/status"
}

fetching_stop() {
    kill "$fetcher"
    wait "$fetcher"
    local status=$?
    cat "$scratch/fetching"
    read -r _ longest_ms fetches < <(grep '^longest' "$scratch/fetching") && ((status == 0 && fetches > 1))
}
