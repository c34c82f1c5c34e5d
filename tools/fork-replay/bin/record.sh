#!/bin/sh
# Records the named conversations again. The fork listens on every interface, hence the namespace.
set -e
RETRO_RECORD_FORK=$(realpath "${1:?Usage: record.sh /path/to/dosbox-x}")
export RETRO_RECORD_FORK
cd "$(dirname "$0")/../../../packages/dosbox-mcp"
exec unshare -n sh -c 'ip link set lo up && npm test -- test/fork-replay.test.ts'
