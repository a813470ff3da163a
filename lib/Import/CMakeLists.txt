convc_library(ConvcImportSupport
  Decompositions/Arithmetic.cpp
  Decompositions/Branches.cpp
  Decompositions/Indexing.cpp
  Decompositions/Recurrences.cpp
  Decompositions/Reductions.cpp
  Decompositions/Sampling.cpp
  Decompositions/Scatters.cpp
  Decompositions/Selections.cpp
  Decompositions/Taps.cpp
  Decompositions/Views.cpp
  Decompositions/Volumes.cpp
  Decompositions/Warps.cpp
  Decompositions/Windows.cpp
  KnownValues.cpp
  ModelBuilder.cpp
  NodeBuilder.cpp
  Options.cpp
  Ranges/Masks.cpp
  Ranges/Ranges.cpp
  Ranges/Rules.cpp
  Ranges/Symbols.cpp
  Ranges/Views.cpp
  Unsupported.cpp
  PCH ConvcGraphHeaders
  LINK ConvcGraph ConvcReference)
target_include_directories(ConvcImportSupport PUBLIC .)

add_subdirectory(ONNX)
add_subdirectory(TFLite)

convc_library(ConvcImport Import.cpp ImportMLIR.cpp
  PCH ConvcGraphHeaders
  LINK ConvcImportONNX ConvcImportTFLite MLIRParser)
