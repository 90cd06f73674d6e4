# shellcheck shell=dash disable=SC2034
# Comes before every file of cases: what each guest's PMU is like, and shared assertions.

# every_counter  raw codes that together fill the PMU
# all_but_two    raw codes that leave two general counters
# four_codes     distinct codes that each take a general counter
# timed          those of the four, named a to d, that the emulator counts at one a nanosecond
# too_many       one code more than the PMU can count at once
case $LAB_GUEST in
power*)
    # QEMU looks only at the selector, so 0x1e counts cycles whatever the unit field says.
    every_counter='1e 1e 1e 1e 500fa 600f4'
    all_but_two='1e 1e'
    four_codes='101e 201e 301e 401e'
    timed='a b c d'
    too_many='101e 201e 301e 401e 501e'
    ;;
*)
    every_counter='11 21 22 23 24 19 1b'
    all_but_two='11 21 22 23 24'
    four_codes='11 3 4 10'
    timed=a
    too_many='11 3 4 10 12 13 14 15'
    ;;
esac

four_events() {
    local code
    set -- a b c d
    for code in $four_codes; do
        echo "r$code name=$1"
        shift
    done
}

timed_metrics() {
    local name
    for name in $timed; do
        echo "perfevent.hwcounters.$name.value"
    done
}

# four_count_on INSTANCE...: each of the four events has values there and nowhere else.
four_count_on() {
    local name instance expected=
    for name in a b c d; do
        for instance; do
            expected="${expected}hwcounters.$name.value $instance;"
        done
    done
    same "$(values hwcounters.a.value hwcounters.b.value hwcounters.c.value hwcounters.d.value |
        awk '{ printf "%s %s;", $1, $2 }')" "$expected"
}

is() {
    local expected="$1"
    shift
    same "$("$@")" "$expected"
}

# grows METRIC [INSTANCE]
grows() {
    local before after
    before=$(value "$@") && after=$(value "$@") && holds "$after > $before"
}

# never_multiplexed NAME...: over a new interval, every event ran for all the time it was enabled.
# The command in $meanwhile, if any, fills the interval.
never_multiplexed() {
    local name
    for name; do
        shift
        set -- "$@" "raw.$name.enabled" "raw.$name.running"
    done
    { values "$@" && ${meanwhile:-sleep 0.1} && values "$@"; } | awk -v metrics=$# '
        { key = $1 " " $2; gain[key] = $3 - gain[key]; if (!seen[$1]++) found++ }
        END {
            for (key in gain) {
                print key, gain[key]
                other = key
                if (sub(/\.enabled /, ".running ", other) && !(gain[key] > 0 && gain[key] == gain[other]))
                    bad = 1
            }
            exit bad || found != metrics
        }'
}

# truth_within TOLERANCE LINES FILE: the poller's report has that many lines, all near the truth.
truth_within() {
    cat "$3"
    awk -F 'truth=' -v tolerance="$1" -v lines="$2" '
        NF == 2 && $2 >= 1 - tolerance && $2 <= 1 + tolerance { good++ }
        END { exit good != lines || NR != lines }' "$3"
}

# thrice COMMAND...: for a measurement, which a stall of the host can spoil once or twice.
thrice() {
    "$@" || "$@" || "$@"
}

# polls_true TOLERANCE LINES POLLER_ARGUMENT...: leaves the poller's report in /tmp/polled.
polls_true() {
    local tolerance="$1" lines="$2"
    shift 2
    poller "$@" >/tmp/polled 2>&1
    truth_within "$tolerance" "$lines" /tmp/polled
}

truth_range() {
    sed -n 's/.*truth=//p' "$1" | sort -n |
        awk 'NR == 1 { low = $1 } END { printf "%.1f-%.1f%% of the truth", low * 100, $1 * 100 }'
}

cgroups=/sys/fs/cgroup

# in_cgroup CGROUP CPU COMMAND...
in_cgroup() {
    local procs="$cgroups/$1/cgroup.procs" cpu="$2"
    shift 2
    taskset -c "$cpu" sh -c "echo \$\$ >$procs && exec \"\$@\"" sh "$@"
}

# cgroup_value EVENT CGROUP
cgroup_value() {
    values "cgroup.events.$1" | awk -v name="$2" '$2 ~ name "$" { print $3; found = 1 } END { exit !found }'
}

# within TOLERANCE GOT TRUTH
within() {
    holds "$2 >= $3 * (1 - $1) && $2 <= $3 * (1 + $1)"
}

# agrees_with_cpu_stat CGROUP TOLERANCE: a cycle is a nanosecond, so cpu.stat holds the truth.
agrees_with_cpu_stat() {
    local counted
    counted=$(cgroup_value cycles "$1") &&
        within "$2" "$counted" "$(awk '/^usage_usec/ { print $2 "000" }' "$cgroups/$1/cpu.stat")"
}
