//===- Views.cpp - Views on the host --------------------------------------===//

#include "Operations.h"

using namespace convc;
using namespace convc::graph;
using namespace convc::reference;

static void copyElements(const HostTensor &from, int64_t fromOffset,
                         const HostTensor &to, int64_t toOffset,
                         int64_t count = 1) {
  int64_t bytes = to.getElementBytes();
  std::memcpy(to.getBytes().data() + toOffset * bytes,
              from.getBytes().data() + fromOffset * bytes, count * bytes);
}

static void pad(PadOp op, const HostTensor &input, const HostTensor &result) {
  double fill = op.getFill().convertToDouble();
  ArrayRef<int64_t> low = op.getLow(), shape = input.getShape();
  int64_t offset = 0;
  forEachPosition(result.getShape(), [&](ArrayRef<int64_t> position) {
    Shape source(position);
    bool inside = true;
    for (auto [coordinate, before, extent] : llvm::zip(source, low, shape)) {
      coordinate -= before;
      inside = inside && coordinate >= 0 && coordinate < extent;
    }
    if (inside)
      copyElements(input, linearize<int64_t>(source, shape), result, offset++);
    else
      result.set(offset++, fill);
  });
}

static void roll(RollOp op, const HostTensor &input, const HostTensor &result) {
  ArrayRef<int64_t> shape = input.getShape().drop_front(op.getAxis());
  int64_t run = countElements(shape),
          head = op.getStartAttr().getInt() * (run / shape.front());
  for (int64_t offset = 0; offset < result.size(); offset += run) {
    copyElements(input, offset + head, result, offset, run - head);
    copyElements(input, offset, result, offset + run - head, head);
  }
}

static void gather(GatherOp op, Operands in, const HostTensor &result) {
  ArrayRef<int64_t> shape = in[0].getShape();
  int64_t extent = shape[op.getAxis()];
  int64_t inner = countElements(shape.drop_front(op.getAxis() + 1));
  Shape indices = in[1].getIntegers();
  for (int64_t &index : indices)
    index =
        std::clamp<int64_t>(index < 0 ? index + extent : index, 0, extent - 1);
  if (op.getElementwise()) {
    Shape firsts(shape);
    firsts[op.getAxis()] = 1;
    ArrayRef<int64_t> to = result.getShape(), picks = in[1].getShape();
    return StridedWalk(to)
        .add(getBroadcastMap(op.getContext(), firsts, to), shape)
        .add(getBroadcastMap(op.getContext(), picks, to), picks)
        .run([&](int64_t offset, ArrayRef<int64_t> from) {
          copyElements(in[0], from[0] + indices[from[1]] * inner, result,
                       offset);
        });
  }
  for (int64_t outer = 0, offset = 0; offset < result.size(); ++outer)
    for (int64_t index : indices) {
      copyElements(in[0], (outer * extent + index) * inner, result, offset,
                   inner);
      offset += inner;
    }
}

static void concat(ConcatOp op, Operands in, const HostTensor &result) {
  for (int64_t outer = 0, offset = 0; offset < result.size(); ++outer)
    for (const HostTensor &input : in) {
      int64_t run = countElements(input.getShape().drop_front(op.getAxis()));
      if (run > 0)
        copyElements(input, outer * run, result, offset, run);
      offset += run;
    }
}

void reference::evaluateView(Operation *op, Operands in,
                             const HostTensor &result) {
  if (auto padOp = dyn_cast<PadOp>(op))
    pad(padOp, in[0], result);
  else if (auto rollOp = dyn_cast<RollOp>(op))
    roll(rollOp, in[0], result);
  else if (auto gatherOp = dyn_cast<GatherOp>(op))
    gather(gatherOp, in, result);
  else if (auto concatOp = dyn_cast<ConcatOp>(op))
    concat(concatOp, in, result);
  else
    StridedWalk(result.getShape())
        .add(cast<ViewOp>(op).getIndexMap(), in[0].getShape())
        .run([&](int64_t offset, ArrayRef<int64_t> source) {
          copyElements(in[0], source[0], result, offset);
        });
}
