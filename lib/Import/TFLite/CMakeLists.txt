convc_flatbuffers(ConvcTFLiteSchema
  ${CMAKE_CURRENT_SOURCE_DIR}/Schema.fbs convc/Import/TFLite)

convc_library(ConvcImportTFLite
  ControlFlow.cpp
  Detection.cpp
  Elementwise.cpp
  Importer.cpp
  Indexing.cpp
  Matrices.cpp
  ModelFile.cpp
  Node.cpp
  Padding.cpp
  Recurrent.cpp
  Reductions.cpp
  Slices.cpp
  Sparsity.cpp
  Spatial.cpp
  Views.cpp
  Volumes.cpp
  PCH ConvcGraphHeaders
  LINK ConvcImportSupport ConvcTFLiteSchema)
# FlexBuffers then needs no library.
target_compile_definitions(ConvcImportTFLite PRIVATE FLATBUFFERS_LOCALE_INDEPENDENT=0)
