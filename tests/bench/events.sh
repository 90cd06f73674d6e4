# shellcheck shell=bash
# The benchmark's events. Each has an encoding of its own, since our agent opens equal ones once.

# :mh alone is the default, so it makes no new encoding.
modifiers=('' :u :k :mg :mg:mh :u:mg :u:mg:mh :k:mg :k:mg:mh)

# tracepoints COUNT: quiet ones, so that counting them does not slow the benchmark down.
tracepoints() {
    unshare --mount sh -c 'mount -t tracefs none /sys/kernel/tracing 2>/dev/null
        cat /sys/kernel/tracing/available_events' |
        grep -E '^(xfs|btrfs|kvm|clk|jbd2|nfs|sunrpc|scsi|ext4):' | sort -r | head -n "$1"
}

# events COUNT: software events with each modifier, and then tracepoints with each.
events() {
    local modifier event
    {
        for modifier in "${modifiers[@]}"; do
            for event in cpu-clock task-clock page-faults minor-faults major-faults \
                context-switches cpu-migrations perf::PERF_COUNT_SW_CGROUP_SWITCHES; do
                echo "$event$modifier"
            done
        done
        for event in $(tracepoints $(($1 / ${#modifiers[@]}))); do
            printf '%s\n' "${modifiers[@]/#/$event}"
        done
    } | head -n "$1"
}

# as_config GROUP_SIZE: events on standard input to a configuration.
as_config() {
    echo '[perf]'
    if (($1 > 1)); then xargs -n "$1" | sed 's/ /, /g; s/.*/{&}/'; else cat; fi
}
