# shellcheck shell=dash disable=SC2046,SC2086,SC2154
# POWER and Arm: another tool pins some, then all, of CPU 1's counters.

# The poller's own reads must not be counted.
one_group_each() {
    local reads
    kill -STOP "$poller_pid"
    reads=$(sleep 0.05 && counter_reads values hwcounters)
    kill -CONT "$poller_pid"
    same "$reads" '2 cpu0 cpu1'
}

# The value is no more than 100 ms of cycles above the unscaled count.
nothing_estimated() {
    set -- $(values hwcounters.a.value raw.a.count | awk '$2 == "cpu1" { print $3 }')
    holds "$1 - $2 < 1e8"
}

timed_values=$((2 * $(echo $timed | wc -w)))
four_events >/tmp/four.conf
start_agent /tmp/four.conf
check "four events that fit are not multiplexed" wait_for 5 never_multiplexed a b c d
check "four events that fit are one group on each CPU" \
    is '2 cpu0 cpu1' counter_reads values hwcounters

watch_values -l 200 $(timed_metrics)
competitor=$(hog 1 $all_but_two)
check "a group that a competitor leaves no room for is split, and counts" \
    wait_for 5 eval 'grows raw.a.running cpu1 && grows raw.b.running cpu1 &&
        grows raw.c.running cpu1 && grows raw.d.running cpu1 && four_count_on cpu0 cpu1'
check "estimates beside a competitor are within 5% of the truth" \
    polls_true 0.05 $timed_values -l 200 -i 100 -t 2000 $(timed_metrics)
kill "$competitor"
check "multiplexing ends when the competitor leaves" wait_for 2 never_multiplexed a b c d
check "a split group is put together again when there is room" \
    wait_for 10 one_group_each

check "splitting and regrouping never make a value freeze, go backwards or spike" values_were_sound

# The strict poller watches the way in. On the way out, groups take turns while they are rejoined.
poller -l 200 -i 5 $(timed_metrics) >/tmp/throughout 2>&1 &
throughout=$!
watch_values $(timed_metrics)
competitor=$(hog 1 $every_counter)
check "a starved CPU has no values, and the other CPU keeps its own" wait_for 2 four_count_on cpu0
check "status says that a starved event is starved" wait_for 2 says starved value status.event.state a
check "status blames another user of the counters" says 'other' value status.event.reason a
check "starved counters are not counted as active" wait_for 2 is 4 value active
sleep 1
check "a starved CPU still has no values a second later" four_count_on cpu0
check "a counter that is starved does not repeat its last value even once" values_were_sound
kill "$competitor"
check "counting resumes within 2 s of the competitor leaving" wait_for 2 four_count_on cpu0 cpu1
check "status recovers with the counters" wait_for 2 is 1 value status.event.counting a
kill $throughout
wait $throughout
check "a pinned competitor never makes a value freeze, go backwards or spike" \
    says '^0 .*gaps=[1-9]' echo $? $(cat /tmp/throughout)

competitor=$(hog 1 $every_counter)
start_agent /tmp/four.conf
check "an agent started beside a competitor gives no zeros for that CPU" \
    wait_for 2 four_count_on cpu0
kill "$competitor"
check "an agent started beside a competitor counts within 2 s of its leaving" \
    wait_for 2 four_count_on cpu0 cpu1

start_agent /tmp/four.conf
wait_for 2 four_count_on cpu0 cpu1
competitor=$(hog 1 $every_counter)
sleep 1
kill "$competitor"
wait_for 2 four_count_on cpu0 cpu1
check "a starvation that falls between two fetches is not filled in" nothing_estimated

start_agent /tmp/four.conf
competitor=$(hog -u 1 $every_counter $every_counter)
wait_for 5 says multiplexed value status.event.state a
check "estimates are within 5% of the truth while another tool takes turns with the agent" \
    polls_true 0.05 $timed_values -l 200 -i 1 -t 2000 $(timed_metrics)
kill "$competitor"
