find_path(ONNX_SCHEMA_DIR onnx.proto PATH_SUFFIXES onnx REQUIRED)
find_program(PROTOC protoc REQUIRED)
find_library(PROTOBUF_LITE libprotobuf-lite.a REQUIRED)

add_custom_command(OUTPUT onnx.pb.cc onnx.pb.h
  COMMAND ${PROTOC} --proto_path=${ONNX_SCHEMA_DIR} --cpp_out=lite:. onnx.proto
  DEPENDS ${ONNX_SCHEMA_DIR}/onnx.proto)
add_custom_command(OUTPUT Additions.pb.cc Additions.pb.h
  COMMAND ${PROTOC} --proto_path=${CMAKE_CURRENT_SOURCE_DIR} --cpp_out=lite:.
    Additions.proto
  DEPENDS Additions.proto)
add_library(ConvcONNXSchema STATIC onnx.pb.cc Additions.pb.cc)
target_include_directories(ConvcONNXSchema SYSTEM
  PUBLIC ${CMAKE_CURRENT_BINARY_DIR})
target_link_libraries(ConvcONNXSchema PUBLIC ${PROTOBUF_LITE})

convc_library(ConvcImportONNX
  Activations.cpp
  Attention.cpp
  Comparisons.cpp
  Constants.cpp
  ControlFlow.cpp
  Cut.cpp
  Einsum.cpp
  Elementwise.cpp
  ExternalData.cpp
  Functions.cpp
  Fused.cpp
  Importer.cpp
  Indexing.cpp
  Losses.cpp
  Matrices.cpp
  Node.cpp
  Normalizations.cpp
  Operators.cpp
  Prefixes.cpp
  Quantization.cpp
  Quantized.cpp
  Recurrent.cpp
  Reductions.cpp
  Resize.cpp
  Selections.cpp
  Signals.cpp
  Tensor.cpp
  Topology.cpp
  Views.cpp
  Warps.cpp
  Windows.cpp
  PCH ConvcGraphHeaders
  LINK ConvcImportSupport ConvcONNXSchema)
