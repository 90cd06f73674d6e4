# shellcheck shell=dash disable=SC2086,SC2154
# POWER and Arm: groups that the user wrote.

group_of() {
    local code separator='{'
    for code; do
        printf '%sr%s name=g%s' "$separator" "$code" "$code"
        separator=', '
    done
    echo '}'
}

first=g${four_codes%% *}

{ group_of $too_many && echo 'cpu-clock name=clock'; } >/tmp/group.conf
start_agent /tmp/group.conf
check "a group too large for the PMU has no values" valued_on "hwcounters.$first.value"
check "a group too large for the PMU is refused with the reason" \
    says 'group.*(counters|fit)' value status.event.reason "$first"
check "a group too large for the PMU costs no other line" valued_on hwcounters.clock.value cpu0 cpu1
check "--check fails on a group too large for the PMU" \
    eval 'pmdaperfevent --check -c /tmp/group.conf; [ $? = 1 ]'

group_of $four_codes >/tmp/group.conf
start_agent /tmp/group.conf
competitor=$(hog 1 $all_but_two)
sleep 1.5
check "a written group is not split to fit beside a competitor" \
    wait_for 2 valued_on "hwcounters.$first.value" cpu0
kill "$competitor"
check "a written group counts within 2 s of the competitor leaving" \
    wait_for 2 valued_on "hwcounters.$first.value" cpu0 cpu1
