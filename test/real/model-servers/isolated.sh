#!/usr/bin/env bash
# isolated.sh '<servers>' <command…>
# Runs a command that starts those model servers, in a network namespace with just loopback.
set -euo pipefail

fail() { echo "real servers: $1" >&2; exit 1; }

# In one conda environment, Ollama loads llama.cpp's libggml and crashes.
for program in $1; do
  command -v $program >/dev/null ||
    fail "$program is not on PATH. conda-forge has both, for an environment each: 'ollama=*=cpu*' and 'llama.cpp=*=cpu*'."
done
shift

isolate=(unshare --net)
[ "$(id -u)" = 0 ] || isolate+=(--map-root-user)
"${isolate[@]}" ip link set lo up || fail 'needs Linux, iproute2 and the right to make a network namespace.'

exec "${isolate[@]}" bash -c 'ip link set lo up && exec "$@"' - "$@"
