# shellcheck shell=dash disable=SC2086,SC2154
# POWER: cycles per cgroup. A cycle is a nanosecond, so cpu.stat holds the truth.

cgroups=/sys/fs/cgroup

# work CGROUP CPU INSTRUCTIONS
work() {
    taskset -c "$2" sh -c "echo \$\$ >$cgroups/$1/cgroup.procs && exec loop $3"
}

cycles_of() {
    values cgroup.events.cycles | awk -v name="$1" '$2 ~ name "$" { print $3; found = 1 } END { exit !found }'
}

# agrees_with_cpu_stat CGROUP [TOLERANCE]
agrees_with_cpu_stat() {
    local truth counted tolerance="${2:-0.03}"
    truth=$(awk '/^usage_usec/ { print $2 "000" }' "$cgroups/$1/cpu.stat")
    counted=$(cycles_of "$1") &&
        holds "$counted > $truth * (1 - $tolerance) && $counted < $truth * (1 + $tolerance)"
}

echo +cpu >$cgroups/cgroup.subtree_control
mkdir $cgroups/job-long $cgroups/job-idle
printf '%s\n' 'r101e name=a' '[cgroups]' 'path job-*' 'r201e name=cycles' >/tmp/cgroups.conf
start_agent /tmp/cgroups.conf
mkdir $cgroups/job-short
check "a new cgroup gets hardware counters" wait_for 2 cycles_of job-short
work job-long 0 400000000 &
work job-short 1 200000000
wait $!
check "the cycles of a cgroup are within 3% of cpu.stat" agrees_with_cpu_stat job-long
check "the cycles of a second cgroup are within 3% of cpu.stat" agrees_with_cpu_stat job-short
check "an idle cgroup has a true zero" is 0 cycles_of job-idle
check "system-wide counters run at duty 1 beside those of cgroups" never_multiplexed a
offline 1
online 1
sleep 0.2
work job-short 1 200000000
check "a cgroup is counted on a CPU that has been offline" agrees_with_cpu_stat job-short
competitor=$(hog 1 $every_counter)
work job-short 1 200000000
cycles_of job-short >/dev/null
sleep 0.3
check "a cgroup that ran with no counter has no value once it rests" eval '! cycles_of job-short'
kill "$competitor"
check "that cgroup has a value again once it has run with a counter" \
    wait_for 5 eval 'work job-short 1 20000000 && cycles_of job-short'
rmdir $cgroups/job-short
mkdir $cgroups/job-short
check "a cgroup made again starts from zero" wait_for 2 is 0 cycles_of job-short

{ four_events && printf '%s\n' '[cgroups]' 'path job-*' 'r501e name=cycles'; } >/tmp/cgroups.conf
start_agent /tmp/cgroups.conf
work job-long 1 100000000000 2>/dev/null &
check "system-wide counters come first when counters run short" \
    wait_for 3 eval 'sleep 0.2 && never_multiplexed a b c d'
echo 1 >$cgroups/job-long/cgroup.kill
wait $! 2>/dev/null

# Unscaled, these would be half. The emulator loses some cycles at each turn, and more on a busy host.
printf '%s\n' '[cgroups]' 'path outer' 'path outer/*' 'r101e name=cycles' r201e r301e r401e >/tmp/cgroups.conf
mkdir $cgroups/outer $cgroups/outer/inner
start_agent /tmp/cgroups.conf
wait_for 2 cycles_of inner
work outer/inner 1 400000000
check "a cgroup that takes turns with its parent is scaled" agrees_with_cpu_stat outer/inner 0.15
mkdir $cgroups/outer/brief
rmdir $cgroups/outer/inner
wait_for 2 cycles_of brief
work outer/brief 1 400000000
rmdir $cgroups/outer/brief
wait_for 2 is 1 value status.cgroup.count
check "a cgroup that took turns with a child that has gone is scaled" agrees_with_cpu_stat outer 0.15
