#!/usr/bin/env bash
# Installs the pinned test tools from conda-forge into $RPP_TOOLS.
# With --if-possible, a missing micromamba is not a failure, except in CI.
set -euo pipefail
: "${RPP_TOOLS:?is not set: run this through make}"

packages=(
  terraform=1.15.5 opentofu=1.11.5 terraform-provider-aws=6.46.0
  moto=5.1.22 flask flask-cors
  act=0.2.87 actionlint=1.7.12 zizmor=1.23.1 conftest=0.68.0 golangci-lint=2.12.2
)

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
  echo "Installing the test tools (about 2 GB) into $RPP_TOOLS"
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
