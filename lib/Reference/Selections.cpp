//===- Selections.cpp - The best of a row, on the host --------------------===//

#include "Operations.h"

using namespace convc;
using namespace convc::graph;
using namespace convc::reference;

void reference::findTop(TopKOp op, const HostTensor &input,
                        const HostTensor &result) {
  Shape integers =
      input.getElementType().isInteger() ? input.getIntegers() : Shape();
  auto isLess = [&](int64_t i, int64_t j) {
    if (!integers.empty())
      return integers[i] < integers[j];
    double a = input.get(i), b = input.get(j);
    return std::isnan(b) ? !std::isnan(a) : a < b;
  };
  int64_t length = input.getShape()[1], count = result.getShape()[1];
  for (int64_t row : llvm::seq(input.getShape()[0])) {
    auto order = llvm::to_vector(llvm::seq(row * length, (row + 1) * length));
    llvm::stable_sort(order, [&](int64_t i, int64_t j) {
      return op.getLeast() ? isLess(i, j) : isLess(j, i);
    });
    for (int64_t i : llvm::seq(count))
      result.setInteger(row * count + i, order[i] - row * length);
  }
}

/// Returns the intersection over union of boxes `i` and `j`.
static double getOverlap(const HostTensor &boxes, int64_t i, int64_t j) {
  double first = 1, second = 1, shared = 1;
  for (int64_t axis : {0, 1}) {
    auto low = [&](int64_t box) { return boxes.get(4 * box + axis); };
    auto high = [&](int64_t box) { return boxes.get(4 * box + 2 + axis); };
    first *= high(i) - low(i);
    second *= high(j) - low(j);
    shared *=
        std::max(std::min(high(i), high(j)) - std::max(low(i), low(j)), 0.0);
  }
  return shared > 0 ? shared / (first + second - shared) : 0;
}

void reference::suppress(SuppressOp op, Operands in, const HostTensor &result) {
  int64_t length = in[0].getShape()[1], count = result.getShape()[1];
  for (int64_t row : llvm::seq(in[0].getShape()[0])) {
    auto left = llvm::to_vector(llvm::seq(row * length, (row + 1) * length));
    llvm::erase_if(left,
                   [&](int64_t i) { return !(in[0].get(i) > -HUGE_VAL); });
    llvm::stable_sort(left, [&](int64_t i, int64_t j) {
      return in[0].get(i) > in[0].get(j);
    });
    for (int64_t place : llvm::seq(count)) {
      int64_t best = left.empty() ? row * length - 1 : left.front();
      result.setInteger(row * count + place, best - row * length);
      llvm::erase_if(left, [&](int64_t i) {
        return i == best ||
               getOverlap(in[1], best, i) > op.getOverlap().convertToFloat();
      });
    }
  }
}
