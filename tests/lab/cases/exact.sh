# shellcheck shell=dash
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
    holds "$counted >= $length * (1 - $2) && $counted <= $length * (1 + $2)"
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
