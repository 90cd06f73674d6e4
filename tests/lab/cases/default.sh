# shellcheck shell=dash
# POWER and Arm: the shipped configuration, unedited.

all_shares_are_one() {
    values status.event.share | awk '{ print } $NF != 1 { bad = 1 } END { exit bad || !NR }'
}

start_agent
check "the default configuration has no errors" is 0 value status.config.errors
check "the default counts cycles" grows cpu.cycles cpu0
# Without icount, QEMU's Arm CPU has no instruction counter.
[ "$LAB_GUEST" = neoverse-n1 ] || check "the default counts instructions" grows cpu.instructions cpu0
sleep 0.2
check "the default runs at duty 1" all_shares_are_one
check "the default's cycles are within 5% of the truth" \
    thrice polls_true 0.05 "$(nproc)" -i 1000 -t 1000 perfevent.cpu.cycles
check "--check passes on the default" pmdaperfevent --check

case $LAB_GUEST in
power*)
    printf '%s\n' "[$LAB_GUEST]" PM_CYC PM_INST_CMPL >/tmp/pair.conf
    start_agent /tmp/pair.conf
    check "PM_CYC and PM_INST_CMPL both run at duty 1, with no include" \
        never_multiplexed PM_CYC PM_INST_CMPL
    check "PM_CYC and PM_INST_CMPL both count" \
        eval 'grows hwcounters.PM_CYC.value cpu0 && grows hwcounters.PM_INST_CMPL.value cpu0'
    ;;
esac
