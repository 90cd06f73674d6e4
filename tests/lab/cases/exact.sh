# shellcheck shell=dash disable=SC2154
# arm-exact: the emulator counts every instruction, so a loop's length is the truth.

length=1000000000

# gain METRIC N: around a loop of N instructions.
gain() {
    local before
    before=$(value "$1" cpu0)
    loop "$2"
    echo $(($(value "$1" cpu0) - before))
}

# The clients that read the metric are counted too. An empty loop shows by how much.
# reports_loop METRIC TOLERANCE
reports_loop() {
    gain "$1" 2 >/dev/null
    counted=$(($(gain "$1" $length) - $(gain "$1" 2)))
    within "$2" "$counted" $length
}

echo 'instructions:u name=user' >/tmp/exact.conf
start_agent /tmp/exact.conf
check "a loop of known length is reported within 0.1%" reports_loop hwcounters.user.value 0.001
note "a loop of $length instructions was reported as $counted"

start_agent
check "the default configuration reports a loop and its timer interrupts within 0.5%" \
    reports_loop cpu.instructions 0.005
note "with kernel time, as $counted"

{ echo 'instructions:u name=user' && printf 'r%s\n' 3 4 10 12 13 14 15 16 17 19 1b; } >/tmp/exact.conf
start_agent /tmp/exact.conf
wait_for 5 says multiplexed value status.event.state user
check "a multiplexed loop is reported within 5%" reports_loop hwcounters.user.value 0.05
note "multiplexed, as $counted"

echo +cpu >"$cgroups/cgroup.subtree_control"
mkdir "$cgroups/job-long" "$cgroups/job-short"
printf '%s\n' '[cgroups]' 'path job-*' 'instructions:u name=user' 'r11 name=cycles' >/tmp/exact.conf
start_agent /tmp/exact.conf
wait_for 5 cgroup_value user job-long && wait_for 5 cgroup_value user job-short
in_cgroup job-long 0 loop $length &
in_cgroup job-short 0 loop $((length / 2))
wait $!
check "of two cgroups that share a CPU, the first gets its own loop within 0.1%" \
    within 0.001 "$(cgroup_value user job-long)" $length
check "of two cgroups that share a CPU, the second gets its own loop within 0.1%" \
    within 0.001 "$(cgroup_value user job-short)" $((length / 2))
check "the cycles of a cgroup are within 0.5% of cpu.stat" agrees_with_cpu_stat job-short 0.005
note "loops of $length and $((length / 2)) in two cgroups were reported as" \
    "$(cgroup_value user job-long) and $(cgroup_value user job-short)"
