# shellcheck shell=dash
# x86-numa: which reads a fetch causes, as the kernel sees them.

wakeups() {
    local pid
    for pid in $(pidof pmdaperfevent); do
        cat "/proc/$pid"/task/*/status
    done | awk '/ctxt_switches/ { sum += $2 } END { print sum }'
}

stays_asleep() {
    local before
    before=$(wakeups)
    is 0 counter_reads sleep 2 && is "$before" wakeups
}

cat >/tmp/cost.conf <<'END'
{cpu-clock name=a, minor-faults name=b, major-faults name=c}
{context-switches name=d, cpu-migrations name=e}
{page-faults name=f, alignment-faults name=g} 20-21
END
start_agent /tmp/cost.conf
wait_for 5 is 164 value active
everywhere=$(seq 0 31 | sed 's/^/cpu/' | xargs)

check "fetching everything reads each group once on each of its CPUs" \
    is "66 $everywhere" counter_reads values hwcounters
check "fetching one metric reads only its group" \
    is "32 $everywhere" counter_reads values hwcounters.d.value
check "fetching two members of a group reads it once, on its own CPUs" \
    is '2 cpu20 cpu21' counter_reads values hwcounters.f.value hwcounters.g.value
check "fetching one instance reads only that CPU" \
    is '1 cpu5' counter_reads pmval -r -s 1 -i cpu5 perfevent.hwcounters.a.value
check "fetching the version reads nothing" is 0 counter_reads values version
check "with nobody asking, the agent reads nothing and does not wake" wait_for 3 stays_asleep
