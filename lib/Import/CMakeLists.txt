convc_library(ConvcImportSupport Decompositions.cpp KnownValues.cpp
  ModelBuilder.cpp LINK ConvcGraph ConvcReference)
target_include_directories(ConvcImportSupport PUBLIC .)

add_subdirectory(ONNX)
add_subdirectory(TFLite)

convc_library(ConvcImport Import.cpp ImportMLIR.cpp
  LINK ConvcImportONNX ConvcImportTFLite MLIRParser)
