#!/bin/sh
# Written by `rpp iam`, which replaces this file.
#
# Plans every account's folder beside this file, shows what would change, asks once, and applies those plans.
set -eu

usage() {
  cat >&2 <<'END'
usage: sh rollout.sh ROLE BUCKET [ACCOUNT...]

  ROLE     the name of a role that you may assume in each account, such as OrganizationAccountAccessRole
  BUCKET   a bucket of your own for the states, which go under rpp-iam/. Set AWS_REGION to its region.
           A folder that has a backend already keeps it.

ENGINE=tofu chooses OpenTofu. JOBS=8 sets how many accounts run at once; each takes about 1 GB.
END
  exit 2
}

self=$(cd "$(dirname "$0")" && pwd)/$(basename "$0")
cd "$(dirname "$self")"
: "${ENGINE:=terraform}" "${JOBS:=4}"

# The steps for one account. Each leaves its outcome in a file's name.
case "${1-}" in
--init)
  cd "$2"
  rm -f rollout.log rollout.tfplan rollout.ready rollout.changed rollout.done rollout_override.tf
  if [ -s terraform.tfstate ]; then
    echo "This folder has a local state. Give it a backend, and run: $ENGINE init -migrate-state" >rollout.log
    exit 0
  fi
  backend=$(cat ./*.tf | grep -E '(^|[{[:space:]])(backend[[:space:]]+"|cloud[[:space:]]*\{)' || true)
  {
    printf 'provider "aws" {\n  assume_role {\n    role_arn = "arn:%s:iam::%s:role/%s"\n  }\n}\n' __PARTITION__ "$2" "$ROLLOUT_ROLE"
    [ -n "$backend" ] || printf 'terraform {\n  backend "s3" {\n    bucket       = "%s"\n    key          = "rpp-iam/%s.tfstate"\n    encrypt      = true\n    use_lockfile = true\n  }\n}\n' "$ROLLOUT_BUCKET" "$2"
  } >rollout_override.tf
  # With the first account's lock file, the others take its provider from the cache.
  [ -e .terraform.lock.hcl ] || [ ! -e "../$ROLLOUT_FIRST/.terraform.lock.hcl" ] || cp "../$ROLLOUT_FIRST/.terraform.lock.hcl" .
  if "$ENGINE" init -input=false -no-color >rollout.log 2>&1; then : >rollout.ready; fi
  exit 0
  ;;
--plan)
  cd "$2"
  [ -e rollout.ready ] || exit 0
  status=0
  "$ENGINE" plan -input=false -no-color -detailed-exitcode -out=rollout.tfplan >rollout.log 2>&1 || status=$?
  case $status in 0) : >rollout.done ;; 2) : >rollout.changed ;; esac
  exit 0
  ;;
--apply)
  cd "$2"
  if "$ENGINE" apply -input=false -no-color rollout.tfplan >rollout.log 2>&1; then : >rollout.done; fi
  exit 0
  ;;
esac

[ $# -ge 2 ] || usage
case $1$2 in -* | *[!A-Za-z0-9_+=,.@/-]*) usage ;; esac
export ENGINE ROLLOUT_ROLE="$1" ROLLOUT_BUCKET="$2" TF_IN_AUTOMATION=1 TF_PLUGIN_CACHE_DIR="${TF_PLUGIN_CACHE_DIR:-$PWD/.rollout-plugins}"
shift 2
if [ $# -eq 0 ]; then
  for file in */rpp.tf; do set -- "$@" "${file%/*}"; done
fi
for account; do
  case $account in *[!0-9]*) usage ;; esac
  [ -f "$account/rpp.tf" ] || { echo "rpp iam wrote no folder for the account $account." >&2; exit 2; }
done
export ROLLOUT_FIRST="$1"
mkdir -p "$TF_PLUGIN_CACHE_DIR"
accounts=$*
trap 'for account in $accounts; do (cd "$account" && rm -f rollout_override.tf rollout.tfplan rollout.ready rollout.changed rollout.done); done' EXIT
trap 'exit 130' INT TERM

each() { step=$1; shift; printf '%s\n' "$@" | xargs -n 1 -P "$JOBS" sh "$self" "$step"; }

echo "Planning $# accounts."
# Only the first init writes to the cache, which two cannot do at once.
each --init "$1"
if [ -e "$1/rollout.ready" ] && [ $# -gt 1 ]; then (shift && each --init "$@"); fi
[ -e "$1/rollout.ready" ] || { cat "$1/rollout.log" >&2; echo "The account $1 cannot be planned, so no other was tried." >&2; exit 1; }
each --plan "$@"

changed=
for account; do
  if [ -e "$account/rollout.changed" ]; then
    changed="$changed $account"
    echo "$account: $(grep '^Plan:' "$account/rollout.log" || true) Read it in $PWD/$account/rollout.log"
  elif [ ! -e "$account/rollout.done" ]; then
    echo "$account: no plan. The cause is in $PWD/$account/rollout.log"
  fi
done
if [ -n "$changed" ]; then
  printf 'Apply these plans? Only "yes" does: '
  read -r answer || true
  [ "$answer" = yes ] || { echo "Nothing was applied."; exit 1; }
  # shellcheck disable=SC2086 # Each is a number.
  each --apply $changed
fi

left=
for account; do [ -e "$account/rollout.done" ] || left="$left $account"; done
[ -z "$left" ] || { echo "Not up to date:$left. Read each one's rollout.log, and run this again for them." >&2; exit 1; }
echo "All $# accounts are up to date."
