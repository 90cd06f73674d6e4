# shellcheck shell=dash disable=SC2046,SC2086,SC2154
# POWER: handing the counters to another tool.

fifty_runs() {
    local run whole=0
    for run in $(seq 50); do
        perfalloc duty $((run % 2)) $every_counter && whole=$((whole + 1))
    done
    same $whole 50
}

{ four_events && echo 'cpu-clock name=clock'; } >/tmp/four.conf
start_agent /tmp/four.conf
check "without perfalloc, a tool that wants every counter has to share" \
    eval "duty 1 $every_counter; [ \$? = 1 ]"

watch_values -i 5 $(timed_metrics)
check "a command under perfalloc gets every counter at duty 1 in 50 of 50 runs" fifty_runs
check "an ordinary user's command under perfalloc finds the counters yielded" \
    is '' su user -c 'perfalloc sh -c ". /lab.sh; values hwcounters.a.value"'
check "software events go on counting under perfalloc" \
    perfalloc sh -c '. /lab.sh; valued_on hwcounters.clock.value cpu0 cpu1'
check "perfalloc --cpus gives a command every counter of its CPU" \
    perfalloc --cpus 1 duty 1 $every_counter
check "perfalloc --cpus leaves the other CPU counting" \
    wait_for 2 perfalloc --cpus 1 sh -c '. /lab.sh; valued_on hwcounters.a.value cpu0'
check "the stock perfalloc makes the agent yield" \
    /var/lib/pcp/pmdas/perfevent/perfalloc -- \
    sh -c '. /lab.sh; wait_for 2 valued_on hwcounters.a.value'
check "a CPU that comes online during a reservation is left to its holder" \
    perfalloc sh -c ". /lab.sh; offline 1; online 1; sleep 0.2; duty 1 $every_counter"
check "counting resumes after the reservations" wait_for 2 never_multiplexed a b c d
check "no reservation is left behind" is 0 value status.reservation.count
check "reservations never make a value freeze, go backwards or spike" values_were_sound
