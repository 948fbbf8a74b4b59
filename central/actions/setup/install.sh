#!/usr/bin/env bash
# install.sh URL SHA256 PROGRAM takes a program from the top of a tar.gz and puts it on the job's PATH.
set -euo pipefail
url=$1 pinned=$2 program=$3

archive=$(mktemp "$RUNNER_TEMP/download.XXXXXX")
trap 'rm -f "$archive"' EXIT
curl --fail --silent --show-error --location --globoff --retry 4 --connect-timeout 20 --max-time 300 \
  --output "$archive" --url "$url"

read -r found _ < <(sha256sum <"$archive")
if [ "$found" != "${pinned,,}" ]; then
  echo "::error::The archive of $program has the SHA-256 $found, and the central repository pins $pinned." \
    "Nothing was installed. Find out why they differ before you change the pin."
  exit 1
fi

mkdir -p "$RUNNER_TEMP/rpp-tools"
tar --extract --gzip --no-same-owner --file "$archive" --directory "$RUNNER_TEMP/rpp-tools" "$program"
