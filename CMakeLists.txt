cmake_minimum_required(VERSION 3.22)
project(convc VERSION 0.1.0 LANGUAGES C CXX
  DESCRIPTION "Compiles convolutional networks for OpenCL, and runs them")

# A build for another machine, or inside an application, wants the runtime alone.
set(is_workstation OFF)
if(PROJECT_IS_TOP_LEVEL AND NOT CMAKE_CROSSCOMPILING)
  set(is_workstation ON)
endif()
option(CONVC_BUILD_COMPILER "Build the compiler, which needs MLIR and protobuf"
  ${is_workstation})
option(CONVC_BUILD_PROVIDER "Build the execution provider for ONNX Runtime"
  ${CONVC_BUILD_COMPILER})
include(CMakeDependentOption)
cmake_dependent_option(CONVC_ENABLE_GLES
  "Let the runtime run plans through OpenGL ES" ON "NOT WIN32;NOT APPLE" OFF)
option(CONVC_BUILD_TESTS "Build the tests, which need the compiler" OFF)

if(PROJECT_IS_TOP_LEVEL AND NOT CMAKE_BUILD_TYPE)
  set(CMAKE_BUILD_TYPE Release CACHE STRING "The type of build" FORCE)
endif()
set(CMAKE_CXX_STANDARD 20)
set(CMAKE_CXX_STANDARD_REQUIRED ON)
set(CMAKE_CXX_EXTENSIONS OFF)
set(CMAKE_RUNTIME_OUTPUT_DIRECTORY ${PROJECT_BINARY_DIR}/bin)

add_compile_options(-Wall -Wextra -Wno-unused-parameter
  -Wno-missing-field-initializers -ffunction-sections -fdata-sections)
add_link_options(LINKER:$<IF:$<PLATFORM_ID:Darwin>,-dead_strip,--gc-sections>)
if(MINGW)
  # Windows does not have the compiler's own libraries.
  add_link_options(-static)
endif()
include_directories(include)
include_directories(SYSTEM ${PROJECT_BINARY_DIR}/include)

list(APPEND CMAKE_MODULE_PATH ${PROJECT_SOURCE_DIR}/cmake)
include(ConvcAddModel)
include(ConvcGenerate)

if(EXISTS ${PROJECT_SOURCE_DIR}/bundled)
  # This is the runtime's source archive, which holds every header that it needs.
  set(CONVC_BUILD_COMPILER OFF)
  set(CONVC_BUILD_PROVIDER OFF)
  include_directories(SYSTEM bundled)
  add_library(ConvcPlanSchema INTERFACE)
else()
  convc_flatbuffers(ConvcPlanSchema
    ${PROJECT_SOURCE_DIR}/include/convc/Runtime/Plan.fbs convc/Runtime)
  include(ConvcHeaders)
endif()

if(CONVC_BUILD_COMPILER)
  include(ConvcMLIR)
  add_subdirectory(include/convc)
  add_subdirectory(lib)
  add_subdirectory(tools)
  set(CONVC_PROGRAMS convc convc-run)
else()
  add_subdirectory(lib/Runtime)
  add_subdirectory(tools/convc-run)
  set(CONVC_PROGRAMS convc-run)
endif()

if(CONVC_BUILD_PROVIDER)
  add_subdirectory(lib/ONNXRuntime)
endif()

if(SKBUILD AND PROJECT_IS_TOP_LEVEL)
  add_subdirectory(python)
else()
  include(ConvcInstall)
endif()
if(CONVC_BUILD_TESTS AND CONVC_BUILD_COMPILER)
  add_subdirectory(python)
  add_subdirectory(test)
endif()
