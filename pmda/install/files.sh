# shellcheck shell=bash disable=SC2154
# Changes to files. Each is journalled so that a failed Install can take it back, and each file put
# among PCP's has its checksum recorded so that an edited one is recognised and left alone.

journal=()
refused_dir=''
declare -A placed=()

# is_trusted PATH: only root can redirect PATH, or make the part of it that is missing.
# Debian gives /usr/local to the group staff, which its policy equates with root.
is_trusted() {
    { namei -l "$1" 2>/dev/null || true; } | awk '
        $1 ~ /^[-dl][-r][-w]/ {
            shared = $1 ~ /^d.......w/ || ($1 ~ /^d....w/ && $3 != "root" && $3 != "staff")
            if ($2 != "root" || (shared && $1 !~ /^.........[tT]/))
                unsafe = 1
        }
        END { exit unsafe || shared }'
}

# remember PATH: call before changing a file or a whole directory.
remember() {
    if [[ -e $1 || -L $1 ]]; then
        cp -a "$1" "$work/undo.${#journal[@]}"
    fi
    journal+=("$1")
}

undo_files() {
    local i
    for ((i = ${#journal[@]} - 1; i >= 0; i--)); do
        rm -rf "${journal[i]}"
        if [[ -e $work/undo.$i || -L $work/undo.$i ]]; then
            cp -a "$work/undo.$i" "${journal[i]}"
        fi
    done
}

discard() {
    remember "$1"
    rm -rf "$1"
}

make_dir() {
    [[ ! -d $1 ]] || return 0
    make_dir "$(dirname "$1")"
    remember "$1"
    mkdir "$1"
    echo "$1" >>"$state/made"
}

# put SOURCE TARGET: a file, link or directory, in place of whatever is there.
put() {
    make_dir "${2%/*}"
    discard "$2"
    cp -RP "$1" "$2"
    # Under SELinux a new file has its directory's label, which pmcd may not be allowed to run.
    restorecon -R "$2" &>/dev/null || true
}

checksum() {
    sha256sum <"$1" | cut -d' ' -f1
}

load_placed() {
    local sum path
    [[ -e $state/placed ]] || return 0
    while read -r sum path; do
        placed[$path]=$sum
    done <"$state/placed"
}

save_placed() {
    local path
    for path in "${!placed[@]}"; do
        echo "${placed[$path]} $path"
    done >"$state/placed"
}

# is_unedited PATH: we put it there, and it has not changed since.
is_unedited() {
    [[ -f $1 && ! -L $1 && ${placed[$1]:-} == "$(checksum "$1")" ]]
}

# place SOURCE TARGET: as put, unless TARGET holds somebody's own work.
place() {
    if ! is_trusted "${2%/*}"; then
        [[ $refused_dir == "${2%/*}" ]] || warn "not writing in ${2%/*}: users other than root control it"
        refused_dir=${2%/*}
    elif [[ ! -e $2 && ! -L $2 ]] || is_unedited "$2"; then
        put "$1" "$2"
        placed[$2]=$(checksum "$2")
    elif ! cmp -s "$1" "$2"; then
        echo "Keeping $2, which has been edited."
    fi
}

# unplace PATH: removes what place put there, and puts back the original that it displaced.
unplace() {
    if is_trusted "${1%/*}" && is_unedited "$1"; then
        discard "$1"
        if [[ -e $1.stock ]]; then
            put "$1.stock" "$1"
            touch -r "$1.stock" "$1"
            discard "$1.stock"
        fi
    elif [[ -e $1 ]]; then
        echo "Keeping $1, which has been edited."
    fi
    unset 'placed[$1]'
}

# Removes the directories that Install made and that are now empty, and its links that now dangle.
remove_made() {
    local path
    [[ -e $state/made ]] || return 0
    tac "$state/made" | while read -r path; do
        if [[ -L $path && ! -e $path ]]; then
            rm "$path"
        elif [[ -d $path && ! -L $path ]]; then
            rmdir --ignore-fail-on-non-empty "$path"
        fi
    done
}
