# shellcheck shell=dash disable=SC2046
# POWER and Arm: CPU 1 comes and goes.

# Half of the cycles wait to see the CPU go, and half are as brief as the kernel can make them.
cycle_cpu() {
    local turn
    for turn in $(seq 20); do
        offline 1
        [ $((turn % 2)) = 0 ] || four_count_on cpu0 || return
        online 1
        wait_for 2 four_count_on cpu0 cpu1 && grows hwcounters.a.value cpu1 || return
    done
}

offline 1
four_events >/tmp/four.conf
start_agent /tmp/four.conf
check "a CPU that is offline at start has no values" wait_for 2 four_count_on cpu0
online 1
check "a CPU that was offline at start counts within 2 s of coming online" \
    wait_for 2 four_count_on cpu0 cpu1

watch_values $(timed_metrics)
check "a CPU cycled 20 times has no values while away, and counts within 2 s each time" cycle_cpu
check "a CPU cycled 20 times never makes a value freeze, go backwards or spike" values_were_sound
check "a CPU cycled 20 times leaves no descriptor behind" is 8 open_counters
check "groups are whole again after hotplug" is '2 cpu0 cpu1' counter_reads values hwcounters

before=$(value hwcounters.a.value cpu1)
kill -STOP "$(agent_pid)"
offline 1
online 1
kill -CONT "$(agent_pid)"
check "a CPU that left and came back while the agent was not running counts again" \
    wait_for 2 grows hwcounters.a.value cpu1
check "its total goes on from where it was" holds "$(value hwcounters.a.value cpu1) > $before"
