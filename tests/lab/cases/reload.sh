# shellcheck shell=dash disable=SC2046,SC2154
# POWER and Arm: edits that change which events share a group on the PMU.

# edit COUNT: the first COUNT of the four events.
edit() {
    four_events | head -n "$1" >"$conf.new"
    mv "$conf.new" "$conf"
    wait_for 5 is $((2 * $1)) value active
}

edits() {
    local count
    for count in 2 4 1 3 4 1 4; do
        edit $count || return
    done
}

four_events >/tmp/four.conf
start_agent /tmp/four.conf
wait_for 2 four_count_on cpu0 cpu1
watch_values perfevent.hwcounters.a.value
check "hardware events come and go as the file is edited" edits
check "an unchanged hardware event never freezes, goes backwards or spikes over reloads" values_were_sound
check "an unchanged hardware event misses no value over reloads" is 2 grep -c ' gaps=0 ' /tmp/poller.out
check "an unchanged hardware event stays within 5% of the truth over reloads" \
    truth_within 0.05 2 /tmp/poller.out
check "events added by a reload are not multiplexed" wait_for 2 never_multiplexed a b c d
