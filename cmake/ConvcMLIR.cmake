# Finds MLIR, and defines how the compiler's libraries and tools are built.

find_package(MLIR 22.1 CONFIG HINTS /usr/lib/llvm-22)
if(NOT MLIR_FOUND)
  message(FATAL_ERROR "The compiler needs MLIR 22: install what docs/install.md "
    "lists, or set MLIR_DIR. -DCONVC_BUILD_COMPILER=OFF builds the runtime alone.")
endif()
list(APPEND CMAKE_MODULE_PATH ${MLIR_CMAKE_DIR} ${LLVM_CMAKE_DIR})
include(TableGen)
include(AddLLVM)
include(AddMLIR)

# Debian's static MLIR archives depend on libLLVM.so. Linking the two archives
# that they use instead gives small, self-contained tools that start at once.
foreach(target IN LISTS MLIR_EXPORTED_TARGETS)
  get_target_property(libraries ${target} INTERFACE_LINK_LIBRARIES)
  if(libraries)
    list(TRANSFORM libraries REPLACE "^LLVM$" "LLVMSupport;LLVMRemarks")
    set_target_properties(${target} PROPERTIES
      INTERFACE_LINK_LIBRARIES "${libraries}")
  endif()
endforeach()
set_target_properties(LLVMSupport PROPERTIES
  INTERFACE_LINK_LIBRARIES LLVMDemangle)

# Everything that TableGen writes; include/convc adds to it.
add_custom_target(ConvcTableGen)

# Gives `target` the settings that a precompiled header needs. A second argument
# names the owner to take the header from, instead of ConvcMLIRHeaders.
function(convc_use_mlir target)
  set(owners ${ARGN} ConvcMLIRHeaders)
  list(GET owners 0 owner)
  target_include_directories(${target} SYSTEM PRIVATE ${MLIR_INCLUDE_DIRS})
  # libstdc++ 12 calls its own deprecated functions from std::stable_sort.
  target_compile_options(${target} PRIVATE -fno-exceptions
    -Wno-deprecated-declarations)
  add_dependencies(${target} ConvcTableGen)
  if(NOT target STREQUAL owner)
    target_precompile_headers(${target} REUSE_FROM ${owner})
  endif()
endfunction()

# convc_library(<name> <source>... [PCH <owner>] [LINK <library>...])
function(convc_library name)
  cmake_parse_arguments(ARG "" "PCH" "LINK" ${ARGN})
  add_library(${name} STATIC ${ARG_UNPARSED_ARGUMENTS})
  target_link_libraries(${name} PUBLIC ${ARG_LINK})
  convc_use_mlir(${name} ${ARG_PCH})
endfunction()

# convc_precompile(<owner> <header>...)
#
# Defines <owner>, which precompiles MLIR's headers and those of convc. These
# count as system headers there, so for warnings and clang-tidy some library
# must include each of them without it.
function(convc_precompile owner)
  file(CONFIGURE OUTPUT ${owner}.cpp CONTENT "")
  add_library(${owner} OBJECT ${CMAKE_CURRENT_BINARY_DIR}/${owner}.cpp)
  convc_use_mlir(${owner} ${owner})
  list(TRANSFORM ARGN PREPEND ${PROJECT_SOURCE_DIR}/include/convc/)
  target_precompile_headers(${owner} PRIVATE
    ${PROJECT_SOURCE_DIR}/lib/Support/Precompiled.h ${ARGN})
endfunction()

# convc_tool(<name> <source>... [LINK <library>...])
#
# A tool must not export its symbols: an OpenCL driver's own LLVM would bind to
# them.
function(convc_tool name)
  cmake_parse_arguments(ARG "" "" "LINK" ${ARGN})
  add_executable(${name} ${ARG_UNPARSED_ARGUMENTS})
  target_link_libraries(${name} PRIVATE ${ARG_LINK})
  convc_use_mlir(${name})
endfunction()

# convc_tablegen(<file.td> <output>=<generator>...)
#
# Writes each output beside the file's place in the build tree.
function(convc_tablegen file)
  set(LLVM_TARGET_DEFINITIONS ${file})
  get_filename_component(folder ${file} DIRECTORY)
  file(MAKE_DIRECTORY ${CMAKE_CURRENT_BINARY_DIR}/${folder})
  foreach(rule IN LISTS ARGN)
    string(REGEX MATCH "^([^=]+)=(.*)$" _ "${rule}")
    separate_arguments(flags UNIX_COMMAND "${CMAKE_MATCH_2}")
    mlir_tablegen(${folder}/${CMAKE_MATCH_1} ${flags}
      EXTRA_INCLUDES ${MLIR_INCLUDE_DIRS})
  endforeach()
  string(MAKE_C_IDENTIFIER ${file} target)
  add_custom_target(${target} DEPENDS ${TABLEGEN_OUTPUT})
  add_dependencies(ConvcTableGen ${target})
endfunction()
