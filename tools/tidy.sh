#!/usr/bin/env bash
# Runs clang-tidy on one file, and prints only its findings.
set -euo pipefail
# shellcheck source=tools/setup.sh
source tools/setup.sh

flags=(-p build-lint)
# Only the release build has these.
[[ $1 == deploy/* ]] && flags=(-- -std=c++23)
if [[ $1 == tests/abi/* ]]; then
  headers=("$GPUMETER_TOOLS"/targets/*/include)
  [[ -d ${headers[0]} ]] || exit 0
  flags=(-- -std=c++23 -Isrc -isystem "${headers[0]}")
fi
if ! findings=$(clang-tidy-22 --quiet --extra-arg=-Wno-unknown-warning-option --extra-arg="$(clang_uses_gcc)" "$1" "${flags[@]}" 2>&1); then
  grep -v 'warnings generated' <<<"$findings"
  exit 1
fi
