#!/usr/bin/env bash
# Installs llama.cpp's server and a small model into $RPP_TOOLS/model, for the AI review's slow test.
set -euo pipefail
: "${RPP_TOOLS:?is not set: run this through make}"

packages=('llama.cpp=9222=cpu_*' python=3.13.16 pip)
python_packages=(gguf==0.19.0 huggingface_hub==2.8.0 numpy==2.5.5 safetensors==0.8.0)
model=HuggingFaceTB/SmolLM2-135M-Instruct
checksums='8eb740e8bbe4cff95ea7b4588d17a2432deb16e8075bc5828ff7ba9be94d982a  config.json
5af571cbf074e6d21a03528d2330792e532ca608f24ac70a143f6b369968ab8c  model.safetensors
9ca9acddb6525a194ec8ac7a87f24fbba7232a9a15ffa1af0c1224fcd888e47c  tokenizer.json
4ec77d44f62efeb38d7e044a1db318f6a939438425312dfa333b8382dbad98df  tokenizer_config.json'

prefix=$RPP_TOOLS/model
converter=$(dirname "$0")/model-to-gguf.py
# The stamp is written last, so that an install that was cut short is made again.
stamp=$({ echo "${packages[*]} ${python_packages[*]} $checksums"; cat "$converter"; } | sha256sum)
[[ -f $prefix/installed && $(<"$prefix/installed") == "$stamp" ]] && exit

if ! command -v micromamba >/dev/null; then
  echo "error: micromamba is not on PATH, and llama.cpp comes from conda-forge" >&2
  echo "  fix: Install micromamba, then run \`make tools\`." >&2
  exit 1
fi
echo "Installing llama.cpp and $model (about 1.4 GB) into $prefix"
verb=create
[[ -d $prefix/conda-meta ]] && verb=install
micromamba "$verb" --yes --quiet --prefix "$prefix" --override-channels --channel conda-forge "${packages[@]}"
"$prefix/bin/python" -m pip install --quiet --disable-pip-version-check --root-user-action ignore "${python_packages[@]}"

download=$(mktemp -d)
trap 'rm -rf "$download"' EXIT
export HF_HUB_DISABLE_TELEMETRY=1 HF_HUB_DISABLE_UPDATE_CHECK=1 HF_HUB_DISABLE_IMPLICIT_TOKEN=1
# One file at a time: for several, the client lists the repository, which not every mirror can.
while read -r _ file; do
  "$prefix/bin/hf" download --quiet --local-dir "$download" "$model" "$file" >/dev/null </dev/null
done <<<"$checksums"
(cd "$download" && sha256sum --check --quiet <<<"$checksums")
"$prefix/bin/python" "$converter" "$download" "$prefix/model.gguf"
echo "$stamp" >"$prefix/installed"
