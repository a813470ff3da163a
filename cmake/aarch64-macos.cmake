# A toolchain for macOS on Apple silicon, from Zig, which brings the system's
# headers, and from LLVM's binary utilities.

set(CMAKE_SYSTEM_NAME Darwin)
set(CMAKE_SYSTEM_PROCESSOR arm64)
find_program(ZIG NAMES zig python-zig REQUIRED)
set(CMAKE_C_COMPILER ${ZIG} cc -target aarch64-macos)
set(CMAKE_CXX_COMPILER ${ZIG} c++ -target aarch64-macos)
set(llvm /usr/lib/llvm-22/bin)
find_program(CMAKE_AR llvm-ar HINTS ${llvm} REQUIRED)
find_program(CMAKE_RANLIB llvm-ranlib HINTS ${llvm} REQUIRED)
find_program(CMAKE_STRIP llvm-strip HINTS ${llvm} REQUIRED)
find_program(CMAKE_INSTALL_NAME_TOOL llvm-install-name-tool HINTS ${llvm} REQUIRED)
