//===- Warpgroup.cpp - The products of four waves -------------------------===//

#include "convc/Codegen/Warpgroup.h"

using namespace convc;
using namespace convc::codegen;
using namespace mlir;

Index Warpgroup::place(ArrayRef<int64_t> shape, int64_t width, const Index &row,
                       const Index &column) const {
  int64_t vectors = getSwizzle(shape[1] / width) / graph::kAccessBytes;
  Index vector = column / width % vectors, line = row % 8 / (8 / vectors);
  if (line != 0)
    vector = b.symbol(
        b.get<arith::XOrIOp>(b.materialize(vector), b.materialize(line))
            .named("swizzled"),
        0, vectors - 1);
  return linearize<Index>(
      {column / (width * vectors), row, vector, column % width},
      {shape[1] / (width * vectors), shape[0], vectors, width});
}

void Warpgroup::multiply(MutableArrayRef<Val> sums, ArrayRef<Value> inputs,
                         const Address &weights, Type element,
                         Layout layout) const {
  SmallVector<Value> held(sums.begin(), sums.end());
  auto op = b.create<kernel::WarpgroupMultiplyOp>(
      TypeRange(ValueRange(held)), ValueRange(held), ValueRange(inputs),
      weights.buffer, locate(weights), layout.pitch, element, layout.swizzle,
      layout.weightSwizzle, layout.isTransposed);
  for (auto [sum, result] : llvm::zip_equal(sums, op.getResults()))
    sum = Val(b, result);
}
