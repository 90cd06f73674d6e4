# shellcheck shell=dash
# x86-uncore: Intel's own cstate and uncore drivers, on two sockets of four CPUs. The emulator's
# registers read 0, so it is running time that shows a counter to be alive.

# alive NAME SOCKETS: the event's running time grows in exactly that many instances.
alive() {
    { values "raw.$1.running" && values "raw.$1.running"; } | awk -v sockets="$2" '
        { print; if ($2 in before && $3 > before[$2]) alive++; before[$2] = $3 }
        END { exit alive != sockets || NR != 2 * sockets }'
}

cat >/tmp/uncore.conf <<'END'
cstate_pkg/c2-residency/ name=sleep
uncore_iio_*/event=0x1/ name=io
END
start_agent /tmp/uncore.conf
check "an event of a PMU whose module is not loaded does not count" \
    is 0 value status.event.counting sleep
insmod /lib/modules/intel-cstate.ko
check "a PMU whose module loads late is counted, once for each socket" \
    wait_for 5 valued_on hwcounters.sleep.value cpu0 cpu4
insmod /lib/modules/intel-uncore.ko
check "a wildcard takes in boxes that appear late" wait_for 5 valued_on hwcounters.io.value cpu0 cpu4
check "a wildcard opens each of six boxes once a socket, and no free-running box" \
    wait_for 5 is 14 open_counters

offline 4
check "uncore events go on counting when the kernel migrates them" \
    wait_for 2 eval 'alive sleep 2 && alive io 2'
check "migrated events are not opened a second time" is 14 open_counters
offline 5 6 7
check "a socket that is offline has no uncore values" wait_for 2 eval 'alive sleep 1 && alive io 1'
online 7 6 5 4
check "uncore events count again when their socket comes back" \
    wait_for 2 eval 'alive sleep 2 && alive io 2'
check "a socket that comes back leaves no descriptor behind" is 14 open_counters

check "root's reservation yields the uncore PMUs" \
    perfalloc sh -c '. /lab.sh; valued_on hwcounters.io.value'
check "an ordinary user's reservation leaves the uncore PMUs counting" \
    wait_for 2 su user -c 'perfalloc sh -c ". /lab.sh; has_values hwcounters.io.value"'
