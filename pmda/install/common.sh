# shellcheck shell=bash disable=SC2034,SC2154
# What the installed Install and Remove share: PCP's settings, our places, and one run at a time.
# The caller sets $here, the directory of these scripts.

# shellcheck source=/dev/null
. /etc/pcp.env
set -euo pipefail
shopt -s nullglob
umask 022
cd /
export LC_ALL=C
# Clients add derived metrics to what they list; these scripts want only the agent's.
export PCP_DERIVED_CONFIG=

# shellcheck source=pmda/install/messages.sh
. "$here/messages.sh"
# shellcheck source=pmda/install/files.sh
. "$here/files.sh"
# shellcheck source=pmda/install/pmcd.sh
. "$here/pmcd.sh"
# shellcheck source=pmda/install/history.sh
. "$here/history.sh"

home=lib/pmdaperfevent/pmdas/perfevent
prefix=${here%/"$home"}
stock_dir=$PCP_PMDAS_DIR/perfevent
log=$PCP_LOG_DIR/pmcd/perfevent.log

# What Remove needs to know:
#   placed     a checksum and a path for each file that Install put among PCP's
#   made       the directories and links that Install made
#   pmcd.conf  as it was before we had the domain
#   removed    the agent was unregistered on purpose, so a package upgrade leaves it off
state=$PCP_VAR_DIR/config/pmdaperfevent

# PCP's log directories belong to its user, so root does not follow paths in them. That user could take
# the command over, so it gets neither the terminal nor the lock.
as_pcp() {
    setsid -w setpriv --reuid "$PCP_USER" --regid "$PCP_GROUP" --clear-groups "$@" </dev/null 9<&-
}

# Checks for root and that nobody else controls PCP's files, takes the lock on descriptor 9 and makes $work.
begin() {
    local path
    [[ $prefix != "$here" ]] || die "run the script at the top of the checkout instead of this one"
    ((EUID == 0)) || die "this needs root: run it with sudo"
    for path in "$state" "$stock_dir" "$PCP_VAR_DIR/pmns" "$PCP_PMCDCONF_PATH"; do
        is_trusted "$path" || die "users other than root could redirect $path; see namei -l $path"
    done
    await_pmcd_setup
    exec 9<"${PCP_PMCDCONF_PATH%/*}"
    flock -w 120 9 || die "another Install or Remove is still running"
    work=$(mktemp -d)
    trap 'exit 1' HUP INT PIPE TERM
}
