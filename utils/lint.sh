#!/usr/bin/env bash
# Runs every linter, and fails if any of them does. It changes no source file.

source "$(dirname "$0")/setup.sh"
install_packages clang-format-22 clang-tidy-22 libclang-22-dev libclang-rt-22-dev \
  g++-mingw-w64-x86-64-posix
install_venv build/lint-venv utils/requirements.txt

# sources PATTERN...: the project's files whose names match.
sources() {
  local pattern
  for pattern in "$@"; do
    find . \( -path './build*' -o -path './.*' \) -prune -o \
      -type f -name "$pattern" -printf '%P\n'
  done
}

failed=()
# check PROGRAM ARGUMENT...
check() {
  echo "Running ${1##*/}"
  "$@" || failed+=("${1##*/}")
}

mapfile -t c_family < <(sources '*.h' '*.hpp' '*.c' '*.cpp' '*.cl')
check clang-format-22 --dry-run --Werror "${c_family[@]}"

check utils/check_layers.py

mapfile -t python < <(sources '*.py' | grep -v '^test/')
check build/lint-venv/bin/ruff check --quiet .
check build/lint-venv/bin/ruff format --quiet --diff .
check build/lint-venv/bin/mypy "${python[@]}"

# clang-tidy reads the generated headers and the precompiled ones. It takes every
# source that the build compiles; bench/mnn_driver.cpp, which needs MNN, is not one.
build all FuzzHeaders
plugin=build/TidyScope.so
[[ $plugin -nt utils/TidyScope.cpp ]] ||
  clang++-22 -std=c++20 -shared -fPIC -isystem /usr/lib/llvm-22/include \
    utils/TidyScope.cpp -o $plugin
check run-clang-tidy-22 -p build -load $plugin -quiet -hide-progress -j "$(nproc)" \
  -source-filter '(?!.*/build/(include|lib|test|tools)/)'

# The examples, the wheel and Windows have builds of their own, so here are their flags.
check clang-tidy-22 --quiet examples/classify.c -- -Iinclude -isystem /usr/include/stb
check clang-tidy-22 --quiet --load $plugin examples/ort_session.cpp python/OldGlibc.cpp \
  -- -std=c++20 -isystem/usr{,/local}/include/onnxruntime
check clang-tidy-22 --quiet --load $plugin lib/Runtime/System/Windows/*.cpp -- -std=c++20 \
  --target=x86_64-w64-mingw32 -Iinclude -Ilib/Runtime \
  -isystem/usr/lib/gcc/x86_64-w64-mingw32/12-posix/include/c++{,/x86_64-w64-mingw32}

if ((${#failed[@]})); then
  echo "error: these linters failed: ${failed[*]}" >&2
  exit 1
fi
