#!/usr/bin/env bash
# test-rules.sh REGISTRY runs the tests of the check rules, which lie beside the registry or inside its folder.
set -euo pipefail
export SEMGREP_SEND_METRICS=off SEMGREP_ENABLE_VERSION_CHECK=0

for checks in checks "$1/checks"; do
  if [ -d "$checks/policy" ]; then
    if command -v conftest; then
      conftest verify --no-color --show-builtin-errors --policy "$checks/policy" --data "$checks/policy"
    else
      echo "::notice::The policies were not tested: no workspace uses them, so conftest was not installed."
    fi
  fi
  if [ -d "$checks/semgrep" ]; then
    if command -v opengrep; then
      opengrep scan --test --disable-version-check "$checks/semgrep"
    elif command -v semgrep; then
      semgrep scan --test --disable-version-check --metrics=off "$checks/semgrep"
    else
      echo "::notice::The Semgrep rules were not tested: no workspace uses them, so semgrep was not installed."
    fi
  fi
done
