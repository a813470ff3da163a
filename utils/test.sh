#!/usr/bin/env bash
# Builds everything and runs every test. Arguments go to lit, for example
# `utils/test.sh --filter Import`. The last line counts the results. A skipped
# test fails the run, unless utils/count_results.py allows it.

source "$(dirname "$0")/setup.sh"
# Devices, and the tools that check kernels.
install_packages glslang-tools libclc-22 libegl-mesa0 libgl1-mesa-dri oclgrind \
  rocm-device-libs
# Remote tuning, the page of `convc inspect`, and the fuzzers.
install_packages openssh-client openssh-server chromium fonts-dejavu-core \
  libclang-rt-22-dev
# The packages, and the projects that use them with the system's own compiler.
install_packages dpkg-dev file g++ g++-aarch64-linux-gnu googletest \
  pkgconf qemu-user
# The runtime for Windows.
install_packages g++-mingw-w64-x86-64-posix wine wine64
install_venv build/venv test/requirements.txt
if [[ " $* " == *" -Dlong "* ]]; then
  build/venv/bin/python -m pip install -q -r test/requirements-long.txt
fi

# The .icd files in Intel's wheel name a path that does not exist. With
# OCL_ICD_VENDORS set to this folder, a test sees Intel's CPU runtime alone.
intel=$PWD/build/venv/lib/libintelocl.so
if [[ -e $intel ]]; then
  mkdir -p build/venv/etc/OpenCL/intel
  echo "$intel" >build/venv/etc/OpenCL/intel/intel.icd
fi

build all fuzzers

results=build/test-results.json
rm -f $results
status=0
build/venv/bin/python /usr/lib/llvm-22/bin/lit -sv -o $results "$@" build/test ||
  status=$?
python3 utils/count_results.py $results || status=1
exit $status
