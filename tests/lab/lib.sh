# shellcheck shell=bash disable=SC2154
# For the lab's tests, after tests/lib.sh.

# in_guest GUEST CASES...: boots once and runs each of cases/CASES.sh. A line that the guest starts
# with `@NAME ` goes to the file $scratch/GUEST/NAME and not to the output.
in_guest() {
    local guest=$1 dir=$scratch/$1 name
    shift
    mkdir -p "$dir"
    {
        echo '. /lab.sh'
        for name in common "$@"; do
            cat "tests/lab/cases/$name.sh"
        done
    } >"$dir/script"
    echo 'exit 0' >>"$dir/script"
    LAB_TIMEOUT=${LAB_TIMEOUT:-540} tests/lab/run "$guest" "$dir/script" 2>&1 |
        awk -v dir="$dir" '
            /^@[a-z.]+ / { print substr($0, length($1) + 2) >(dir "/" substr($1, 2)); next }
            /^FAIL: / { failed = 1 }
            { print; fflush() }
            END { exit failed }'
    local statuses=("${PIPESTATUS[@]}")
    failures=$((failures + statuses[1]))
    check "$guest: the guest boots and runs its cases to the end" same "${statuses[0]}" 0
}

# needs COMMAND: ends the test with a SKIP unless the command is installed.
needs() {
    command -v "$1" >/dev/null && return
    skip "the cases that run under $1" "it is not installed; see tests/lab/packages"
    finish
}

plan_table() {
    sed -n '/^Plan: /,/^Multiplexing: /p'
}

same_plan() {
    local dir=$scratch/$1
    ln -s "$PWD/conf/families" "$dir"
    grep '^perfevent\.' "$dir/plan" >/dev/null && ! grep '^error' "$dir/plan" &&
        diff <(plan_table <"$dir/plan") \
            <("$BUILD/pmdaperfevent" --check --machine "$dir/capture" -c "$dir/replay.conf" | plan_table)
}

# replays_on_host GUEST: after the guest has run cases/replay.sh.
replays_on_host() {
    check "$1: --capture, replayed on the host, gives the guest's own plan" same_plan "$1"
}
