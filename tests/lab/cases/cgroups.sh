# shellcheck shell=dash disable=SC2086,SC2154
# POWER: cycles per cgroup.

# A busy host can stop the emulator in a context switch, after the scheduler has read its clock and
# before perf has. That parts the two by 10 or 20 ms either way, so loads are given in seconds.
# work CGROUP CPU SECONDS
work() {
    in_cgroup "$1" "$2" sh -c "ulimit -t $3 && exec loop 1000000000000" 2>/dev/null
}

echo +cpu >$cgroups/cgroup.subtree_control
mkdir $cgroups/job-long $cgroups/job-idle
printf '%s\n' 'r101e name=a' '[cgroups]' 'path job-*' 'r201e name=cycles' >/tmp/cgroups.conf
start_agent /tmp/cgroups.conf
mkdir $cgroups/job-short
check "a new cgroup gets hardware counters" wait_for 2 cgroup_value cycles job-short
work job-long 0 3 &
work job-short 1 2
wait $!
check "the cycles of a cgroup are within 3% of cpu.stat" agrees_with_cpu_stat job-long 0.03
check "the cycles of a second cgroup are within 3% of cpu.stat" agrees_with_cpu_stat job-short 0.03
check "an idle cgroup has a true zero" is 0 cgroup_value cycles job-idle
check "system-wide counters run at duty 1 beside those of cgroups" never_multiplexed a
offline 1
online 1
sleep 0.2
work job-short 1 1
check "a cgroup is counted on a CPU that has been offline" agrees_with_cpu_stat job-short 0.03
competitor=$(hog 1 $every_counter)
in_cgroup job-short 1 loop 200000000
cgroup_value cycles job-short >/dev/null
sleep 0.3
check "a cgroup that ran with no counter has no value once it rests" eval '! cgroup_value cycles job-short'
kill "$competitor"
check "that cgroup has a value again once it has run with a counter" \
    wait_for 5 eval 'in_cgroup job-short 1 loop 20000000 && cgroup_value cycles job-short'
rmdir $cgroups/job-short
mkdir $cgroups/job-short
check "a cgroup made again starts from zero" wait_for 2 is 0 cgroup_value cycles job-short

{ four_events && printf '%s\n' '[cgroups]' 'path job-*' 'r501e name=cycles'; } >/tmp/cgroups.conf
start_agent /tmp/cgroups.conf
work job-long 1 100 &
check "system-wide counters come first when counters run short" \
    wait_for 3 eval 'sleep 0.2 && never_multiplexed a b c d'
echo 1 >$cgroups/job-long/cgroup.kill
wait $! 2>/dev/null

# Unscaled, these would be half. The emulator loses some cycles at each turn, and more on a busy host.
printf '%s\n' '[cgroups]' 'path outer' 'path outer/*' 'r101e name=cycles' r201e r301e r401e >/tmp/cgroups.conf
mkdir $cgroups/outer $cgroups/outer/inner
start_agent /tmp/cgroups.conf
wait_for 2 cgroup_value cycles inner
work outer/inner 1 2
check "a cgroup that takes turns with its parent is scaled" agrees_with_cpu_stat outer/inner 0.15
mkdir $cgroups/outer/brief
rmdir $cgroups/outer/inner
wait_for 2 cgroup_value cycles brief
work outer/brief 1 2
rmdir $cgroups/outer/brief
wait_for 2 is 1 value status.cgroup.count
check "a cgroup that took turns with a child that has gone is scaled" agrees_with_cpu_stat outer 0.15
