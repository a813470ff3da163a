#!/usr/bin/env bash
# Installs what a build needs and this Debian 12 machine lacks. The other scripts
# source it, which also moves them to the repository's root.

set -euo pipefail
cd "$(dirname "${BASH_SOURCE[0]}")/.."

as_root() {
  if ((EUID == 0)); then "$@"; else sudo "$@"; fi
}

# install_packages PACKAGE...
install_packages() {
  if ! command -v dpkg-query >/dev/null; then
    echo "note: this is not Debian; install the equivalents of: $*" >&2
    return
  fi
  local package missing=() apt=(as_root env DEBIAN_FRONTEND=noninteractive apt-get -q)
  for package in "$@"; do
    dpkg-query -W -f '${db:Status-Status}\n' "$package" 2>/dev/null |
      grep -x installed >/dev/null || missing+=("$package")
  done
  ((${#missing[@]})) || return 0
  echo "Installing ${missing[*]}"
  "${apt[@]}" update
  "${apt[@]}" install -y --no-install-recommends "${missing[@]}"
}

# The execution provider needs headers that no release of Debian has yet. This takes
# them from unstable, through the system's mirror, and leaves apt's state alone.
install_onnxruntime_headers() (
  if ! command -v dpkg-query >/dev/null ||
    [[ -e /usr/include/onnxruntime/onnxruntime_ep_c_api.h ||
    -e /usr/local/include/onnxruntime/onnxruntime_ep_c_api.h ]]; then
    return
  fi
  echo "Installing ONNX Runtime's headers in /usr/local/include"
  as_root apt-get -qq update
  # shellcheck disable=SC2016
  mirror=$(apt-get indextargets --format '$(REPO_URI)' 'Label: Debian' | sed -n 1p)
  cd "$(mktemp -d)"
  trap 'rm -rf "$PWD"' EXIT
  mkdir -p lists/partial
  keyring=/usr/share/keyrings/debian-archive-keyring.gpg
  echo "deb [signed-by=$keyring] $mirror unstable main" >sources.list
  apt=(apt-get -qq -o "Dir::State::Lists=$PWD/lists" -o "Dir::Cache=$PWD"
    -o "Dir::Etc::SourceList=$PWD/sources.list" -o Dir::Etc::SourceParts=-
    -o "APT::Sandbox::User=$(id -un)")
  "${apt[@]}" update
  "${apt[@]}" download libonnxruntime-dev
  dpkg -x libonnxruntime-dev_*.deb .
  as_root cp -r usr/include/onnxruntime /usr/local/include/
)

# install_venv FOLDER REQUIREMENTS
install_venv() {
  cmp -s "$2" "$1/requirements.txt" && return
  python3 -m venv "$1"
  "$1/bin/python" -m pip install -q --disable-pip-version-check -r "$2"
  cp "$2" "$1/requirements.txt"
}

# build [TARGET...]
build() {
  cmake --preset default --log-level=WARNING >/dev/null
  cmake --build --preset default --target "${@:-all}"
}

install_packages \
  cmake ninja-build python3 python3-dev python3-venv clang-22 lld-22 \
  llvm-22-dev llvm-22-tools libmlir-22-dev mlir-22-tools zlib1g-dev libminizip-dev \
  flatbuffers-compiler libflatbuffers-dev \
  protobuf-compiler libprotobuf-dev libonnx-dev libprotozero-dev \
  libgtest-dev libgmock-dev libstb-dev libxxhash-dev nlohmann-json3-dev \
  ocl-icd-opencl-dev pocl-opencl-icd libegl-dev libgles-dev
install_onnxruntime_headers
