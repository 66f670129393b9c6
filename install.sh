#!/bin/sh
# Installs or upgrades memd for this user, connects the agents that it finds, and starts the daemon.
#   sh install.sh [--yes] [--model | --no-model] [--semantic]
set -eu

source=$(cd "$(dirname "$0")" && pwd)
target=${XDG_DATA_HOME:-$HOME/.local/share}/memd
scratch=$(mktemp -d)
trap 'rm -rf "$scratch"' EXIT

fail() { echo "memd: $*" >&2; exit 1; }

extra= answers=
for option; do
    case $option in
        --semantic) extra='[semantic]' ;;
        --yes | -y | --model | --no-model) answers="$answers $option" ;;
        *) fail "Usage: sh install.sh [--yes] [--model | --no-model] [--semantic]" ;;
    esac
done

find_python() {
    for python in ${PYTHON:-python3 python3.14 python3.13 python3.12 python3.11}; do
        "$python" -c 'import sqlite3, sys, venv; sys.exit(sys.version_info < (3, 11))' 2>/dev/null && return
    done
    return 1
}

is_ready() { find_python && command -v git >/dev/null; }

if ! is_ready && command -v apt-get >/dev/null; then
    as_root=sudo
    [ "$(id -u)" != 0 ] || as_root=env
    if command -v $as_root >/dev/null; then
        echo "Installing python3 and git, which memd needs."
        $as_root apt-get update -qq && $as_root apt-get install -qq --no-install-recommends python3-venv git || true
    fi
fi
is_ready || fail "It needs Python 3.11 or later, and git. Have them installed (on Debian: apt-get install python3 git)."

# Debian's Python comes without pip. Its package can be fetched and unpacked with no root.
borrow_pip() {
    command -v apt-get >/dev/null || return 1
    mkdir -p "$scratch/lists/partial" "$scratch/cache"
    set -- -qq -o "Dir::State::Lists=$scratch/lists" -o "Dir::Cache=$scratch/cache"
    # Its hooks would try to clean the system's cache.
    (cd "$scratch" && { apt-get "$@" update 2>/dev/null; apt-get "$@" download python3-pip-whl; }) || return 1
    dpkg-deb --extract "$scratch"/python3-pip-whl_*.deb "$scratch" || return 1
    wheel=$(echo "$scratch"/usr/share/python-wheels/pip-*.whl)
    "$target/bin/python" "$wheel/pip" install --quiet --no-index "$wheel"
}

# An upgrade of the system's Python can leave the environment without a working one.
if ! "$target/bin/python" -m pip --version >/dev/null 2>&1; then
    [ -e "$target/made-by-memd" ] || [ -z "$(ls -A "$target" 2>/dev/null)" ] || fail "$target is in the way. Move it."
    [ ! -d "$(echo "$target"/lib/*/site-packages/onnxruntime)" ] || extra='[semantic]'
    "$python" -m venv --clear --without-pip "$target"
    touch "$target/made-by-memd"
    "$target/bin/python" -m ensurepip >/dev/null 2>&1 || borrow_pip ||
        fail "This Python has no pip. On Debian, have it installed: apt-get install python3-venv"
fi
! "$target/bin/python" -c 'import onnxruntime' 2>/dev/null || extra='[semantic]'

echo "Installing memd in $target"
cd "$source"
"$target/bin/python" -m pip install --quiet --disable-pip-version-check --constraint requirements.lock ".$extra" ||
    fail "The installation failed. pip's message is above."

# shellcheck disable=SC2086
"$target/bin/memd" welcome $answers
