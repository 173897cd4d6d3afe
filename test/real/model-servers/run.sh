#!/usr/bin/env bash
# Tests the built gateway on a real Ollama and a real llama-server. Arguments go to vitest.
set -euo pipefail
cd "$(dirname "$0")/../../.."

# First, since installing needs the network.
node scripts/setup.js gateway
exec bash test/real/model-servers/isolated.sh 'ollama llama-server' \
  node node_modules/vitest/vitest.mjs run --config test/real/model-servers/vitest.config.ts "$@"
