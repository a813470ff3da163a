convc_library(ConvcGraph
  Graph/IR/ComputeOps.cpp
  Graph/IR/ElementwiseOps.cpp
  Graph/IR/GraphAttrs.cpp
  Graph/IR/GraphBuilder.cpp
  Graph/IR/GraphOps.cpp
  Graph/IR/HostTensor.cpp
  Graph/IR/Kernels.cpp
  Graph/IR/Layout.cpp
  Graph/IR/Sizes.cpp
  Graph/IR/ViewOps.cpp
  LINK ConvcSupport MLIRArithDialect MLIRDialectUtils MLIRFuncDialect
       MLIRMathDialect)

convc_library(ConvcGraphTransforms
  Graph/Transforms/Attention.cpp
  Graph/Transforms/AttentionPatterns.cpp
  Graph/Transforms/Colours.cpp
  Graph/Transforms/Fuse.cpp
  Graph/Transforms/MarkExact.cpp
  Graph/Transforms/Normalizations.cpp
  Graph/Transforms/Patches.cpp
  Graph/Transforms/Projections.cpp
  Graph/Transforms/RelaxEpilogues.cpp
  Graph/Transforms/RelaxQuantizing.cpp
  Graph/Transforms/Simplify.cpp
  Graph/Transforms/SimplifyViews.cpp
  Graph/Transforms/SinkNorms.cpp
  Graph/Transforms/Utils.cpp
  PCH ConvcGraphHeaders
  LINK ConvcGraph ConvcReference ConvcTarget MLIRPass MLIRTransformUtils)

convc_library(ConvcKernel Kernel/IR/Kernel.cpp
  LINK ConvcSupport MLIRArithDialect)

convc_library(ConvcPlan Plan/IR/Plan.cpp LINK ConvcKernel MLIRFuncDialect)

convc_library(ConvcPlanTransforms
  Plan/Transforms/HoistLoads.cpp
  Plan/Transforms/MarkConstants.cpp
  Plan/Transforms/MergeDispatches.cpp
  Plan/Transforms/PersistentKernel.cpp
  Plan/Transforms/PlanMemory.cpp
  Plan/Transforms/PrefetchWeights.cpp
  Plan/Transforms/ShareKernels.cpp
  LINK ConvcPlan ConvcTarget MLIRPass MLIRSCFDialect)
