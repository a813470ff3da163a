#!/usr/bin/env bash
# Builds the latest commit from nothing twice: as the wheel for other machines, which
# stays in build/dist, and as a user's pip does. Tests each in a new environment.

source "$(dirname "$0")/setup.sh"

root=$PWD
commit=$(git rev-parse HEAD)
utils/build-wheel.sh "git+file://$root@$commit"

scratch=$(mktemp -d)
trap 'rm -rf "$scratch"' EXIT
cd "$scratch"
git -C "$root" archive "$commit" examples test | tar -x
export PATH=$scratch/venv/bin:$PATH CONVC_CACHE_DIR=
for package in "$root"/build/dist/convc-*.whl "git+file://$root@$commit"; do
  /usr/bin/python3 -m venv --clear venv
  pip install "$package" onnx onnxruntime
  python test/Python/Inputs/api.py
done
