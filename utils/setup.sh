#!/usr/bin/env bash
# Installs what a build needs and this Debian 12 machine lacks. The other scripts
# source it, which also moves them to the repository's root.

set -euo pipefail
cd "$(dirname "${BASH_SOURCE[0]}")/.."

# install_packages PACKAGE...
install_packages() {
  if ! command -v dpkg-query >/dev/null; then
    echo "note: this is not Debian; install the equivalents of: $*" >&2
    return
  fi
  local package missing=() apt=(env DEBIAN_FRONTEND=noninteractive apt-get -q)
  for package in "$@"; do
    dpkg-query -W -f '${db:Status-Status}\n' "$package" 2>/dev/null |
      grep -x installed >/dev/null || missing+=("$package")
  done
  ((${#missing[@]})) || return 0
  ((EUID == 0)) || apt=(sudo "${apt[@]}")
  echo "Installing ${missing[*]}"
  "${apt[@]}" update
  "${apt[@]}" install -y --no-install-recommends "${missing[@]}"
}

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
  protobuf-compiler libprotobuf-dev libonnx-dev \
  libgtest-dev libgmock-dev libxxhash-dev nlohmann-json3-dev \
  ocl-icd-opencl-dev pocl-opencl-icd libegl-dev libgles-dev
