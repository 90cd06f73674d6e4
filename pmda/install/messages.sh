# shellcheck shell=bash
# How the Install and Remove scripts report trouble.

warn() {
    echo "${0##*/}: $*" >&2
}

die() {
    warn "$@"
    exit 1
}

# die_with FILE MESSAGE: for a tool that failed, whose output is in FILE.
die_with() {
    tail -n 30 "$1" >&2
    die "$2"
}
