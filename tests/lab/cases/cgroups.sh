# shellcheck shell=dash disable=SC2034,SC2086,SC2154
# POWER: cycles per cgroup.

# work CGROUP CPU INSTRUCTIONS
work() {
    in_cgroup "$1" "$2" loop "$3"
}

# While the cgroup is busy, the four system-wide events on its CPU run for all of the time.
system_wide_first() {
    local meanwhile='work job-long 1 200000000'
    never_multiplexed a b c d
}

echo +cpu >$cgroups/cgroup.subtree_control
mkdir $cgroups/job-long $cgroups/job-idle
printf '%s\n' 'r101e name=a' '[cgroups]' 'path job-*' 'r201e name=cycles' >/tmp/cgroups.conf
start_agent /tmp/cgroups.conf
mkdir $cgroups/job-short
check "a new cgroup gets hardware counters" wait_for 2 cgroup_value cycles job-short
work job-long 0 400000000 &
work job-short 1 200000000
wait $!
check "the cycles of a cgroup are within 1% of cpu.stat" agrees_with_cpu_stat job-long 0.01
check "the cycles of a second cgroup are within 1% of cpu.stat" agrees_with_cpu_stat job-short 0.01
check "an idle cgroup has a true zero" is 0 cgroup_value cycles job-idle
check "system-wide counters run at duty 1 beside those of cgroups" never_multiplexed a
offline 1
online 1
sleep 0.2
work job-short 1 200000000
check "a cgroup is counted on a CPU that has been offline" agrees_with_cpu_stat job-short 0.01
competitor=$(hog 1 $every_counter)
work job-short 1 200000000
cgroup_value cycles job-short >/dev/null
sleep 0.3
check "a cgroup that ran with no counter has no value once it rests" eval '! cgroup_value cycles job-short'
kill "$competitor"
check "that cgroup has a value again once it has run with a counter" \
    wait_for 5 eval 'work job-short 1 20000000 && cgroup_value cycles job-short'
rmdir $cgroups/job-short
mkdir $cgroups/job-short
check "a cgroup made again starts from zero" wait_for 2 is 0 cgroup_value cycles job-short

# Each burst is over before the fetch, and the cgroup is still idle when the agent looks again.
competitor=$(hog -u 1 $four_codes $four_codes)
for _ in 1 2 3; do
    work job-short 1 400000000
    cgroup_value cycles job-short >/dev/null
    sleep 0.3
done
check "a cgroup that runs in bursts beside another tool is scaled" agrees_with_cpu_stat job-short 0.05
kill "$competitor"

{ four_events && printf '%s\n' '[cgroups]' 'path job-*' 'r501e name=cycles'; } >/tmp/cgroups.conf
start_agent /tmp/cgroups.conf
check "system-wide counters come first when counters run short" wait_for 3 system_wide_first

# Unscaled, these would be half.
printf '%s\n' '[cgroups]' 'path outer' 'path outer/*' 'r101e name=cycles' r201e r301e r401e >/tmp/cgroups.conf
mkdir $cgroups/outer $cgroups/outer/inner
start_agent /tmp/cgroups.conf
wait_for 2 cgroup_value cycles inner
work outer/inner 1 400000000
check "a cgroup that takes turns with its parent is scaled" agrees_with_cpu_stat outer/inner 0.03
mkdir $cgroups/outer/brief
rmdir $cgroups/outer/inner
wait_for 2 cgroup_value cycles brief
work outer/brief 1 400000000
rmdir $cgroups/outer/brief
wait_for 2 is 1 value status.cgroup.count
check "a cgroup that took turns with a child that has gone is scaled" agrees_with_cpu_stat outer 0.03
