# shellcheck shell=dash
# POWER and Arm: the scenarios that tests/sim/scenarios.test runs on the simulated kernel.

stop_pmcd
scenarios --real >/tmp/scenarios.out 2>&1
status=$?
cat /tmp/scenarios.out
check "the real kernel behaves as the simulated one does" same $status 0
