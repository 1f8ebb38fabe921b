# shellcheck shell=bash
# Shared by the test scripts: finding or installing tools, and servers that end with the script.
# Sourcing it moves to the top of the checkout.

set -euo pipefail
cd "$(dirname "${BASH_SOURCE[0]}")/../.."

# Outside the checkout, so that a fresh clone downloads and builds nothing twice.
cache=${SEANCE_TEST_CACHE:-${XDG_CACHE_HOME:-$HOME/.cache}/git-seance-tests}
mkdir -p "$cache/bin" "$cache/logs"
export PATH=$PATH:$cache/bin CARGO_TARGET_DIR=${CARGO_TARGET_DIR:-$cache/target}

# Removed on exit.
scratch=$(mktemp -d)
servers=""

say() { printf '== %s\n' "$*" >&2; }

die() {
    printf 'error: %s\n' "$*" >&2
    exit 1
}

have() { command -v "$1" >/dev/null; }

# need PROGRAM [conda SPEC] [pip SPEC] [apt PACKAGE]
# Uses the program on PATH, else the first installer that provides it, else fails.
need() {
    local program=$1 ways=""
    shift
    while ! have "$program"; do
        [ $# -ge 2 ] || die "'$program' is needed: put it on PATH${ways}"
        say "installing $2 with $1"
        "install_with_$1" "$program" "$2" >&2 || ways="$ways, or install '$2' with $1"
        shift 2
    done
}

# Only the program is linked, so that what it depends on shadows nothing on PATH.
link_program() { [ -x "$1" ] && ln -sf "$1" "$cache/bin/"; }

# conda_create PREFIX SPEC...
conda_create() {
    local conda
    conda=$(command -v micromamba || command -v mamba || command -v conda) &&
        "$conda" create --yes --quiet --prefix "$1" --override-channels --channel conda-forge "${@:2}"
}

install_with_conda() {
    conda_create "$cache/conda/$1" "$2" && link_program "$cache/conda/$1/bin/$1"
}

install_with_pip() {
    local prefix=$cache/venv/$1
    python3 -m venv "$prefix" &&
        "$prefix/bin/pip" install --quiet --disable-pip-version-check "$2" &&
        link_program "$prefix/bin/$1"
}

# This changes the system, so it is only done as root, as on a CI machine.
install_with_apt() {
    have apt-get && [ "$(id -u)" = 0 ] && apt-get update -qq &&
        DEBIAN_FRONTEND=noninteractive apt-get install -qq --yes --no-install-recommends "$2" >/dev/null
}

# Makes SEANCE_TEST_BIN the absolute path of a folder with the three programs, by building if unset.
find_programs() {
    if [ -z "${SEANCE_TEST_BIN:-}" ]; then
        cargo build --locked --quiet
        SEANCE_TEST_BIN=$CARGO_TARGET_DIR/debug
    fi
    SEANCE_TEST_BIN=$(cd "$SEANCE_TEST_BIN" && pwd)
    export SEANCE_TEST_BIN
}

free_port() {
    python3 -c 'import socket; s = socket.socket(); s.bind(("127.0.0.1", 0)); print(s.getsockname()[1])'
}

# start_server NAME COMMAND...
start_server() {
    server_log=$cache/logs/$1.log
    say "starting $1 (log: $server_log)"
    "${@:2}" >"$server_log" 2>&1 &
    server_pid=$!
    servers="$servers $server_pid"
}

# wait_for_server COMMAND...
# Waits until the command succeeds, and fails if the server started last dies first.
wait_for_server() {
    local deadline=$((SECONDS + 120))
    until "$@" >/dev/null 2>&1; do
        if ! kill -0 "$server_pid" 2>/dev/null || [ "$SECONDS" -gt "$deadline" ]; then
            tail -n 20 "$server_log" >&2
            die "gave up waiting for: $*"
        fi
        sleep 0.2
    done
}

clean_up() {
    for pid in $servers; do
        kill "$pid" 2>/dev/null || true
        wait "$pid" 2>/dev/null || true
    done
    rm -rf "$scratch"
}
trap clean_up EXIT
trap 'exit 130' INT
trap 'exit 143' TERM HUP
