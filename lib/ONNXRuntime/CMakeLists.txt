# ONNX Runtime's execution provider. It links neither that nor the compiler, which
# it runs from the bin/ beside its own lib/.

find_path(ONNXRUNTIME_INCLUDE_DIR onnxruntime_ep_c_api.h
  PATH_SUFFIXES onnxruntime onnxruntime/core/session)
find_path(PROTOZERO_INCLUDE_DIR protozero/pbf_builder.hpp)
if(NOT ONNXRUNTIME_INCLUDE_DIR OR NOT PROTOZERO_INCLUDE_DIR)
  message(FATAL_ERROR "The execution provider needs protozero, and the headers of "
    "ONNX Runtime 1.23 or later: run utils/setup.sh, or set PROTOZERO_INCLUDE_DIR "
    "and ONNXRUNTIME_INCLUDE_DIR. -DCONVC_BUILD_PROVIDER=OFF leaves it out.")
endif()

add_library(ConvcProvider MODULE
  ChildProcess.cpp
  Compiler.cpp
  Model.cpp
  Options.cpp
  Partition.cpp
  Plugin.cpp
  Provider.cpp
  Subgraph.cpp)
target_include_directories(ConvcProvider SYSTEM PRIVATE
  ${ONNXRUNTIME_INCLUDE_DIR} ${PROTOZERO_INCLUDE_DIR})
target_link_libraries(ConvcProvider PRIVATE ConvcRuntime)

set(exports ${CMAKE_CURRENT_SOURCE_DIR}/Exports.map)
set_target_properties(ConvcProvider PROPERTIES
  OUTPUT_NAME convc_onnxruntime
  LIBRARY_OUTPUT_DIRECTORY ${PROJECT_BINARY_DIR}/lib
  LINK_DEPENDS ${exports})
# Like the drivers that it loads, it cannot be unloaded safely.
target_link_options(ConvcProvider PRIVATE
  LINKER:--version-script=${exports},-z,nodelete,--no-undefined)
