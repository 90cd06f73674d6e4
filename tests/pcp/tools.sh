# shellcheck shell=bash disable=SC2154,SC2034
# What the tests of PCP's tools share. Each runs in a network namespace that has only loopback.

if [[ ! ${PERFEVENT_OWN_NETWORK:-} ]]; then
    PERFEVENT_OWN_NETWORK=1 exec unshare --net "$0" "$@"
fi
ip link set lo up || exit 1

. tests/lib.sh
. tests/system/pmcd.sh

# pmrep runs the first python3 on the path, and only the system's has PCP's modules.
export PATH=/usr/bin:$PATH:$pmcd_binaries PMLOGGER_LOCAL=1 HOME=$scratch
views=$PWD/pmda/views
known="include $PWD/tests/pcp/known.conf\n"
cpus=$(getconf _NPROCESSORS_ONLN)

# serve_views NAME TEXT [OPTION...]: serve, with the views where Install puts them.
serve_views() {
    serve "$@" || return
    local config=$pmcd_dir/var/config
    mkdir -p "$pmcd_dir/etc/pmrep" "$config"/{pmlogconf,pmieconf}/perfevent
    cp "$views"/derived/* "$config/derived"
    cp "$views"/pmrep/* "$pmcd_dir/etc/pmrep"
    cp "$views"/pmlogconf/* "$config/pmlogconf/perfevent"
    cp "$views"/pmieconf/* "$config/pmieconf/perfevent"
}

# background LOG COMMAND...: runs until the test ends, or until `stop $!`.
background() {
    "${@:2}" </dev/null >"$1" 2>&1 &
    at_exit stop $!
}

stop() {
    jobs -p | grep -qx "$1" || return 0
    kill "$1" 2>/dev/null
    wait "$1" 2>/dev/null
    return 0
}

# Sets $top to a new cgroup's name and $cgroups to its directory. Fails where cgroups cannot be counted.
make_cgroups() {
    local mount
    mount=$(findmnt -n -o TARGET -t cgroup2 | head -n 1)
    top=${scratch##*/} cgroups=$mount/${scratch##*/}
    [[ $mount ]] && ! grep -q '^cgroup .*perf_event' /proc/mounts && mkdir "$cgroups" || return
    at_exit wait_for 10 find "$cgroups" -depth -type d -delete
}

# tick CGROUP: runs a little there, fifty times a second, until the test ends.
tick() {
    mkfifo "$scratch/tick.$((++ticks))"
    # shellcheck disable=SC2016
    background /dev/null bash -c 'while :; do read -rt 0.02 <>"$1"; done' - "$scratch/tick.$ticks"
    echo $! >"$cgroups/$1/cgroup.procs"
}

# start_pmproxy [SETTING...]: sets $proxy to its URL. Each SETTING is a line of pmproxy.conf.
start_pmproxy() {
    local port
    port=$(free_port)
    proxy=http://127.0.0.1:$port
    printf '%s\n' '[pmproxy]' 'secure.enabled = false' "$@" >"$scratch/pmproxy.conf"
    background "$scratch/pmproxy.log" pmproxy -f -A -U root -l - -c "$scratch/pmproxy.conf" \
        -i 127.0.0.1 -p "$port" -s "$scratch/pmproxy.socket"
    wait_for 20 get "$proxy/series/ping" -o /dev/null --no-fail
}

get() { curl --noproxy '*' -fsS -m 20 "$@"; }
