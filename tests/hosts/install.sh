#!/bin/sh
# Installs the pinned copies of the hosts that the tests and the demo run. A copy that is there already is kept.
set -eu
hosts=${MEMD_TEST_HOSTS:-$HOME/.cache/memd-test-hosts}

missing=
need() { PATH=$PATH:/usr/sbin:/sbin command -v "$1" >/dev/null || missing="$missing $2"; }
need npm npm
need node nodejs
# dsh's sandbox.
need bwrap bubblewrap
need unshare util-linux
need ip iproute2
if [ -n "$missing" ]; then
    echo "The hosts need these Debian packages, or their like:$missing" >&2
    exit 1
fi
if ! node -e 'process.exit(parseInt(process.versions.node) < 20 ? 1 : 0)'; then
    echo "The hosts need Node 20 or later, and this is $(node --version)." >&2
    exit 1
fi

install() {
    folder=$hosts/$1
    [ "$(cat "$folder/.installed" 2>/dev/null)" = "$2" ] && return
    mkdir -p "$folder"
    # The native programs come in companion packages, so no install script has to run.
    npm install --prefix "$folder" --ignore-scripts --no-audit --no-fund --loglevel=error "$2"
    echo "$2" >"$folder/.installed"
}

install claude-code @anthropic-ai/claude-code@2.1.358
install codex @openai/codex@0.177.3
install gemini @google/gemini-cli@0.72.0
install qwen @qwen-code/qwen-code@0.24.4
install opencode opencode-ai@1.19.5
install copilot @github/copilot@1.0.102
sh "$(dirname "$0")/install-dsh.sh"
