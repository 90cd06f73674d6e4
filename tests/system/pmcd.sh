# shellcheck shell=bash disable=SC2154,SC2034
# Private pmcd servers, each in a PCP tree of its own under $scratch. Source tests/lib.sh first.
#
#     pmcd_start one "$scratch/one.conf"       # our agent; PCP's clients now reach this pmcd
#     pmcd_start two "$scratch/one.conf" --stock
#     pmcd_use one
#     value perfevent.active
#
# These describe the pmcd in use:
#     pmcd_dir     its tree            pmcd_host    for a client's -h
#     pmcd_port    on 127.0.0.1        agent_log, agent_ids, agent_lock    the agent's files

system_conf=${PCP_CONF:-/etc/pcp.conf}
system_setting() { sed -n "s/^$1=//p" "$system_conf"; }

agent=$BUILD/pmdaperfevent
agent_user=$(system_setting PCP_USER)
pmcd_binaries=$(system_setting PCP_BINADM_DIR)
system_pmdas=$(system_setting PCP_PMDAS_DIR)
stock_dir=$(system_setting PCP_PMDASADM_DIR)/perfevent
# Where our package is installed, the stock agent has been moved aside.
stock_agent=$(dpkg-divert --truename "$stock_dir/pmdaperfevent" 2>/dev/null || echo "$stock_dir/pmdaperfevent")
declare -A pmcd_pids pmcd_ports pmcd_mounts

# A port on which nothing listens, below the range that the kernel hands out.
free_port() {
    local port
    while port=$((10000 + SRANDOM % 22000)); do
        grep -qi ":$(printf %04x "$port") " /proc/net/tcp /proc/net/tcp6 2>/dev/null || break
    done
    echo "$port"
}

# pmcd_use NAME: points PCP's clients, perfalloc and the variables above at this tree.
pmcd_use() {
    pmcd_name=$1
    pmcd_dir=$scratch/$1
    pmcd_host=unix:$pmcd_dir/run/pmcd.socket
    pmcd_port=${pmcd_ports[$1]:=$(free_port)}
    agent_log=$pmcd_dir/log/pmcd/perfevent.log
    agent_ids=$pmcd_dir/var/config/pmda/perfevent.ids
    agent_lock=$pmcd_dir/pmdas/perfevent/perflock
    export PCP_CONF=$pmcd_dir/pcp.conf PMCD_SOCKET=${pmcd_host#unix:} PMCD_PORT=$pmcd_port
    export PCP_DERIVED_CONFIG=$pmcd_dir/var/config/derived
}

# pmcd_tree NAME: makes the tree, owned as a real one is, and uses it. An existing one is kept.
pmcd_tree() {
    pmcd_use "$1"
    [[ -d $pmcd_dir ]] && return
    mkdir -p "$pmcd_dir"/{etc,run,tmp/pmlogger,log/pmcd,pmdas/perfevent,sanitizer,var/pmns} \
        "$pmcd_dir"/var/config/{pmda,derived}
    chown -R "$agent_user:" "$pmcd_dir"/{run,tmp,log,var/config/pmda}
    chmod 1777 "$pmcd_dir/sanitizer"
    sed -e "s|^\(PCP_RUN_DIR=\).*|\1$pmcd_dir/run|" -e "s|^\(PCP_LOG_DIR=\).*|\1$pmcd_dir/log|" \
        -e "s|^\(PCP_TMP_DIR=\).*|\1$pmcd_dir/tmp|" -e "s|^\(PCP_VAR_DIR=\).*|\1$pmcd_dir/var|" \
        -e "s|^\(PCP_PMDAS_DIR=\).*|\1$pmcd_dir/pmdas|" \
        -e "s|^\(PCP_SYSCONF_DIR=\).*|\1$pmcd_dir/etc|" \
        -e "s|^\(PCP_PMCDCONF_PATH=\).*|\1$pmcd_dir/etc/pmcd.conf|" "$system_conf" >"$PCP_CONF"
    at_exit pmcd_finish "$1"
}

# write_pmns FILE: pmcd's own names and the agent's, flat, because pmcd does not preprocess.
write_pmns() {
    {
        echo '#define PERFEVENT 127'
        echo '#define PMCD 2'
        sed '/^root[[:space:]]*{/a perfevent' "$(system_setting PCP_VAR_DIR)/pmns/root_pmcd"
        cat "$1"
    } | "$pmcd_binaries/pmcpp" -P >"$pmcd_dir/var/pmns/root"
}

# pmcd_start NAME CONFIG [OPTION...] [-- AGENT_ARGUMENT...]: returns once the agent answers.
#     --stock         the stock agent
#     --tracefs       in a mount namespace with tracefs (and for the stock agent, debugfs)
#     --mount CODE    in a mount namespace, after running this shell code there
#     --wrap WORDS    run the agent under this command, such as strace or prlimit
#     --ipc WORDS     pmcd.conf's IPC fields, in place of "pipe binary"
# The agent reads CONFIG through a link at the default path, so the test may edit it.
pmcd_start() {
    local config binary=$agent pmns=pmda/install/pmns wrap='' ipc='pipe binary' mounts=''
    pmcd_tree "$1"
    config=$(realpath -ms "$2")
    shift 2
    while (($#)); do
        case $1 in
        --stock) binary=$stock_agent pmns=$stock_dir/pmns ;;
        --tracefs) mounts+='mountpoint -q /sys/kernel/tracing || mount -t tracefs none /sys/kernel/tracing;' ;;
        --mount) mounts+="$2;" && shift ;;
        --wrap) wrap=$2 && shift ;;
        --ipc) ipc=$2 && shift ;;
        --) shift && break ;;
        *) echo "pmcd_start: unknown option $1" >&2 && return 1 ;;
        esac
        shift
    done
    [[ $binary == "$stock_agent" && $mounts == *tracefs* ]] &&
        mounts+='mountpoint -q /sys/kernel/debug || mount -t debugfs none /sys/kernel/debug;'
    pmcd_mounts[$pmcd_name]=$mounts
    ln -sfn "$config" "$pmcd_dir/pmdas/perfevent/perfevent.conf"
    write_pmns "$pmns"
    cat >"$pmcd_dir/etc/pmcd.conf" <<END
pmcd 2 dso pmcd_init $system_pmdas/pmcd/pmda_pmcd.so
perfevent 127 $ipc $wrap $binary -d 127 $*
END
    pmcd_launch
}

# Starts the pmcd in use as it was last configured. It stays root, as pmdaroot would be.
pmcd_launch() {
    local namespace=() report=log_path=$pmcd_dir/sanitizer/report
    [[ ${pmcd_mounts[$pmcd_name]} ]] &&
        namespace=(unshare --mount bash -ec "${pmcd_mounts[$pmcd_name]} exec \"\$@\"" -)
    rm -f "$PMCD_SOCKET"
    ASAN_OPTIONS=${ASAN_OPTIONS:+$ASAN_OPTIONS:}$report UBSAN_OPTIONS=${UBSAN_OPTIONS:+$UBSAN_OPTIONS:}$report \
        "${namespace[@]}" env -C "$pmcd_dir/log/pmcd" "$pmcd_binaries/pmcd" -f -A -U root -q 20 -t 20 \
        -i 127.0.0.1 -s "$PMCD_SOCKET" </dev/null >>"$pmcd_dir/log/pmcd.out" 2>&1 &
    pmcd_pids[$pmcd_name]=$!
    wait_for 20 agent_answers || {
        tail -n 15 "$pmcd_dir/log/pmcd.out" "$pmcd_dir"/log/pmcd/*.log
        return 1
    }
}

agent_answers() { pminfo -d perfevent.version 2>&1 | grep -q 'Data Type'; }
pmcd_pid() { echo "${pmcd_pids[$pmcd_name]}"; }

# The process that talks to pmcd: the first pmdaperfevent below it.
agent_pid() {
    local pid=${pmcd_pids[$pmcd_name]}
    while pid=$(pgrep -n -P "$pid"); do
        [[ $(<"/proc/$pid/comm") == pmdaperfevent* ]] && echo "$pid" && return
    done
    return 1
}

# has_ended PID: it is gone, or only waits to be reaped.
has_ended() { ! grep -qs '^State:[[:space:]]*[^Z[:space:]]' "/proc/$1/status"; }

# pmcd_stop [NAME]: ends pmcd and waits for its agent. The tree stays, for pmcd_launch.
pmcd_stop() {
    local pmcd_name=${1:-$pmcd_name} pid child
    pid=${pmcd_pids[$pmcd_name]:-}
    [[ $pid ]] || return 0
    child=$(agent_pid)
    kill "$pid" 2>/dev/null
    wait "$pid" 2>/dev/null
    pmcd_pids[$pmcd_name]=
    [[ -z $child ]] || wait_for 20 has_ended "$child" || ! kill -KILL "$child"
}

# agent_restart [SIGNAL]: ends the agent, and has the same pmcd start another.
agent_restart() {
    local pid
    pid=$(agent_pid) && kill -"${1:-TERM}" "$pid" && wait_for 30 has_ended "$pid" || return
    wait_for 30 agent_is_back
}

# pmcd learns of the death from a request, and starts dead agents when it reads its file again.
agent_is_back() {
    agent_answers || {
        kill -HUP "$(pmcd_pid)"
        return 1
    }
}

# pmcd_finish NAME: runs at exit. A sanitizer's report from the agent fails the test.
pmcd_finish() {
    local report
    pmcd_stop "$1"
    for report in "$scratch/$1"/sanitizer/*; do
        [[ -s $report ]] && check "the agent of pmcd '$1' runs clean under the sanitizers" fails head -n 40 "$report"
    done
}

# values METRIC: one line for each value: "ID NAME VALUE", or only the value if there is no instance.
values() {
    pminfo -f "$1" | sed -n -e 's/^ *inst \[\([0-9]*\) or "\(.*\)"\] value /\1 \2 /p' -e 's/^ *value //p'
}

# value METRIC [INSTANCE]: the one value, without quotes. Fails if there is none.
value() {
    local line
    line=$(pminfo -f "$1" | grep -F -m 1 "${2:+ or \"$2\"]} value ") || return
    line=${line#*"${2:+ or \"$2\"]} value "}
    line=${line#\"}
    echo "${line%\"}"
}

# value_is EXPECTED METRIC [INSTANCE]
value_is() { same "$(value "${@:2}")" "$1"; }
has_values() { [[ $(values "$1") ]]; }
has_no_values() { contains "$(pminfo -f "$1")" 'No value(s) available'; }
# instances METRIC: the names of the instances that have values, on one line.
instances() { values "$1" | cut -d ' ' -f 2 | xargs; }
# pmids NAME...: "NAME PMID" for each metric, sorted.
pmids() { pminfo -m "$@" | awk '{ print $1, $3 }' | sort; }
log_has() { wait_for 20 grep -E -- "$1" "$agent_log"; }

# The lines that give a configuration the set base.
use_base="include $PWD/conf/families/*.conf\nuse base\n"

# serve NAME TEXT [OPTION...]: pmcd_start on a new file $config, which holds TEXT with its \n and
# other escapes expanded. Stops the pmcd that was in use.
serve() {
    [[ ${pmcd_name:-} ]] && pmcd_stop
    config=$scratch/$1.conf
    printf '%b' "$2" >"$config"
    pmcd_start "$1" "$config" "${@:3}"
}

# reconfigure TEXT: replaces $config, and waits until the agent has loaded it.
reconfigure() {
    local loads
    loads=$(value perfevent.status.config.loads) || return
    printf '%b' "$1" >"$config.new" && mv "$config.new" "$config"
    wait_for 20 fails value_is "$loads" perfevent.status.config.loads >/dev/null
}
