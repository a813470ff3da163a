//===- HoistRequantize.cpp - Rescales codes where they are written --------===//

#include "convc/Dialect/Graph/Transforms/Utils.h"
#include "convc/Precision/Passes.h"

namespace convc::precision {
#define GEN_PASS_DEF_HOISTREQUANTIZEPASS
#include "convc/Precision/Passes.h.inc"
} // namespace convc::precision

using namespace convc;
using namespace convc::graph;
using namespace mlir;

namespace {
struct HoistRequantizePass
    : precision::impl::HoistRequantizePassBase<HoistRequantizePass> {
  void runOnOperation() override {}
};
} // namespace
