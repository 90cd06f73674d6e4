# shellcheck shell=bash disable=SC2154
# A private pmproxy in front of the pmcd in use. Source tests/system/pmcd.sh first.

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

get() { curl --noproxy '*' -fsS -m 20 "$@"; }

# start_pmproxy [SETTING...]: sets $proxy to its URL. Each SETTING is a line of pmproxy.conf.
# With none, it looks for neither Redis nor archives.
start_pmproxy() {
    local port
    port=$(free_port)
    proxy=http://127.0.0.1:$port
    (($#)) || set -- 'redis.enabled = false' '[redis]' 'enabled = false' '[discover]' 'enabled = false'
    printf '%s\n' '[pmproxy]' 'secure.enabled = false' "$@" >"$pmcd_dir/etc/pmproxy.conf"
    background "$pmcd_dir/log/pmproxy.log" "$pmcd_binaries/pmproxy" -f -A -U root -l - \
        -c "$pmcd_dir/etc/pmproxy.conf" -i 127.0.0.1 -p "$port" -s "$pmcd_dir/run/pmproxy.socket"
    wait_for 20 get "$proxy/series/ping" -o /dev/null --no-fail
}
