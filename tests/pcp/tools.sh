# shellcheck shell=bash disable=SC2154,SC2034
# What the tests of PCP's tools share. Each runs in a network namespace that has only loopback.

if [[ ! ${PERFEVENT_OWN_NETWORK:-} ]]; then
    PERFEVENT_OWN_NETWORK=1 exec unshare --net "$0" "$@"
fi
ip link set lo up || exit 1

. tests/lib.sh
. tests/system/pmcd.sh
. tests/system/pmproxy.sh

# pmrep runs the first python3 on the path, and only the system's has PCP's modules.
export PATH=/usr/bin:$PATH:$pmcd_binaries PMLOGGER_LOCAL=1 HOME=$scratch
views=$PWD/pmda/views
pcp_version=$(system_setting PCP_VERSION)
known="include $PWD/tests/pcp/known.conf\n"
cpus=$(getconf _NPROCESSORS_ONLN)
sockets=$(sort -u /sys/devices/system/cpu/cpu*/topology/physical_package_id | wc -l)

# serve_views NAME TEXT [OPTION...]: serve, with the views where Install puts them.
serve_views() {
    serve "$@" || return
    local config=$pmcd_dir/var/config
    mkdir -p "$pmcd_dir/etc/pmrep" "$config"/{pmlogconf,pmieconf}/perfevent
    awk -v version="$pcp_version" -f pmda/install/guard.awk "$views/derived/perfevent.conf" \
        >"$config/derived/perfevent.conf"
    cp "$views"/pmrep/* "$pmcd_dir/etc/pmrep"
    cp "$views"/pmlogconf/* "$config/pmlogconf/perfevent"
    cp "$views"/pmieconf/* "$config/pmieconf/perfevent"
    cp -rL "$(system_setting PCP_VAR_DIR)/config/pmieconf/global" "$config/pmieconf"
}

# PCP 5.2's pmrep reads no file but its own unless told.
view_file=()
[[ $pcp_version != 5.[012].* ]] || view_file=(-c "$views/pmrep/perfevent.conf")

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

# all_expected SCOPE... <RESULTS: each line of RESULTS is "SCOPE NAME VALUE". Every ratio that
# ratios.expected has for these scopes must be there, with its value, and no other.
all_expected() {
    awk -v wanted=" $* " -v cpus="$cpus" -v sockets="$sockets" '
        NR == FNR {
            for (i = split(/^[a-z]/ ? $2 : "", scopes, ","); i; i--) {
                if (!index(wanted, " " scopes[i] " "))
                    continue
                key = scopes[i] " " $1
                gsub(/\./, "_", key)
                summed[key] = $4 == "summed"
                expected[key] = $3 * (!summed[key] || scopes[i] == "cpu" ? 1 : scopes[i] == "host" ? cpus : cpus / sockets)
            }
            next
        }
        {
            key = $1 " " $2
            gsub(/\./, "_", key)
            seen[key] = 1
            # A rate is over an interval that the client measures. That of a cgroup depends on its work.
            if (!(key in expected) || $3 !~ /^[0-9]/)
                wrong = 1
            else if (summed[key] && $1 == "cgroup")
                wrong = $3 <= 0
            else
                wrong = ($3 / expected[key] - 1) ^ 2 > (summed[key] ? 0.1 : 0.002) ^ 2
            if (wrong && ++failed)
                print key ": got " $3 ", expected " expected[key]
        }
        END {
            for (key in expected)
                if (!(key in seen) && ++failed)
                    print key ": no value"
            exit failed > 0
        }' tests/pcp/ratios.expected -
}

# last_ratios PMREP_ARGUMENT...: "SCOPE NAME VALUE" for each value in the last sample.
last_ratios() {
    pmrep -o csv -P 9 -G "$@" | awk -F, '
        NR == 1 { gsub(/"|perfevent\.ratio\./, ""); split($0, names) }
        END {
            for (i = 2; i <= NF; i++) {
                sub(/[-[].*/, "", names[i])
                sub(/\./, " ", names[i])
                if ($i != "" && names[i] != "withheld")
                    print names[i], $i
            }
        }'
}
