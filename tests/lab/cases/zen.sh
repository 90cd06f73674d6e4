# shellcheck shell=dash
# zen2 to zen5: libpfm detects the emulated CPU, but the kernel has no core PMU for it.

case $LAB_GUEST in
zen2) family=amd64_fam17h ;;
zen3 | zen4) family=amd64_fam19h ;;
zen5) family=amd64_fam1ah ;;
esac
table=${family}_$LAB_GUEST

# Without privilege there is no trial count, which a pretended PMU would fail.
plan_of() {
    printf '%s\n' "$@" >/tmp/zen.conf
    su user -c 'pmdaperfevent --check -c /tmp/zen.conf'
}

for section in $family $table; do
    check "[$section] is known to be this CPU, and skipped only for want of a PMU" \
        says "^Skipped \[$section\].*hypervisor gives no PMU" plan_of "[$section]" cycles
done
printf '%s\n' "[$table]" cycles '[perf]' cpu-clock >/tmp/zen.conf
start_agent /tmp/zen.conf
check "[perf] counts below a section that has no PMU" valued_on hwcounters.cpu_clock.value cpu0 cpu1
check "the log lists this CPU's section names" says " $family .* $table " agent_log
if [ "$LAB_GUEST" = zen5 ]; then
    check "the log says that libpfm has no table" says 'libpfm has no table' agent_log
    check "--list says that libpfm has no table, and what still works" \
        says 'libpfm has no table.*raw codes' pmdaperfevent --list
fi
stop_pmcd

# Lay the directory that the driver would give over sysfs, leaving libpfm's detection real.
devices=/sys/bus/event_source/devices
mkdir -p /tmp/devices/cpu/format
echo 4 >/tmp/devices/cpu/type
echo config:0-7,32-35 >/tmp/devices/cpu/format/event
echo config:8-15 >/tmp/devices/cpu/format/umask
mount --bind /tmp/devices $devices
for section in $family $table; do
    event=RETIRED_INSTRUCTIONS
    [ "$LAB_GUEST" = zen5 ] && event=cpu/event=0xc0/
    check "given a core PMU, [$section] matches and $event is 0xc0" \
        says '^perfevent.hwcounters.n +cpu +4 +0xc0 ' plan_of "[$section]" "$event name=n"
done
umount $devices
