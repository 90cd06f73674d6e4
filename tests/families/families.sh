# shellcheck shell=bash
# What the tests of the family files share. BUILD is set.

# rows FILE: a table of this directory without its comments and blank lines.
rows() {
    grep -Ev '^(#|$)' "tests/families/$1"
}

# write_cpus DIRECTORY: writes NAME.txt there for each CPU in cpus.txt.
write_cpus() {
    local name machine script
    while read -r name machine _ script; do
        sed -E "$script" "tests/machines/$machine.txt" >"$1/$name.txt"
    done < <(rows cpus.txt)
}

# plan MACHINE_FILE LINE...: the JSON of --check, for the family files followed by these lines.
plan() {
    local machine=$1 config
    shift
    config=$(mktemp "${scratch:?}/conf.XXXXXX")
    printf '%s\n' "include $PWD/conf/families/*.conf" "$@" >"$config"
    "$BUILD/pmdaperfevent" -c "$config" --check --json --machine "$machine"
}

# default_plan NAME: --check of the default configuration on tests/machines/NAME.txt. What depends
# on the checkout's path, on line numbers or on the installed libpfm is taken out.
default_plan() {
    local text
    text=$("$BUILD/pmdaperfevent" -c conf/perfevent.conf --check --machine "tests/machines/$1.txt" 2>&1)
    sed -E -e '/^libpfm /d' -e 's/\.conf:[0-9]+/.conf/g' <<<"${text//"$(pwd -P)/"/}"
}
