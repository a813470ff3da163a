//===- Limits.cpp - The work-groups that a size needs ---------------------===//
//
// A smaller size launches only the first work-groups: up to the last one that
// stores something needed. The kernel is the same, and so is every schedule, as
// the positions of its stores tell which work-group that is.
//
//===----------------------------------------------------------------------===//

#include "Limits.h"

#include <numeric>

using namespace convc;
using namespace convc::codegen;

namespace {
/// The values that indices take in one work-group.
struct GroupBounds {
  using Interval = std::pair<int64_t, int64_t>;
  GroupBounds(const KernelBuilder &b, int64_t group) : b(b), group(group) {}
  Interval get(const Index &index);
  Interval get(const Atom *atom);

  const KernelBuilder &b;
  int64_t group;
  llvm::SmallDenseMap<const Atom *, Interval, 32> known;
};
} // namespace

GroupBounds::Interval GroupBounds::get(const Index &index) {
  Interval sum = {index.getOffset(), index.getOffset()};
  for (auto [atom, factor] : index.getTerms()) {
    auto [low, high] = get(atom);
    sum.first += factor * (factor < 0 ? high : low);
    sum.second += factor * (factor < 0 ? low : high);
  }
  return sum;
}

GroupBounds::Interval GroupBounds::get(const Atom *atom) {
  if (atom == b.getGroup())
    return {group, group};
  if (auto found = known.find(atom); found != known.end())
    return found->second;
  Interval own = {atom->min, atom->max};
  if (atom->kind != Atom::Symbol) {
    auto [low, high] = get(atom->dividend);
    int64_t first = llvm::divideFloorSigned(low, atom->divisor),
            last = llvm::divideFloorSigned(high, atom->divisor);
    if (atom->kind == Atom::Quotient)
      own = {first, last};
    else if (first == last)
      own = {low - first * atom->divisor, high - first * atom->divisor};
  } else if (const Index *unclamped = b.findUnclamped(atom)) {
    auto [low, high] = get(*unclamped);
    own = {std::min(low, atom->max), std::min(high, atom->max)};
  }
  return known[atom] = own;
}

/// Returns the least of the positions along `axis` that differ by a constant.
static SmallVector<Index> findLowest(ArrayRef<Coords> stored, size_t axis) {
  SmallVector<Index> lowest;
  for (const Coords &at : stored) {
    Index *same = llvm::find_if(lowest, [&](const Index &own) {
      return own.getTerms() == at[axis].getTerms();
    });
    if (same == lowest.end())
      lowest.push_back(at[axis]);
    else if (at[axis].getOffset() < same->getOffset())
      *same = at[axis];
  }
  return lowest;
}

/// Returns the first, the stride and the entries of a table for `needed`.
static Shape tabulate(const KernelBuilder &b, ArrayRef<Index> positions,
                      Extent needed) {
  constexpr int64_t kMaxEntries = 64;
  int64_t first = needed.getMin(), span = needed.getMax() - first, stride = 0;
  if (!needed.isConstant())
    for (int64_t sample : needed.getNode()->samples)
      stride = std::gcd(stride, sample - first);
  stride = std::max<int64_t>(stride, 1);
  stride *= std::max<int64_t>(ceilDiv(span / stride, kMaxEntries), 1);

  Shape table(2 + ceilDiv(span, stride) + 1, 0);
  table[0] = first;
  table[1] = stride;
  // From the last work-group down, each entry takes the first that it needs.
  int64_t entry = ceilDiv(span, stride);
  for (int64_t group = b.getGroups() - 1; group >= 0 && entry >= 0; --group) {
    GroupBounds bounds(b, group);
    for (const Index &position : positions)
      for (int64_t low = bounds.get(position).first;
           entry >= 0 && low < first + entry * stride; --entry)
        table[2 + entry] = group + 1;
  }
  return table;
}

Shape schedule::findLimit(const KernelBuilder &b, ArrayRef<Coords> stored,
                          ArrayRef<Extent> needed, graph::Sizes &sizes) {
  Shape best;
  Extent chosen;
  auto leastMean = static_cast<double>(b.getGroups());
  for (auto [axis, extent] : llvm::enumerate(needed)) {
    if (extent.isConstant() || stored.empty())
      continue;
    Shape table = tabulate(b, findLowest(stored, axis), extent);
    ArrayRef<int64_t> entries = ArrayRef(table).drop_front(2);
    double mean = static_cast<double>(llvm::sum_of(entries)) /
                  static_cast<double>(entries.size());
    if (mean < leastMean)
      std::tie(best, chosen, leastMean) = std::tie(table, extent, mean);
  }
  if (!best.empty())
    best.insert(best.begin(), sizes.add(chosen));
  return best;
}
