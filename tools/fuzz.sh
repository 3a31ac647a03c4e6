#!/usr/bin/env bash
# fuzz.sh PROGRAM TARGET [LIBFUZZER FLAGS]: runs one target from its seeds, and prints its last line or its finding.
set -euo pipefail

export FUZZ_TARGET=$2
FUZZ_SEEDS=$(mktemp -d)
export FUZZ_SEEDS
trap 'rm -r "$FUZZ_SEEDS"' EXIT
# These can take many milliseconds for one input, where the rest take microseconds.
case $2 in
  counters) runs=150 ;;
  scenarios | slurm) runs=5000 ;;
  *) runs=30000 ;;
esac
if output=$("$1" -seed=1 -runs="$runs" -timeout=30 -artifact_prefix="$1-$2-" "${@:3}" "$FUZZ_SEEDS" 2>&1); then
  echo "$2: $(grep -a '^Done' <<<"$output")"
else
  echo "$2: $(grep -av '^#[0-9]' <<<"$output" | tail -n 60)"
  exit 1
fi
