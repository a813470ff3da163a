convc_library(ConvcCodegen
  ComputedView.cpp
  Coords.cpp
  DerivedViews.cpp
  Destinations.cpp
  Distribution.cpp
  Epilogue.cpp
  Index.cpp
  KernelBuilder.cpp
  KernelViews.cpp
  MatrixCore.cpp
  MemoryViews.cpp
  MultiplyCore.cpp
  OpEmitter.cpp
  Packed.cpp
  ProductGrid.cpp
  TileViews.cpp
  View.cpp
  Warpgroup.cpp
  WarpgroupCore.cpp
  WeightReaders.cpp
  Windows.cpp
  PCH ConvcGraphHeaders
  LINK ConvcGraph ConvcPlan ConvcTarget MLIRAnalysis MLIRPass MLIRSCFDialect
  MLIRTransformUtils)
