//===- KernelSets.cpp - Divides ranges among sets of kernels --------------===//
//
// Kernels that are made for the largest size waste most of their tiles at the
// least. So a wide range has a few sets, each compiled like a model of its own.
//
//===----------------------------------------------------------------------===//

#include "KernelSets.h"

#include "convc/Dialect/Graph/IR/Graph.h"
#include "convc/Dialect/Graph/IR/Sizes.h"
#include "convc/Dialect/Plan/IR/Plan.h"
#include "convc/Driver/Output.h"

using namespace convc;
using namespace mlir;

/// Returns the lengths that are a `share` of the way through each range.
static Shape interpolate(ArrayRef<Dimension> dimensions, double share) {
  return llvm::map_to_vector<6>(dimensions, [&](const Dimension &own) {
    double steps =
        std::ceil(share * static_cast<double>(own.range.count() - 1));
    return own.range.min + own.range.step * static_cast<int64_t>(steps);
  });
}

/// Returns the bounds of each set, from the largest.
static SmallVector<Shape> chooseBounds(ArrayRef<Dimension> dimensions) {
  // Each set adds to the plan's size and to its first start, so it must be for
  // much less work than the one above it. The least size has static kernels.
  constexpr double kLeastRatio = 1.75;
  auto countWork = [](const Shape &bounds) {
    return static_cast<double>(countElements(bounds));
  };
  SmallVector<Shape> sets = {interpolate(dimensions, 1)};
  Shape least = interpolate(dimensions, 0);
  for (double share : {0.5, 0.2, 0.0}) {
    Shape bounds = interpolate(dimensions, share);
    if (countWork(sets.back()) >= kLeastRatio * countWork(bounds) &&
        (share == 0 || countWork(bounds) >= kLeastRatio * countWork(least)))
      sets.push_back(bounds);
  }
  return sets;
}

FailureOr<std::vector<CompileOptions>>
convc::splitRanges(const CompileOptions &options) {
  if (!options.import.hasRanges())
    return std::vector{options};
  // Only the model knows which axes are one dimension.
  Compiler compiler(options, {});
  compiler.silenceRemarks();
  OwningOpRef<ModuleOp> module = compiler.importAlone();
  if (!module)
    return failure();
  std::vector<CompileOptions> sets;
  SmallVector<Shape> all =
      chooseBounds((*graph::Sizes::of(*module))->dimensions);
  for (const Shape &bounds : all) {
    CompileOptions &own = sets.emplace_back(options);
    own.import.bounds = bounds;
    own.tuneSeconds /= static_cast<double>(all.size());
    if (!own.dumpDirectory.empty() && sets.size() > 1)
      own.dumpDirectory += "/up-to-" + formatShape(bounds);
  }
  return sets;
}

FailureOr<CompileOptions> convc::fixShapes(
    const CompileOptions &options,
    function_ref<Expected<Shape>(size_t, const std::string &)> getShape) {
  CompileOptions fixed = options;
  if (!options.import.hasRanges())
    return fixed;
  Compiler compiler(options, {});
  compiler.silenceRemarks();
  OwningOpRef<ModuleOp> module = compiler.importAlone();
  if (!module)
    return failure();
  fixed.import.inputShapes.clear();
  func::FuncOp model = *graph::getModel(*module);
  for (size_t i : llvm::seq((*graph::Sizes::of(*module))->inputs.size())) {
    std::string name =
        model.getArgAttrOfType<StringAttr>(i, graph::kNameAttr).str();
    FailureOr<Shape> shape = reported(getShape(i, name));
    if (failed(shape))
      return failure();
    fixed.import.inputShapes.push_back(
        {name, llvm::map_to_vector<4>(*shape, [](int64_t length) {
           return LengthRange{length, length};
         })});
  }
  return fixed;
}

LogicalResult KernelSets::import(ArrayRef<CompileOptions> options,
                                 ArrayRef<Setup> setups) {
  for (auto [own, setup] : llvm::zip_equal(options, setups)) {
    Compiler &compiler = compilers.emplace_back(own, setup);
    // The largest has said it all.
    if (!modules.empty() && !own.pipeline.explain)
      compiler.silenceRemarks();
    if (!modules.emplace_back(compiler.import()))
      return failure();
    variant.sets.insert(variant.sets.begin(), *modules.back());
  }
  return success();
}

LogicalResult KernelSets::lower(std::optional<selection::Packings> &packings) {
  for (auto [number, compiler, module] : llvm::enumerate(compilers, modules)) {
    if (failed(compiler.lower(*module, packings ? &*packings : nullptr)))
      return failure();
    if (number == 0)
      continue;
    // All the sets' kernels are one program.
    std::string suffix = "_set" + std::to_string(modules.size() - 1 - number);
    for (func::FuncOp kernel : module->getOps<func::FuncOp>())
      kernel.setSymName(kernel.getSymName().str() + suffix);
    module->walk([&](plan::DispatchOp dispatch) {
      dispatch.setKernel(dispatch.getKernel().str() + suffix);
    });
  }
  return success();
}
