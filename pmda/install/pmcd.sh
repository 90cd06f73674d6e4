# shellcheck shell=bash disable=SC2034,SC2154
# pmcd: starting it, reading who has the perfevent domain, and changing that.

domain=$(awk '$1 == "#define" { print $3 }' "$here/domain.h")
started_pmcd=false

pmcd_is_up() {
    pminfo -v pmcd.version &>/dev/null
}

has_systemd() {
    [[ -d /run/systemd/system ]]
}

# pmcd's start script goes on in the background, installing other agents and so editing pmcd.conf.
# It sets PMDA_SETUP_RUNNING for those Install scripts, of which this may be one.
await_pmcd_setup() {
    local deadline=$((SECONDS + 120))
    while [[ ! ${PMDA_SETUP_RUNNING:-} ]] && ((SECONDS < deadline)) &&
        pgrep --ns $$ --nslist pid -u root -f '^/[a-z/]*sh /[^ ]*/pmcd (re)?start' >/dev/null; do
        sleep 0.1
    done
}

start_pmcd() {
    echo "Starting pmcd, $(has_systemd && echo with systemd || echo on loopback only) ..."
    started_pmcd=true
    if has_systemd; then
        systemctl start pmcd.service
    else
        awk 'BEGIN { print "-i 127.0.0.1" } !/^-i/' "$PCP_PMCDOPTIONS_PATH" >"$work/pmcd.options"
        # PMDA_SETUP_RUNNING keeps the script from editing pmcd.conf in the background while we do.
        env -u PCP_DERIVED_CONFIG -u LC_ALL PMDA_SETUP_RUNNING=yes PMCD_WAIT_TIMEOUT="${PMCD_WAIT_TIMEOUT:-20}" \
            PCP_PMCDOPTIONS_PATH="$work/pmcd.options" setsid -w "$PCP_RC_DIR/pmcd" start
    fi </dev/null 9<&- &>"$work/output" || true
    await_pmcd_setup
    pmcd_is_up || die_with "$work/output" "pmcd did not start; see $PCP_LOG_DIR/pmcd/pmcd.log"
}

stop_pmcd() {
    if has_systemd; then
        systemctl stop pmcd.service
    else
        "$PCP_RC_DIR/pmcd" stop
    fi &>/dev/null
}

# pmcd_value METRIC: the value of a metric that has no instances.
pmcd_value() {
    pmprobe -v "$1" 2>/dev/null | awk '$2 > 0 { print $3 }' || true
}

# Has a running pmcd act on its files, and waits until it has.
reload_pmcd() {
    local before try
    before=$(pmcd_value pmcd.sighups)
    [[ $before ]] || return 0
    pmsignal -a -s HUP pmcd >/dev/null
    for ((try = 0; try < 100; try++)); do
        [[ $(pmcd_value pmcd.sighups) == "$before" ]] || break
        sleep 0.1
    done
}

# registration [FILE]: the line of pmcd.conf for our domain, if there is one.
registration() {
    local file=${1:-$PCP_PMCDCONF_PATH}
    [[ ! -e $file ]] || awk -v domain="$domain" '$1 !~ /^#/ && $2 == domain { print; exit }' "$file"
}

# set_registration LINE: an empty LINE unregisters.
set_registration() {
    LINE=$1 awk -v domain="$domain" '
        function emit() { if (ENVIRON["LINE"] != "" && !done++) print ENVIRON["LINE"] }
        $1 !~ /^#/ && $2 == domain { emit(); next }
        tolower($0) ~ /^[ \t]*\[[ \t]*access/ { emit() }
        { print }
        END { emit() }' "$PCP_PMCDCONF_PATH" >"$work/pmcd.conf"
    cat "$work/pmcd.conf" >"$PCP_PMCDCONF_PATH"
}

# parse_registration LINE: sets $family and $address (empty for a pipe), $program and $flags.
# The flags leave out those that pmdaproc.sh adds: the domain and the transport.
parse_registration() {
    local words
    read -ra words <<<"${1%%#*}"
    family='' address='' program='' flags=''
    set -- "${words[@]:2}"
    case ${1:-} in
    [Pp]*) shift 2 && if [[ ${1:-} == notready ]]; then shift; fi ;;
    [Ss]*) family=${2,,} address=$3 && shift 3 ;;
    *) return 0 ;;
    esac
    program=${1:-}
    while shift && (($#)); do
        case $1 in
        -[diu6] | --domain | --inet | --unix | --ipv6) shift ;;
        -[diu6]?* | --domain=* | --inet=* | --unix=* | --ipv6=*) ;;
        *) flags+=${flags:+ }$1 ;;
        esac
    done
}

# owner_of LINE: "none", "stock", or the prefix under which that copy of our agent is installed.
owner_of() {
    local family address program flags real
    parse_registration "$1"
    real=$(realpath -m "${program:-/}")
    if [[ -z $1 ]]; then
        echo none
    elif [[ $program == */$home/pmdaperfevent ]]; then
        echo "${program%/"$home"/*}"
    elif [[ -d ${real%/bin/*}/$home ]]; then
        echo "${real%/bin/*}"
    else
        echo stock
    fi
}

# The stock agent's line from before we took the domain, if it had one.
former_registration() {
    registration "$state/pmcd.conf"
}

# pmdaproc Install|Remove: runs PCP's own procedure, with $family, $address and $flags.
pmdaproc() {
    local answers=''
    case $family in
    inet) answers=Internet ;;
    ipv6) answers=IPv6 ;;
    unix) answers=Unix ;;
    esac
    # Left to itself it would, as root, rename files in the log directory, and restart pmcd.
    mkdir -p "$work/log"
    printf '%s\n' "$answers" "$address" |
        env -C "$prefix/$home" -u ROOT PCP_LOG_DIR="$work/log" PCP_RC_DIR="$work/log" PCPQA_SYSTEMD=no \
            sh ./pmdaproc "$1" "${family:+socket}" "$flags" "${pmdaproc_options[@]}" 9<&- |
        sed -u 's/^.*? \(\[[^]]*\] \)\{0,1\}//'
    as_pcp pmpost "PMDA $1: perfevent, from $prefix" || true
}

# give_back LINE: registers the stock agent as it was. Unlike its Install, this leaves a stopped pmcd stopped.
give_back() {
    sed "s/PERFEVENT:/$domain:/" "$stock_dir/pmns" >"$PCP_VAR_DIR/pmns/perfevent"
    env -C "$PCP_VAR_DIR/pmns" pmnsadd -n root perfevent
    set_registration "$1"
    reload_pmcd
}

# Undoes pmdaproc.sh's sorting of pmcd.conf, if nothing else has changed there.
restore_layout() {
    if [[ -e $state/pmcd.conf && $(grep . "$state/pmcd.conf" | sort) == "$(grep . "$PCP_PMCDCONF_PATH" | sort)" ]]; then
        cat "$state/pmcd.conf" >"$PCP_PMCDCONF_PATH"
    fi
}
