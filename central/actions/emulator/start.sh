#!/usr/bin/env bash
# Setup has not run yet, so this reads its settings and installs the same pinned rpp.
set -euo pipefail
setup=$GITHUB_ACTION_PATH/../setup

while IFS= read -r setting; do
  export "${setting?}"
done < <(grep '^RPP_' "$setup/installation.env" | tr -d '\r')

bash "$setup/install.sh" "$RPP_RELEASE_URL" "$RPP_RELEASE_SHA256" rpp
exec "$RUNNER_TEMP/rpp-tools/rpp" job emulator --workspaces="$WORKSPACES"
