#!/usr/bin/env bash
# build-wheel.sh [SOURCE]: builds the wheel for any x86-64 Linux with glibc 2.17 or
# later, in build/dist. SOURCE is what pip takes; the default is this tree. It needs
# micromamba, to fetch that C library and a C++ library that was built for it.

source "$(dirname "$0")/setup.sh"
install_packages git

old=$PWD/build/manylinux
[[ -x $old/bin/patchelf ]] ||
  micromamba create -q -y -p "$old" -c conda-forge sysroot_linux-64=2.17 gxx_impl_linux-64=12 \
    patchelf

scratch=$(mktemp -d)
trap 'rm -rf "$scratch"' EXIT
python3 -m venv "$scratch/venv"
"$scratch/venv/bin/pip" install -q -c test/requirements.txt auditwheel

clang++-22 -std=c++20 -O2 -fPIC -c python/OldGlibc.cpp -o "$scratch/OldGlibc.o"
ar rc "$scratch/libOldGlibc.a" "$scratch/OldGlibc.o"
flags=(-fuse-ld=lld-22 "--sysroot=$old/x86_64-conda-linux-gnu/sysroot"
  "--gcc-install-dir=$(echo "$old"/lib/gcc/x86_64-conda-linux-gnu/*)" "-L$old/lib"
  -static-libstdc++ "$scratch/libOldGlibc.a" -Wl,--exclude-libs,ALL
  # These were libraries of their own, and only a new libgcc_s converts halves.
  -pthread -ldl -lgcc)
"$scratch/venv/bin/pip" wheel -v --no-cache-dir --no-deps -w "$scratch" "${1:-.}" \
  --config-settings cmake.define.CMAKE_LIBRARY_PATH=/usr/lib/x86_64-linux-gnu \
  --config-settings "cmake.define.CMAKE_EXE_LINKER_FLAGS=${flags[*]}" \
  --config-settings "cmake.define.CMAKE_MODULE_LINKER_FLAGS=${flags[*]}"

rm -rf build/dist
# Debian 12's patchelf is too old for it.
PATH=$old/bin:$PATH "$scratch/venv/bin/auditwheel" repair --plat manylinux_2_17_x86_64 \
  -w build/dist "$scratch"/*.whl
