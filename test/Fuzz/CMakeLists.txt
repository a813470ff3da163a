# `fuzzers` builds one libFuzzer program for each reader, under ASan and UBSan.
#
# Only the sources that a reader runs are compiled again. Their objects come
# first in the link, so the ordinary libraries supply just the rest.

set(sanitizers -fsanitize=address,undefined -fno-sanitize-recover=all)
add_compile_options(-O1 -gline-tables-only -UNDEBUG -fsanitize=fuzzer-no-link
  ${sanitizers})
add_link_options(-fsanitize=fuzzer ${sanitizers})
set(lib ${PROJECT_SOURCE_DIR}/lib)

add_custom_target(fuzzers)
add_library(FuzzSupport OBJECT Fuzz.cpp)

# convc_instrument(<name> <library> <pattern>...)
#
# Defines the objects <name>: the sources under lib/ that match, compiled with
# the settings that <library> gives to those who link it.
function(convc_instrument name library)
  list(TRANSFORM ARGN PREPEND ${lib}/)
  file(GLOB sources CONFIGURE_DEPENDS ${ARGN})
  add_library(${name} OBJECT ${sources})
  target_link_libraries(${name} PUBLIC ${library})
  # clang-tidy would check each source twice.
  set_target_properties(${name} PROPERTIES EXPORT_COMPILE_COMMANDS OFF)
endfunction()

# convc_fuzzer(<reader> <source>... LINK <objects>...)
function(convc_fuzzer reader)
  cmake_parse_arguments(ARG "" "" "LINK" ${ARGN})
  add_executable(fuzz-${reader} ${ARG_UNPARSED_ARGUMENTS})
  target_link_libraries(fuzz-${reader} PRIVATE FuzzSupport ${ARG_LINK})
  add_dependencies(fuzzers fuzz-${reader})
endfunction()

convc_instrument(FuzzCommon ConvcSupport Support/*.cpp)
convc_instrument(FuzzImport ConvcImportSupport Import/Decompositions/*.cpp
  Import/KnownValues.cpp Import/ModelBuilder.cpp Import/NodeBuilder.cpp
  Import/Options.cpp Import/Unsupported.cpp Reference/*.cpp
  Dialect/Graph/IR/ComputeOps.cpp Dialect/Graph/IR/GraphBuilder.cpp
  Dialect/Graph/IR/HostTensor.cpp Dialect/Graph/IR/ViewOps.cpp)
convc_instrument(FuzzONNX ConvcImportONNX Import/ONNX/*.cpp)
convc_instrument(FuzzTFLite ConvcImportTFLite Import/TFLite/*.cpp)
target_compile_definitions(FuzzTFLite PRIVATE FLATBUFFERS_LOCALE_INDEPENDENT=0)
convc_instrument(FuzzTarget ConvcTarget Target/Costs.cpp Target/MatrixUnit.cpp
  Target/Target.cpp)
convc_instrument(FuzzDatabase ConvcTuning Tuning/Database.cpp
  Dialect/Graph/IR/GraphAttrs.cpp)
convc_instrument(FuzzPlan ConvcRuntime Runtime/Api.cpp Runtime/Plan*.cpp
  Runtime/System/Posix/System.cpp)
convc_instrument(FuzzNpy "ConvcNpy;ConvcRuntime" Runtime/Npy/*.cpp)
target_include_directories(FuzzPlan PRIVATE ${lib}/Runtime)
target_include_directories(FuzzNpy PRIVATE ${lib}/Runtime)
add_library(FuzzModel OBJECT Model.cpp)

convc_fuzzer(onnx ONNX.cpp LINK FuzzModel FuzzONNX FuzzImport FuzzCommon)
convc_fuzzer(tflite TFLite.cpp LINK FuzzModel FuzzTFLite FuzzImport FuzzCommon)
convc_fuzzer(target Target.cpp LINK FuzzTarget FuzzCommon)
convc_fuzzer(database Database.cpp LINK FuzzDatabase FuzzTarget FuzzCommon)
convc_fuzzer(plan Plan.cpp LINK FuzzPlan ConvcNpy)
convc_fuzzer(npy Npy.cpp LINK FuzzNpy)

# A header that is precompiled without the sanitizers does not suit them.
convc_precompile(FuzzHeaders Dialect/Graph/IR/GraphBuilder.h)
foreach(target FuzzCommon FuzzImport FuzzONNX FuzzTFLite FuzzTarget FuzzDatabase
    FuzzModel fuzz-onnx fuzz-tflite fuzz-target fuzz-database)
  convc_use_mlir(${target} FuzzHeaders)
endforeach()
