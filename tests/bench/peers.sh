# shellcheck shell=bash disable=SC2154
# CPU per value delivered, beside node_exporter and perf stat. All count the same 64 tracepoints,
# as those are the only events that node_exporter lets one choose, and are asked 20 times a second.

peer_reads=40

# cpu_us PID: of all its threads.
cpu_us() { cat "/proc/$1"/task/*/schedstat | awk '{ sum += $1 } END { printf "%d\n", sum / 1000 }'; }

# with_tracefs COMMAND...: becomes the command. node_exporter looks under debugfs.
with_tracefs() {
    exec unshare --mount sh -c '{ mount -t tracefs none /sys/kernel/tracing
        mount -t debugfs none /sys/kernel/debug; } 2>/dev/null; exec "$@"' - "$@"
}

# record_cost SIDE VALUES_PER_READ CPU_US_PER_READ
record_cost() {
    expect_values peers "$2"
    sample "64 events, CPU per value, pmcd included" us "$1" "$(calculate "$3 / $2")"
}

cost_through_pmcd() {
    local pid values cpus options=()
    pmcd_use "$1"
    for pid in $(pmcd_pid) $(agent_pids); do options+=(-p "$pid"); done
    read -r values _ cpus < <("$probe" -n $peer_reads -w 50 "${options[@]}" "${all_values[@]}")
    record_cost "$1" "$values" "(${cpus// /+})"
}

scrape_exporter() { get -o "$scratch/scrape" "http://127.0.0.1:$exporter_port/metrics"; }

# It also serves five software events that cannot be turned off; its cost is shared over those too.
cost_of_exporter() {
    local before read chosen all
    before=$(cpu_us "$exporter")
    for ((read = 0; read < peer_reads; read++)); do
        sleep 0.05
        scrape_exporter || die "node_exporter does not answer"
    done
    chosen=$(tr : _ <"$scratch/tracepoints" | sed 's/.*/node_perf_&{/' | grep -c -F -f - "$scratch/scrape")
    all=$(grep -c '^node_perf_' "$scratch/scrape")
    record_cost node_exporter "$chosen" "($(cpu_us "$exporter") - $before) / $peer_reads * $chosen / $all"
}

# Leaves out its start and its end.
cost_of_perf() {
    local pid before lines after output=$scratch/perf.out
    : >"$output"
    with_tracefs perf stat -a -A -I 50 -x , -e "$(paste -s -d , "$scratch/tracepoints")" -o "$output" &
    pid=$!
    wait_for 30 grep -q CPU0 "$output" || die "perf stat does not count"
    before=$(cpu_us $pid) lines=$(wc -l <"$output")
    sleep $((peer_reads / 20))
    after=$(cpu_us $pid) lines=$(($(wc -l <"$output") - lines))
    kill $pid
    wait $pid 2>/dev/null
    local values
    values=$(awk -F , '/CPU/ && (first == "" || $1 == first) { first = $1; n++ } END { print n }' "$output")
    record_cost perf "$values" "($after - $before) / $lines * $values"
}

part_peers() {
    local round options
    command -v prometheus-node-exporter perf curl | awk 'END { exit NR < 3 }' ||
        die "install the peers first: $(xargs <tests/bench/peers)"
    tracepoints 64 >"$scratch/tracepoints"
    as_config 1 <"$scratch/tracepoints" >"$scratch/peers.conf"
    pmcd_start ours "$scratch/peers.conf" --tracefs || die "our agent did not start"
    pmcd_start stock "$scratch/peers.conf" --stock --tracefs || die "the stock agent did not start"
    mapfile -t options < <(sed 's/^/--collector.perf.tracepoint=/' "$scratch/tracepoints")
    exporter_port=$(free_port)
    with_tracefs prometheus-node-exporter --web.listen-address="127.0.0.1:$exporter_port" \
        --web.disable-exporter-metrics --collector.disable-defaults --collector.perf \
        "${options[@]}" 2>"$scratch/exporter.log" &
    exporter=$!
    at_exit kill "$exporter"
    wait_for 30 scrape_exporter || die "node_exporter did not start: $(tail -n 3 "$scratch/exporter.log")"
    for ((round = 0; round < (rounds + 1) / 2; round++)); do
        cost_through_pmcd ours
        cost_through_pmcd stock
        cost_of_exporter
        cost_of_perf
    done
    stop_sides
}
