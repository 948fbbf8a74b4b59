#!/usr/bin/env bash
# install.sh URL SHA256 PROGRAM [bare] takes a program from the top of a tar.gz and puts it on the job's PATH.
# With "bare", the download is the program itself.
set -euo pipefail
url=$1 pinned=$2 program=$3 form=${4:-archive}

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
if [ "$form" = bare ]; then
  install -m 755 "$archive" "$RUNNER_TEMP/rpp-tools/$program"
else
  tar --extract --gzip --no-same-owner --file "$archive" --directory "$RUNNER_TEMP/rpp-tools" "$program"
fi
