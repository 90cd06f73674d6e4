# shellcheck shell=dash disable=SC2046
# x86-numa: CPUs 0-15 are node and socket 0, and CPUs 16-31 node and socket 1.

cpus() {
    seq "$@" | sed 's/^/cpu/'
}

# The two round-robin events each have one CPU on each node, and share none.
spread_over_nodes() {
    values hwcounters.first.value hwcounters.second.value | awk '
        { print; cpu = substr($2, 4) + 0; places[$1 " " (cpu >= 16)]++; used[cpu]++ }
        END { exit !(NR == 4 && length(places) == 4 && length(used) == 4) }'
}

sockets_are_sums() {
    values cpu.context_switches socket.context_switches host.context_switches | awk '
        { print }
        /^cpu/ { sum[substr($2, 4) + 0 >= 16] += $3 }
        /^socket/ { got[substr($2, length($2))] = $3; sockets++ }
        /^host/ { host = $3 }
        END { exit !(sockets == 2 && sum[1] > 0 && got[0] == sum[0] && got[1] == sum[1] &&
                     host == sum[0] + sum[1]) }'
}

cat >/tmp/numa.conf <<'END'
include families/*.conf
use base
cpu-clock name=everywhere
task-clock node name=per_node
minor-faults node_rr name=first
major-faults node_rr name=second
alignment-faults 17-19 name=listed
END

offline 1 2 16 17 31
start_agent /tmp/numa.conf
wait_for 5 has_values host.context_switches
check "with sparse CPUs, an event counts on just those that are online" \
    wait_for 5 valued_on hwcounters.everywhere.value cpu0 $(cpus 3 15) $(cpus 18 30)
check "with sparse CPUs, node takes the first online CPU of each node" \
    wait_for 5 valued_on hwcounters.per_node.value cpu0 cpu18
check "with sparse CPUs, node_rr spreads events over each node" wait_for 5 spread_over_nodes
check "with sparse CPUs, a list counts on its online CPUs" \
    wait_for 5 valued_on hwcounters.listed.value cpu18 cpu19
check "with sparse CPUs, an instance's id and label are its CPU's number" \
    says 'inst \[18 or "cpu18"\] labels .*"cpu":18[,}]' pminfo -l perfevent.hwcounters.per_node.value
check "with sparse CPUs, each socket is the sum of its own CPUs" sockets_are_sums

check "perf_event_paranoid is still 3" is 3 cat /proc/sys/kernel/perf_event_paranoid
check "the server runs as pcp" says '^Uid:(.900){4}$' cat "/proc/$(agent_pid)/status"
check "the server has no capabilities" says '^CapPrm:.0+$' cat "/proc/$(agent_pid)/status"
online 1 2 16 17 31
check "CPUs that come online count, though the server has dropped its privileges" \
    wait_for 5 valued_on hwcounters.everywhere.value $(cpus 0 31)
echo 'emulation-faults name=added' >>/etc/pcp/perfevent/perfevent.conf
check "an event added to the file counts, though the server has dropped its privileges" \
    wait_for 5 valued_on hwcounters.added.value $(cpus 0 31)

start_agent /tmp/numa.conf
check "node takes the first CPU of each node" wait_for 5 valued_on hwcounters.per_node.value cpu0 cpu16
check "node_rr spreads events over each node" wait_for 5 spread_over_nodes
check "each socket is the sum of its own CPUs" wait_for 5 sockets_are_sums
offline 16
check "node moves to another CPU of the node when its own goes offline" \
    wait_for 5 valued_on hwcounters.per_node.value cpu0 cpu17
online 16

printf '%s\n' '#!/bin/sh' 'exec su -s /bin/sh pcp -c "exec /usr/local/bin/pmdaperfevent $*"' >/tmp/as-pcp
chmod +x /tmp/as-pcp
start_pmcd /tmp/as-pcp /usr/local/share/perfevent/pmns /tmp/numa.conf
check "an agent started without privilege names the paranoid level" \
    wait_for 5 says 'perf_event_paranoid.* 3' value status.event.reason everywhere
check "an agent started without privilege has no values" valued_on hwcounters.everywhere.value

echo cycles >/tmp/cycles.conf
start_agent /tmp/cycles.conf
check "a hardware event in a VM without a PMU is blamed on the hypervisor" \
    says 'hypervisor|virtual' value status.event.reason cycles
