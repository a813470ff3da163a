//===- Rules.cpp - The extents of each operation's result -----------------===//
//
// An operator's converter builds for the largest shapes. That is right for any
// size along the axes that its operations only pass through. Along the others
// it may have put a length into a constant, so there the node must vouch for
// it.
//
//===----------------------------------------------------------------------===//

#include "Decompositions.h"

#include "mlir/Dialect/Utils/IndexingUtils.h"
#include "llvm/ADT/TypeSwitch.h"

using namespace convc;
using namespace convc::graph;
using namespace mlir;

namespace {
/// Each rule returns what stands for the operation's result.
class Rule {
public:
  Rule(NodeBuilder &b, Operation *op)
      : b(b), op(op), result(op->getResult(0)), input(getExtents(0)) {}
  Value apply();

private:
  Extents getExtents(unsigned operand) const {
    return b.getExtents(op->getOperand(operand));
  }
  Value give(ArrayRef<Extent> extents) { return b.setExtents(result, extents); }
  bool isRanged(Extent extent);
  void expectFixed(ArrayRef<Extent> extents, int64_t first, int64_t count);
  void mask(unsigned operand, ArrayRef<int64_t> axes, double fill);
  Extent join(Extent own, Value other, int64_t axis);
  Extents broadcast(ValueRange operands, size_t dropped = 0);
  Extents slide(const Window &window, bool ceil);

  Value convolve(Conv2DOp conv);
  Value pool(Pool2DOp pool);
  Value average(Pool2DOp pool, ArrayRef<Extent> extents);
  Value reduce(ReduceOp reduction);
  Value normalize(NormalizeOp norm);
  Value multiplyMatrices();
  Value reshape();
  Value pad(PadOp pad);
  Value gather(GatherOp gather);
  Value concat(ConcatOp concat);

  NodeBuilder &b;
  Operation *op;
  Value result;
  /// The extents of the first operand.
  Extents input;
};
} // namespace

/// Returns whether an axis that the operation works along is ranged. That
/// fails the node unless it `takesRanges`.
bool Rule::isRanged(Extent extent) {
  if (!b.takesRanges)
    b.expectFixed(extent);
  return !extent.isConstant() && !b.hasFailed();
}

void Rule::expectFixed(ArrayRef<Extent> extents, int64_t first, int64_t count) {
  for (Extent extent : extents.slice(first, count))
    b.expectFixed(extent);
}

void Rule::mask(unsigned operand, ArrayRef<int64_t> axes, double fill) {
  op->setOperand(operand,
                 b.ranges.mask(b, op->getOperand(operand), axes, fill));
  op->moveBefore(&*b.getBuilder().getInsertionPoint());
}

/// Returns the extent of an axis that is both `own` and `axis` of `other`.
Extent Rule::join(Extent own, Value other, int64_t axis) {
  Extent theirs = b.getExtents(other)[axis];
  // A table that the node has made for the maximum serves any extent.
  if (theirs.isConstant() && b.hasMade(other, theirs.getMax()))
    return own;
  b.expectEqual("elements along an axis", own, theirs);
  return own;
}

/// Returns the extents that `operands` broadcast to, but for the last
/// `dropped`.
Extents Rule::broadcast(ValueRange operands, size_t dropped) {
  Extents extents = toExtents(getShape(result).drop_back(dropped));
  for (bool isRangeKnown : {false, true})
    for (Value operand : operands) {
      Extents own = b.getExtents(operand);
      int64_t missing = getRank(result) - getRank(operand);
      for (int64_t axis = missing; axis < std::ssize(extents); ++axis) {
        Extent &extent = extents[axis], theirs = own[axis - missing];
        if (isRangeKnown && theirs != 1)
          extent = join(extent, operand, axis - missing);
        else if (!isRangeKnown && extent == theirs.getMax())
          extent = theirs;
      }
    }
  return extents;
}

//===----------------------------------------------------------------------===//
// Windows
//===----------------------------------------------------------------------===//

Extents Rule::slide(const Window &window, bool ceil) {
  Extents extents = input;
  extents[kC] = getShape(result)[kC];
  for (int i : {0, 1}) {
    Extent &extent = extents[kH + i], reach = extent + window.pads[i];
    int64_t span = (window.size[i] - 1) * window.dilations[i] + 1;
    Extent room = reach + window.pads[i + 2] - span;
    Extent count = ceil ? (room.divideUp(window.strides[i]) + 1)
                              .min(reach.divideUp(window.strides[i]))
                        : room / window.strides[i] + 1;
    if (count != extent || span > 1)
      isRanged(extent);
    if (extent.isConstant())
      count = getShape(result)[kH + i];
    b.expectAtLeast("a count of windows", count,
                    count.isCounted() ? INT64_MIN : 1);
    extent = count.max(0);
  }
  return extents;
}

Value Rule::convolve(Conv2DOp conv) {
  Window window = conv.getConvShape().window;
  expectFixed(input, kC, 1);
  expectFixed(getExtents(1), 0, 4);
  Extents extents = slide(window, /*ceil=*/false);
  // Winograd mixes a tile's inputs, even those that no window takes.
  for (int i : {0, 1})
    if (window.size[i] > 1 || window.pads[i + 2] > 0)
      mask(0, kH + i, 0);
  return give(extents);
}

/// Divides the sum of each window by the taps that count.
Value Rule::average(Pool2DOp pool, ArrayRef<Extent> extents) {
  auto padded = b.ignoreRanges();
  Window window = pool.getWindow(), bare = window;
  bare.pads = {};
  Value counted;
  for (int i : {0, 1}) {
    int64_t before = window.pads[i], length = input[kH + i].getMax();
    int64_t whole = (extents[kH + i].getMax() - 1) * window.strides[i] +
                    (window.size[i] - 1) * window.dilations[i] + 1;
    int64_t after = std::exchange(
        window.pads[i + 2], std::max<int64_t>(whole - before - length, 0));
    whole = before + length + window.pads[i + 2];
    Value ones =
        pool.getKind() == Pooling::Mean
            ? padAxis(b, b.ranges.getMask(b, input[kH + i], whole - before), 0,
                      before, 0)
            : b.ranges.getMask(b, (input[kH + i] + before + after).min(whole),
                               whole);
    ones = b.alongAxis(b.cast(ones, b.getF32()), kH + i, 4);
    counted = counted ? b.mul(counted, ones) : ones;
  }
  Value taps = b.pool2d(Pooling::PaddedMean, b.withRank(counted, 4), bare);
  Value sums = b.pool2d(Pooling::PaddedMean, pool.getInput(), window);
  return b.setExtents(b.div(sums, taps), extents);
}

Value Rule::pool(Pool2DOp pool) {
  Window window = pool.getWindow();
  Extents extents = slide(window, pool.getCeil());
  extents[kC] = input[kC];
  bool overhangs = false;
  for (int i : {0, 1}) {
    Extent end = (extents[kH + i] - 1) * window.strides[i] - window.pads[i] +
                 (window.size[i] - 1) * window.dilations[i] + 1;
    int64_t excess = (end - input[kH + i]).getMax();
    if (input[kH + i].isConstant() || excess <= 0)
      continue;
    mask(0, kH + i, pool.getKind() == Pooling::Max ? -HUGE_VAL : 0);
    overhangs |=
        pool.getKind() == Pooling::Mean ||
        (pool.getKind() == Pooling::PaddedMean && excess > window.pads[i + 2]);
  }
  return overhangs && !b.hasFailed() ? average(pool, extents) : give(extents);
}

//===----------------------------------------------------------------------===//
// Reductions
//===----------------------------------------------------------------------===//

Value Rule::reduce(ReduceOp reduction) {
  Reduction kind = reduction.getKind();
  Extents extents, reduced;
  for (auto [axis, extent] : llvm::enumerate(input)) {
    bool isReduced = llvm::is_contained(reduction.getAxes(), axis);
    if (isReduced)
      isRanged(reduced.emplace_back(extent));
    if (!isReduced || reduction.getKeep())
      extents.push_back(isReduced ? 1 : extent);
  }
  mask(0, reduction.getAxes(),
       kind == Reduction::Max || kind == Reduction::ArgMax ? -HUGE_VAL
       : kind == Reduction::Product                        ? 1
                                                           : 0);
  if (kind != Reduction::Mean || areConstant(reduced))
    return give(extents);
  auto padded = b.ignoreRanges();
  Value count = b.cast(b.ranges.getScalar(b, multiply(reduced)), b.getF32());
  auto all = static_cast<double>(countElements(getMaxima(reduced)));
  return b.setExtents(b.div(b.mul(result, b.scalar(all, result)), count),
                      extents);
}

Value Rule::normalize(NormalizeOp norm) {
  Shape axes(norm.getAxes());
  if (norm.getGroups() > 1)
    expectFixed(input, kC, 1);
  auto ranged = llvm::filter_to_vector(
      axes, [&](int64_t axis) { return isRanged(input[axis]); });
  if (ranged.empty())
    return give(input);
  if (norm.getKind() == Normalization::Softmax) {
    mask(0, ranged, -HUGE_VAL);
    if (ranged.size() == 1)
      b.ranges.markMasked(result, ranged.front(), 0);
    return give(input);
  }

  Value x = norm.getInput();
  if (auto groups = static_cast<int64_t>(norm.getGroups()); groups > 1) {
    Extents split = input;
    split[kC] = split[kC] / groups;
    split.insert(split.begin() + kC, groups);
    x = reshapeTo(b, x, split);
    for (int64_t &axis : axes)
      axis += axis >= kC ? 1 : 0;
  }
  if (norm.getKind() == Normalization::Standard)
    x = b.sub(x, b.reduce(Reduction::Mean, x, axes, /*keep=*/true));
  Value variance = b.reduce(Reduction::Mean, b.unary(Function::Square, x), axes,
                            /*keep=*/true);
  variance = b.add(variance, b.scalar(norm.getEpsilon().convertToFloat(), x));
  return reshapeTo(b, b.mul(x, b.unary(Function::Rsqrt, variance)), input);
}

/// The right operand has its columns first if it `isTransposed`.
Value Rule::multiplyMatrices() {
  Extents rhs = getExtents(1), extents = broadcast(op->getOperands(), 2);
  int64_t sumAxis = std::ssize(rhs) - 2;
  extents.append({input.end()[-2], rhs.back()});
  if (b.expectEqual("terms in a sum", input.back(), rhs[sumAxis]) &&
      isRanged(input.back())) {
    mask(0, std::ssize(input) - 1, 0);
    mask(1, sumAxis, 0);
  }
  return give(extents);
}

//===----------------------------------------------------------------------===//
// Views
//===----------------------------------------------------------------------===//

/// The reshape has only the maxima, so each of its axes takes the factors of
/// the input that multiply to its length.
Value Rule::reshape() {
  Extents factors, extents;
  for (Extent extent : llvm::reverse(input)) {
    auto merged = b.mergedAxes.find(extent);
    if (merged != b.mergedAxes.end())
      llvm::append_range(factors, llvm::reverse(merged->second));
    else if (extent != 1)
      factors.push_back(extent);
  }
  if (countElements(getShape(result)) == 0)
    return result;
  for (int64_t length : getShape(result)) {
    Extents own;
    auto isOwn = [&] {
      return length > 1 || (own.empty() && factors.back().getMax() == 1);
    };
    while (!factors.empty() && isOwn() && !b.hasFailed()) {
      Extent factor = factors.pop_back_val();
      // A factor that ends inside this axis takes the fixed one after it.
      if (length % factor.getMax() != 0 && factor.getMax() % length != 0) {
        if (factors.empty() || !b.expectFixed(factors.back()))
          return result;
        factors.back() = factor * factors.back();
        continue;
      }
      int64_t left = ceilDiv(factor.getMax(), length);
      if (left > 1) {
        b.expectEqual("as a remainder", 0, factor % left);
        factors.push_back(left);
      }
      length /= own.emplace_back(factor / left).getMax();
    }
    extents.push_back(multiply(own));
    if (own.size() > 1 && !areConstant(own))
      b.mergedAxes[extents.back()] = own;
  }
  if (b.hasFailed())
    return result;
  return getRuns(extents) == getRuns(input)
             ? give(extents)
             : reshapeTo(b, op->getOperand(0), extents);
}

Value Rule::pad(PadOp pad) {
  Shape low(pad.getLow()), high(pad.getHigh());
  Value x = pad.getInput();
  double fill = pad.getFill().convertToDouble();
  for (auto [axis, extent] : llvm::enumerate(input))
    if ((low[axis] != 0 || high[axis] != 0) && isRanged(extent))
      x = padRanged(b, x, static_cast<int64_t>(axis),
                    std::exchange(low[axis], 0), std::exchange(high[axis], 0),
                    fill);
  Extents extents = b.getExtents(x);
  if (b.hasFailed())
    return result;
  for (auto [extent, before, after] : llvm::zip_equal(extents, low, high))
    extent = extent + before + after;
  auto padded = b.ignoreRanges();
  return b.setExtents(b.pad(x, low, high, fill), extents);
}

Value Rule::gather(GatherOp gather) {
  int64_t axis = gather.getAxisAttr().getInt();
  Extents indices = getExtents(1), extents = input;
  if (gather.getElementwise()) {
    for (auto [own, extent] : llvm::enumerate(extents))
      if (std::cmp_equal(own, axis) || extent == 1 ||
          (extent.isConstant() && indices[own] != 1))
        extent = indices[own];
      else if (indices[own] != 1)
        extent = join(extent, gather.getIndices(), static_cast<int64_t>(own));
  } else {
    extents.insert(extents.erase(extents.begin() + axis), indices.begin(),
                   indices.end());
  }
  if (isRanged(input[axis])) {
    op->setOperand(1, wrapRanged(b, gather.getIndices(), input[axis]));
    op->moveBefore(&*b.getBuilder().getInsertionPoint());
  }
  return give(extents);
}

Value Rule::concat(ConcatOp concat) {
  int64_t axis = concat.getAxisAttr().getInt();
  Extents parts, extents = input;
  for (Value part : concat.getInputs())
    for (auto [own, extent] : llvm::enumerate(b.getExtents(part)))
      if (std::cmp_equal(own, axis))
        isRanged(parts.emplace_back(extent));
      else if (extents[own].isConstant())
        extents[own] = extent;
  for (Value part : concat.getInputs())
    for (int64_t own : llvm::seq(getRank(part)))
      if (own != axis && countElements(getShape(part)) > 0)
        join(extents[own], part, own);
  return b.hasFailed() ? result : closeGaps(b, result, axis, parts, extents);
}

Value Rule::apply() {
  return llvm::TypeSwitch<Operation *, Value>(op)
      .Case([&](ElementwiseOp) { return give(broadcast(op->getOperands())); })
      .Case([&](BatchNormOp) {
        expectFixed(input, kC, 1);
        return give(input);
      })
      .Case([&](Conv2DOp conv) { return convolve(conv); })
      .Case([&](Pool2DOp own) { return pool(own); })
      .Case([&](ReduceOp reduction) { return reduce(reduction); })
      .Case([&](NormalizeOp norm) { return normalize(norm); })
      .Case([&](MatMulOp) { return multiplyMatrices(); })
      .Case([&](SuppressOp) {
        expectFixed(input, 1, 1);
        return give({input[0], getShape(result)[1]});
      })
      .Case([&](ReshapeOp) { return reshape(); })
      .Case([&](TransposeOp transpose) {
        return give(applyPermutation(input, transpose.getPermutation()));
      })
      .Case([&](BroadcastOp) { return give(broadcast(op->getOperands())); })
      .Case([&](SliceOp slice) {
        Extents extents = toExtents(getShape(result));
        for (auto [own, from, step] :
             llvm::zip_equal(extents, input, slice.getSteps()))
          if (own == from.getMax() && step == 1)
            own = from;
          else
            b.expectFixed(from);
        return give(extents);
      })
      .Case([&](UnfoldOp unfold) {
        int64_t axis = unfold.getAxisAttr().getInt(),
                taps = getShape(result)[axis + 1];
        Extents extents = input;
        isRanged(input[axis]);
        Extent room =
            input[axis] - (taps - 1) * unfold.getDilationAttr().getInt() - 1;
        extents[axis] = room / unfold.getStrideAttr().getInt() + 1;
        b.expectAtLeast("a count of windows", extents[axis], 1);
        extents.insert(extents.begin() + axis + 1, taps);
        return give(extents);
      })
      .Case([&](PadOp own) { return pad(own); })
      .Case([&](GatherOp own) { return gather(own); })
      .Case([&](ConcatOp own) { return concat(own); })
      .Default([&](Operation *) {
        for (Value operand : op->getOperands())
          expectFixed(b.getExtents(operand), 0, getRank(operand));
        return result;
      });
}

Value convc::followRanges(NodeBuilder &b, Operation *op) {
  return Rule(b, op).apply();
}

Value convc::wrapRanged(NodeBuilder &b, Value indices, Extent length) {
  auto padded = b.ignoreRanges();
  std::optional<HostTensor> known =
      b.ranges.isRanged(indices) ? std::nullopt : b.evaluateTable(indices);
  if (known && known->size() > 0) {
    auto [least, greatest] = std::ranges::minmax(known->getIntegers());
    if (!length.isCounted())
      b.expectAtLeast("an indexed length", length,
                      std::max(-least, greatest + 1));
    if (least >= 0)
      return indices;
  }
  Value end = b.cast(b.ranges.getScalar(b, length), getElementType(indices));
  return b.setExtents(wrapIndices(b, indices, end), b.getExtents(indices));
}
