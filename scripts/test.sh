#!/usr/bin/env bash
# Runs `go test` with the given arguments, kept to loopback, and names each skipped test.
set -euo pipefail
: "${RPP_TOOLS:?is not set: run this through make}"

unset AWS_PROFILE AWS_ACCESS_KEY_ID AWS_SECRET_ACCESS_KEY AWS_SESSION_TOKEN "${!AWS_ENDPOINT_URL_@}"
export CHECKPOINT_DISABLE=1 ACT_DISABLE_VERSION_CHECK=1 AWS_EC2_METADATA_DISABLED=true
export SEMGREP_SEND_METRICS=off SEMGREP_ENABLE_VERSION_CHECK=0
# Nothing can listen on port 0, so a test that forgets its stand-in fails without reaching AWS.
export AWS_ENDPOINT_URL=http://127.0.0.1:0

TF_CLI_CONFIG_FILE=$(mktemp)
export TF_CLI_CONFIG_FILE
trap 'rm -f "$TF_CLI_CONFIG_FILE"' EXIT
cat >"$TF_CLI_CONFIG_FILE" <<CONFIG
provider_installation {
  filesystem_mirror {
    path = "$RPP_TOOLS/plugins"
  }
}
CONFIG

# Go's cache of results cannot see the programs that tests build or run.
go test -v -count=1 "$@" | awk -f "$(dirname "$0")/test-report.awk"
