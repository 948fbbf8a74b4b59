#!/usr/bin/env bash
# install.sh installs the program of each check in RPP_CHECKS, unless the runner has it.
set -euo pipefail

fetch() {
  bash "$(dirname "$0")/../setup/install.sh" "$@" && return
  echo "::warning::$3 was not installed, so its check cannot run. Its address and SHA-256 are in actions/scanners/action.yml."
  [ "$REQUIRED" != true ]
}

if [[ ",$RPP_CHECKS," == *,policy,* ]] && ! command -v conftest; then
  fetch "$CONFTEST_URL" "$CONFTEST_SHA256" conftest
fi
if [[ ",$RPP_CHECKS," == *,semgrep,* ]] && ! command -v opengrep && ! command -v semgrep; then
  fetch "$OPENGREP_URL" "$OPENGREP_SHA256" opengrep bare
fi
