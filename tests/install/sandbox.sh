# shellcheck shell=bash disable=SC2034
# Source this first. It runs the test again in namespaces of its own, where /etc, /usr and /var are
# throwaway overlays and PCP looks freshly installed, so the real Install and Remove can run as root.

if (($$ != 1)); then
    isolate=(unshare --pid --fork --kill-child --mount-proc --net)
    "${isolate[@]}" true 2>/dev/null && exec "${isolate[@]}" bash "$0"
fi
export PATH=/usr/local/bin:/usr/sbin:/usr/bin:/sbin:/bin
. tests/lib.sh
# Each clone builds in a directory of its own.
unset MAKEFLAGS PREFIX DESTDIR
export -n BUILD

box=/run/sandbox
agent_dir=/usr/local/lib/pmdaperfevent/pmdas/perfevent
stock_dir=/var/lib/pcp/pmdas/perfevent
config=/etc/pcp/perfevent/perfevent.conf
pmcd_conf=/etc/pcp/pmcd/pmcd.conf
rules=/var/lib/pcp/config/pmlogrewrite/pmdaperfevent.conf
idle_rules=${rules%/*}/.${rules##*/}
expiry=/etc/cron.d/pmdaperfevent
output=$box/output

mount_overlays() {
    local dir
    mount -t tmpfs -o mode=755 sandbox /run || return
    for dir in etc usr var; do
        mkdir -p $box/{upper,work}/$dir
        mount -t overlay -o "lowerdir=/$dir,upperdir=$box/upper/$dir,workdir=$box/work/$dir" sandbox /$dir || return
    done
    ip link set lo up
}

# The machine that runs the tests may well have the agent installed, or PCP in use.
reset_pcp() {
    local dir
    [[ ! -e /usr/lib/pmdaperfevent ]] || dpkg --purge pmdaperfevent
    ./Remove
    for dir in /usr/local/{bin,lib,share} /var/log/pcp/pmlogger; do
        mount -t tmpfs -o "mode=755,uid=$(stat -c %u "$dir")" sandbox "$dir"
    done
    mkdir -p /etc/cron.d
    sed -i '/^perfevent/d' $pmcd_conf
    rm -rf /var/lib/pcp/pmns/{root,stdpmid,perfevent} /var/lib/pcp/config/pmda/perfevent.ids \
        $rules "$idle_rules" $expiry $stock_dir/{perflock*,.Need*} /etc/pcp/perfevent/{families,*.stock}
    sed -i "s|^ $config .*| $config $(md5sum <$config | cut -d' ' -f1)|" /var/lib/dpkg/status
}

if (($$ != 1)) || [[ ! -e /var/lib/dpkg/status ]] || ! mount_overlays; then
    skip "${0##*/}" "needs root, namespaces, overlayfs and Debian's pcp"
    finish
fi
reset_pcp &>"$output"
# shellcheck source=/dev/null
. /etc/pcp.env

# run COMMAND...: leaves what it prints in $output, and shows that if it fails.
run() {
    timeout 120 "$@" &>"$output" || {
        cat "$output"
        return 1
    }
}

# fails_with PATTERN COMMAND...
fails_with() {
    ! timeout 120 "${@:2}" &>"$output" && said "$1"
}

said() {
    grep -qE -- "$1" "$output" || {
        cat "$output"
        return 1
    }
}

# clone DIR: a git clone of this tree, with the objects of $BUILD so that little is left to compile.
clone() {
    if [[ ! -d $box/origin ]]; then
        mkdir $box/origin
        cp -a .gitignore Install Remove Makefile completion conf debian man mk pmda src $box/origin
        git -C $box/origin init -q
        git -C $box/origin add -A
        git -C $box/origin -c user.name=test -c user.email=test@localhost commit -qm test
    fi
    git clone -q file://$box/origin "$1" && mkdir "$1/build" &&
        cp -r "$BUILD"/{src,pmda,builtin.inc,libperfevent.a,pmdaperfevent,perfalloc} "$1/build" &&
        find "$1/build" -name '*.d' -delete &&
        find "$1/build" -exec touch -r "$1/build/perfalloc" {} +
}

# Every name, mode and content that Install could touch, less what PCP and the agents make as they run.
snapshot() {
    local dirs=(/etc/{pcp,cron.d,systemd/system} /usr/lib/pcp /usr/local/{bin,lib,share} /var/lib/pcp/{config,pmdas,pmns})
    local skip=(! -path '*/config/pmda/*' ! -path '*/config/pmlogger/*' ! -name 'root' ! -name 'root.prev'
        ! -name stdpmid ! -name .NeedRebuild)
    {
        find "${dirs[@]}" /usr/share/man/man[15]/*perf{event,alloc}* "${skip[@]}" -printf '%p %y %m %u %l\n'
        find "${dirs[@]}" /usr/share/man/man[15]/*perf{event,alloc}* "${skip[@]}" -type f -exec md5sum {} +
    } 2>/dev/null | sort
}

# is_as_it_was SNAPSHOT
is_as_it_was() {
    diff "$1" <(snapshot)
}

start_pmcd() {
    PMCD_LOCAL=1 PMDA_SETUP_RUNNING=yes run /etc/init.d/pmcd start
}

stop_pmcd() {
    run /etc/init.d/pmcd stop
}

# As at boot, with the script's background work of .NeedInstall and PMNS rebuilding.
boots_with_ours() {
    PMCD_LOCAL=1 run /etc/init.d/pmcd start && wait_for 60 is_set_up && serves_ours
}

is_set_up() {
    ! pgrep -f '/pmcd start' >/dev/null
}

listens_on_loopback_only() {
    same "$(ss -Hltn | awk '$4 != "[::1]:44321" { print $4 }')" 127.0.0.1:44321
}

pmcd_is_down() {
    ! pgrep -x pmcd >/dev/null
}

# install_stock ANSWER...: with a running pmcd.
install_stock() {
    printf '%s\n' "$@" | run env -C $stock_dir ./Install
}

value_of() {
    pmprobe -v "$1" 2>/dev/null | awk '$2 > 0 { print $3 }'
}

serves_ours() {
    [[ $(value_of perfevent.version) == \"2.* && $(value_of perfevent.status.config.loads) ]]
}

serves_stock() {
    [[ $(value_of perfevent.version) == \"1.* ]] && ! pminfo perfevent.status &>/dev/null
}

serves_neither() {
    ! pminfo perfevent.version &>/dev/null && ! grep -q ^perfevent $pmcd_conf && ! pgrep '^pmdaperfevent'
}

advances() {
    local before
    before=$(value_of "$1")
    sleep 0.1
    [[ $before && $(value_of "$1") -gt $before ]]
}

# Each view in the tree is where its PCP tool looks for it.
has_views() {
    local view target count=0
    for view in pmda/views/{derived,pmrep,pmchart,pmlogconf,pmieconf}/*; do
        [[ -e $view ]] || continue
        case $view in
        */pmrep/*) target=/etc/pcp/pmrep/${view##*/} ;;
        */pm*conf/*) target=/var/lib/pcp/config/$(basename "${view%/*}")/perfevent/${view##*/} ;;
        *) target=/var/lib/pcp/config/${view#pmda/views/} ;;
        esac
        cmp <(grep -v '^[a-z0-9_.]* = .*delta' "$view") <(grep -v '^[a-z0-9_.]* = .*delta' "$target") && ((++count)) || return
    done
    ((count))
}
