#!/usr/bin/env bash
# install-semgrep.sh FOLDER BIN installs the pinned Semgrep into a virtual environment, and links to it from BIN.
set -euo pipefail
folder=$1 bin=$2 requirements=$(dirname "$0")/semgrep-requirements.txt

# The copy is made last, so that an install that was cut short is made again.
if ! cmp -s "$requirements" "$folder/installed" || [ ! -x "$folder/bin/python3" ]; then
  echo "Installing Semgrep into $folder"
  python3 -m venv --clear "$folder"
  "$folder/bin/python3" -m pip install --quiet --no-input --disable-pip-version-check \
    --require-hashes --only-binary :all: --requirement "$requirements"
  cp "$requirements" "$folder/installed"
fi
mkdir -p "$bin"
[ "$bin/semgrep" -ef "$folder/bin/semgrep" ] || ln -sf "$folder/bin/semgrep" "$bin/semgrep"
