#!/usr/bin/env bash
# Puts what a change to the registry grants and takes away into the job's summary.
# usage: describe-change.sh REGISTRY, in a checkout whose first parent is the base
set -euo pipefail

base=$(mktemp -d "$RUNNER_TEMP/base.XXXXXX")
# Without a base there is no registry in it, which the summary says below.
git archive HEAD^ | tar -x -C "$base" || true
old=$base/$1
# The registry may have been a file and now be a folder.
for other in "$base/registry.yaml" "$base/registry"; do
  [ -e "$old" ] || old=$other
done

words=$RUNNER_TEMP/registry-change.txt
if ! rpp registry diff "$old" "$1" >"$words" 2>&1; then
  echo "The base's registry cannot be read, so review this one whole." >>"$words"
fi

{
  printf '### What this changes in the registry\n\n'
  # An indented block is text, whatever it holds. GitHub drops a summary of more than 1 MiB.
  LC_ALL=C awk '{ size += length + 5 } size > 900000 { print "    The rest does not fit. Run: rpp registry diff"; exit } { print "    " $0 }' "$words"
} >>"$GITHUB_STEP_SUMMARY"
