# A project of its own, which builds against an installed convc.

cmake_minimum_required(VERSION 3.22)
project(classify LANGUAGES C)

find_package(convc 0.1 REQUIRED)
find_package(PkgConfig REQUIRED)
pkg_check_modules(stb REQUIRED IMPORTED_TARGET stb)

add_executable(classify classify.c)
target_link_libraries(classify PRIVATE convc::runtime PkgConfig::stb)
