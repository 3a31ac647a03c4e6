#!/usr/bin/env bash
# fuzz.sh PROGRAM TARGET [LIBFUZZER FLAGS]: runs one target from its seeds, and prints its last line or its finding.
set -euo pipefail

export FUZZ_TARGET=$2
FUZZ_SEEDS=$(mktemp -d)
export FUZZ_SEEDS
trap 'rm -r "$FUZZ_SEEDS"' EXIT
# A scenario takes some milliseconds to read, where the rest take microseconds.
runs=$([[ $2 == scenarios ]] && echo 1000 || echo 30000)
if output=$("$1" -seed=1 -runs="$runs" -timeout=30 -artifact_prefix="$1-$2-" "${@:3}" "$FUZZ_SEEDS" 2>&1); then
  echo "$2: $(grep -a '^Done' <<<"$output")"
else
  echo "$2: $(grep -av '^#[0-9]' <<<"$output" | tail -n 60)"
  exit 1
fi
