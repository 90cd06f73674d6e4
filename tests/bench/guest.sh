# shellcheck shell=dash source=/dev/null
# In the 32-CPU guest: each agent's PSS, in KiB, with 128 events on every CPU.
. /lab.sh
mount -t debugfs debugfs /sys/kernel/debug
ulimit -n 8192
{
    echo '[perf]'
    for event in $(grep -E '^(clk|block|regmap|regulator|thermal|writeback|compaction|vmscan):' /sys/kernel/tracing/available_events | head -n 64); do
        printf '%s\n' "$event:u" "$event:k"
    done
} >/tmp/events.conf

all_count() { same "$(value active)" 4096; }

for side in agent stock; do
    "start_$side" /tmp/events.conf
    wait_for 60 all_count >&2 && values hwcounters >/tmp/values || exit 1
    for pid in $(agent_pid) $(cat "/proc/$(agent_pid)/task/$(agent_pid)/children"); do
        cat "/proc/$pid/smaps_rollup"
    done | awk '/^Pss:/ { sum += $2 } END { print sum }'
done
