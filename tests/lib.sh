# shellcheck shell=bash
# What every shell test sources. Each case prints one line: PASS, FAIL or SKIP, and the behaviour.

export LC_ALL=C
umask 022
BUILD=$(realpath -m "${BUILD:-build}")
failures=0
exit_commands=()

# Removed at exit. Other users may read it, because the agent runs as one of them.
scratch=$(mktemp -d "${TMPDIR:-/tmp}/perfevent-test.XXXXXX") || exit 1
chmod 755 "$scratch"

# at_exit COMMAND...: runs the command when the test ends, however it ends. The latest goes first.
at_exit() {
    exit_commands=("$(printf '%q ' "$@")" "${exit_commands[@]}")
}

run_exit_commands() {
    local command commands=("${exit_commands[@]}")
    exit_commands=()
    for command in "${commands[@]}"; do
        eval "$command"
    done
}

trap 'run_exit_commands; rm -rf --one-file-system "$scratch"' EXIT
trap 'exit 1' HUP INT TERM

# check BEHAVIOUR COMMAND...: passes if the command succeeds, and otherwise shows its output.
# The command runs in this shell, so a function may set variables and start servers.
check() {
    local check_behaviour=$1 check_output
    shift
    check_output=$(mktemp "$scratch/check.XXXXXX")
    if "$@" >"$check_output" 2>&1; then
        echo "PASS: $check_behaviour"
    else
        echo "FAIL: $check_behaviour"
        tail -n 40 "$check_output" | sed 's/^/    /'
        failures=$((failures + 1))
        return 1
    fi
}

# skip BEHAVIOUR WHY
skip() {
    echo "SKIP: $1 ($2)"
}

# wait_for SECONDS COMMAND...: repeats the command until it succeeds. Shows its last output only.
wait_for() {
    local wait_limit=$1 wait_until=$((SECONDS + $1)) wait_output=$scratch/wait.$BASHPID.${#FUNCNAME[@]}
    shift
    until "$@" >"$wait_output" 2>&1; do
        if ((SECONDS > wait_until)); then
            cat "$wait_output"
            echo "still failing after $wait_limit s: $*" >&2
            return 1
        fi
        sleep 0.05
    done
    cat "$wait_output"
}

# same GOT EXPECTED
same() {
    [[ $1 == "$2" ]] || {
        printf 'got:      %s\nexpected: %s\n' "$1" "$2"
        return 1
    }
}

# contains TEXT PART
contains() {
    [[ $1 == *"$2"* ]] || {
        printf 'got:      %s\nexpected: ...%s...\n' "$1" "$2"
        return 1
    }
}

# near GOT EXPECTED PERCENT: both are numbers, and differ by at most that share of the second.
near() {
    awk -v got="$1" -v expected="$2" -v percent="$3" 'BEGIN {
        if (got ~ /[0-9]/ && expected ~ /[0-9]/ && (got - expected) ^ 2 <= (expected * percent / 100) ^ 2)
            exit 0
        print "got " got ", expected " expected " within " percent "%"
        exit 1
    }'
}

# fails COMMAND...
fails() {
    ! "$@"
}

# Cleans up, which may itself fail a case, and ends the test.
finish() {
    run_exit_commands
    exit $((failures > 0))
}
