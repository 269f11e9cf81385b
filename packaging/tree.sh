# shellcheck shell=bash
# What the packaging scripts know about an installed tree. Sourced by each of them.

# Others must be able to read what is installed, whatever the installer's own mask.
umask 022

# Lists every file of the tree, so that removing it needs neither the sources nor a build.
# shellcheck disable=SC2034 # Used by the scripts that source this.
manifest=share/liveconf/manifest

# version_in TREE
version_in() {
    "$1/bin/liveconf" --version | cut -d ' ' -f 2
}

# remove_files TREE < PATHS
# Folders that are left empty go too, but only our own: other packages expect bin/ and the like.
remove_files() {
    local tree=$1 path
    while IFS= read -r path; do
        rm -f -- "$tree/$path"
        if [[ $path == */liveconf/* && -d $tree/${path%/*} ]]; then
            rmdir --ignore-fail-on-non-empty -- "$tree/${path%/*}"
        fi
    done
}
