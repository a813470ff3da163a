#!/usr/bin/env bash
# Builds the wheel of the latest commit from nothing, as a user's pip does, and
# tests it in a new environment. The wheel stays in build/dist.

source "$(dirname "$0")/setup.sh"
install_packages git python3-dev python3-venv

root=$PWD
url=git+file://$root@$(git rev-parse HEAD)
scratch=$(mktemp -d)
trap 'rm -rf "$scratch"' EXIT
cd "$scratch"
python3 -m venv venv
export PATH=$scratch/venv/bin:$PATH PIP_CACHE_DIR=$scratch/cache CONVC_CACHE_DIR=

pip install -v "$url"
# pip kept the wheel of this commit, so this builds nothing.
pip wheel --no-deps --wheel-dir "$root/build/dist" "$url"

git -C "$root" archive "${url##*@}" examples test | tar -x
python test/Python/Inputs/api.py
