# shellcheck shell=bash
# Installs what is missing. Sourced by the other scripts, from the project's root.

# need PROGRAM_OR_PATH[:DEBIAN_PACKAGE]...
need() {
    local spec missing=() as_root=()
    for spec in "$@"; do
        [[ $spec == /* && -e ${spec%%:*} ]] || command -v "${spec%%:*}" >/dev/null ||
            missing+=("${spec#*:}")
    done
    [ "${#missing[@]}" -gt 0 ] || return 0
    if ! command -v apt-get >/dev/null; then
        echo "Please install: ${missing[*]}" >&2
        return 1
    fi
    [ "$(id -u)" -eq 0 ] || as_root=(sudo)
    "${as_root[@]}" apt-get update -qq
    "${as_root[@]}" env DEBIAN_FRONTEND=noninteractive \
        apt-get install -y -qq --no-install-recommends "${missing[@]}"
} >&2

need_rust() {
    PATH=$PATH:${CARGO_HOME:-$HOME/.cargo}/bin
    need cc:build-essential
    if ! command -v cargo >/dev/null; then
        need curl update-ca-certificates:ca-certificates
        curl --proto '=https' -fsS https://sh.rustup.rs | sh -s -- -y --no-modify-path
    fi
} >&2
