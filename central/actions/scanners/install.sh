#!/usr/bin/env bash
# install.sh installs the program of each check in RPP_CHECKS, unless the runner has it.
set -euo pipefail

here=$(dirname "$0")

missing() {
  echo "::warning::$1 was not installed, so its check cannot run. $2"
  [ "$REQUIRED" != true ]
}

fetch() {
  bash "$here/../setup/install.sh" "$@" || missing "$3" "Its address and SHA-256 are in actions/scanners/action.yml."
}

if [[ ",$RPP_CHECKS," == *,policy,* ]] && ! command -v conftest; then
  fetch "$CONFTEST_URL" "$CONFTEST_SHA256" conftest
fi
if [[ ",$RPP_CHECKS," == *,semgrep,* ]] && ! command -v opengrep && ! command -v semgrep; then
  if [ -n "${OPENGREP_URL:-}" ]; then # An action.yml that a team has edited may name it.
    fetch "$OPENGREP_URL" "$OPENGREP_SHA256" opengrep bare
  else
    # Not under RUNNER_TEMP, where the sandbox lets no program read its libraries.
    bash "$here/install-semgrep.sh" "$RUNNER_TOOL_CACHE/rpp-semgrep" "$RUNNER_TEMP/rpp-tools" ||
      missing semgrep "It needs Python 3.11 to 3.14 with venv, glibc 2.34, and the wheels in actions/scanners/semgrep-requirements.txt."
  fi
fi
