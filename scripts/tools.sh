#!/usr/bin/env bash
# Installs the pinned test tools from conda-forge, npm and PyPI into $RPP_TOOLS.
# With --if-possible, a missing micromamba is not a failure, except in CI.
set -euo pipefail
: "${RPP_TOOLS:?is not set: run this through make}"

packages=(
  terraform=1.15.5 opentofu=1.11.5 terragrunt=1.0.6
  terraform-provider-aws=6.46.0 terraform-provider-archive=2.8.0 terraform-provider-external=2.4.0
  terraform-provider-local=2.9.0 terraform-provider-null=3.3.0 terraform-provider-random=3.9.0
  moto=5.1.22 flask flask-cors
  act=0.2.87 actionlint=1.7.12 zizmor=1.23.1 conftest=0.68.0 golangci-lint=2.12.2
)
# GitHub's description of its REST API, and an IAM simulator. They go to $RPP_TOOLS/npm/node_modules.
npm_packages=(@octokit/openapi@24.0.0 @cloud-copilot/iam-simulate@0.1.173)

PATH=$RPP_TOOLS/bin:$PATH
if ! command -v node >/dev/null || ! command -v npm >/dev/null; then
  packages+=(nodejs=24.16.0)
fi

# conda keeps a NAME-VERSION-BUILD.json for each package that it has installed.
up_to_date() {
  local package record
  for package in "${packages[@]}"; do
    if [[ $package == *=* ]]; then record="${package/=/-}-"; else record="$package-[0-9]"; fi
    (cd "$RPP_TOOLS/conda-meta" 2>/dev/null && compgen -G "$record*.json" >/dev/null) || return 1
  done
}

install_packages() {
  local verb=create
  [[ -d $RPP_TOOLS/conda-meta ]] && verb=install
  echo "Installing the test tools (about 2.5 GB) into $RPP_TOOLS"
  micromamba "$verb" --yes --quiet --prefix "$RPP_TOOLS" --override-channels --channel conda-forge "${packages[@]}"
}

# The provider's package has only Terraform's host in its mirror, and OpenTofu looks under its own.
link_providers() {
  local from=$RPP_TOOLS/plugins/registry.terraform.io to=$RPP_TOOLS/plugins/registry.opentofu.org provider link
  for provider in "$from"/*/*/*/*/terraform-provider-*; do
    link=$to${provider#"$from"}
    if [[ -f $provider && ! $link -ef $provider ]]; then
      mkdir -p "${link%/*}"
      ln -f "$provider" "$link"
    fi
  done
}

# The list is written last, so that an install that was cut short is made again.
install_npm_packages() {
  local dir=$RPP_TOOLS/npm
  [[ -f $dir/installed && $(<"$dir/installed") == "${npm_packages[*]}" ]] && return
  echo "Installing ${npm_packages[*]} into $dir"
  mkdir -p "$dir"
  npm install --prefix "$dir" --save-exact --ignore-scripts --no-audit --no-fund --no-update-notifier --loglevel error "${npm_packages[@]}"
  echo "${npm_packages[*]}" >"$dir/installed"
}

if ! up_to_date; then
  if command -v micromamba >/dev/null; then
    install_packages
  elif [[ ${1:-} == --if-possible && -z ${CI:-} ]]; then
    echo "micromamba is not on PATH, so the test tools are not installed. Going on with what is here." >&2
  else
    echo "error: micromamba is not on PATH, and the test tools come from conda-forge" >&2
    echo "  fix: Install micromamba, then run \`make tools\`." >&2
    exit 1
  fi
fi
link_providers
# npm can be missing only where the lack of micromamba was excused above.
if command -v npm >/dev/null; then
  install_npm_packages
fi
# The central action's own script, so that the tests run what a job installs. Its wheels are for Linux, and moto brings Python.
if [[ $OSTYPE == linux* && -x $RPP_TOOLS/bin/python3 ]]; then
  bash "$(dirname "$0")/../central/actions/scanners/install-semgrep.sh" "$RPP_TOOLS/semgrep" "$RPP_TOOLS/bin"
fi
