//===- Limits.cpp - The work-groups that a size needs ---------------------===//
//
// A smaller size launches only the first work-groups: up to the last one that
// stores something needed. That cuts one axis. Along the others, a work-group
// tests whether its stores lie past the extent. No schedule knows of either, as
// the positions of its stores tell both.
//
//===----------------------------------------------------------------------===//

#include "Limits.h"

#include <numeric>
#include <random>

using namespace convc;
using namespace convc::codegen;

namespace {
/// The values that indices take in one work-group. `T` is a number, or an
/// `Index` for the work-group that is running.
template <typename T>
class GroupBounds {
public:
  GroupBounds(KernelBuilder &b, T group) : b(b), group(std::move(group)) {}
  T getLeast(const Index &index) { return get(index).first; }

private:
  using Interval = std::pair<T, T>;
  Interval get(const Index &index);
  Interval get(const Atom *atom);
  int64_t min(int64_t value, int64_t limit) { return std::min(value, limit); }
  Index min(const Index &value, int64_t limit) {
    return b.min(value, limit, "bound");
  }

  KernelBuilder &b;
  T group;
  llvm::SmallDenseMap<const Atom *, Interval, 32> known;
};
} // namespace

template <typename T>
auto GroupBounds<T>::get(const Index &index) -> Interval {
  T least = index.getOffset(), most = least;
  for (auto [atom, factor] : index.getTerms()) {
    auto [low, high] = get(atom);
    least = least + (factor < 0 ? high : low) * factor;
    most = most + (factor < 0 ? low : high) * factor;
  }
  return {least, most};
}

template <typename T>
auto GroupBounds<T>::get(const Atom *atom) -> Interval {
  if (atom == b.getGroup())
    return {group, group};
  if (auto found = known.find(atom); found != known.end())
    return found->second;
  Interval own = {atom->min, atom->max};
  if (atom->kind != Atom::Symbol) {
    auto [low, high] = get(atom->dividend);
    int64_t divisor = atom->divisor;
    T first = low / divisor, last = high / divisor;
    if (atom->kind == Atom::Quotient)
      own = {first, last};
    else if (first == last)
      own = {low % divisor, high % divisor};
    else // A remainder that wraps takes every value.
      own = {min(last * divisor - low, 0) * -1,
             min(high - first * divisor, divisor - 1)};
  } else if (const Index *unclamped = b.findUnclamped(atom)) {
    // A copy, since `min` may add to the builder's table.
    auto [low, high] = get(Index(*unclamped));
    own = {min(low, atom->max), min(high, atom->max)};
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
static Shape tabulate(KernelBuilder &b, ArrayRef<Index> positions,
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
      for (int64_t low = bounds.getLeast(position);
           entry >= 0 && low < first + entry * stride; --entry)
        table[2 + entry] = group + 1;
  }
  return table;
}

/// Returns the share of the work-groups whose `positions` all lie past
/// `needed`, on average over its values.
static double findIdleShare(KernelBuilder &b, ArrayRef<Index> positions,
                            Extent needed) {
  constexpr int kSamples = 256;
  std::minstd_rand random(b.getGroups());
  int64_t idle = 0, values = needed.getMax() - needed.getMin() + 1;
  for (int i = 0; i < kSamples; ++i) {
    GroupBounds<int64_t> bounds(b, random() % b.getGroups());
    int64_t least = needed.getMax();
    for (const Index &position : positions)
      least = std::min(least, bounds.getLeast(position));
    idle += std::max<int64_t>(least - needed.getMin() + 1, 0);
  }
  return static_cast<double>(idle) / static_cast<double>(kSamples * values);
}

/// Returns whether the work-group has one of `positions` below an extent, which
/// is element `number` of `extents`.
static Val isBelow(KernelBuilder &b, ArrayRef<Index> positions, Value extents,
                   int64_t number) {
  GroupBounds bounds(b, Index(b.getGroup()));
  Val least;
  for (const Index &position : positions) {
    Val own = b.materialize(bounds.getLeast(position));
    least = least ? least.min(own) : own;
  }
  Value memory = b.bind(extents, "extents", /*write=*/false);
  Val offset = b.materialize(number);
  Val extent = b.get<kernel::LoadOp>(b.getI32(), memory, offset, Value(),
                                     /*block=*/false);
  return least.less(extent.named("extent"));
}

Shape schedule::limitGroups(KernelBuilder &b, ArrayRef<Coords> stored,
                            ArrayRef<Extent> needed, graph::Sizes &sizes,
                            Value extents) {
  struct Axis {
    Extent extent;
    SmallVector<Index> positions;
    Shape table;
    /// The share of the work-groups that the table leaves out, on average.
    double cut;
  };
  SmallVector<Axis> axes;
  for (auto [axis, extent] : llvm::enumerate(needed)) {
    if (extent.isConstant() || stored.empty())
      continue;
    SmallVector<Index> positions = findLowest(stored, axis);
    Shape table = tabulate(b, positions, extent);
    ArrayRef<int64_t> entries = ArrayRef(table).drop_front(2);
    double launched = static_cast<double>(llvm::sum_of(entries)) /
                      static_cast<double>(std::ssize(entries) * b.getGroups());
    axes.push_back({extent, positions, table, 1 - launched});
  }
  Axis *best = std::ranges::max_element(axes, {}, &Axis::cut);

  // A test delays each work-group that passes it by a load.
  constexpr double kLeastGain = 0.1;
  Val isNeeded;
  for (const Axis &axis : axes) {
    if (!extents || findIdleShare(b, axis.positions, axis.extent) <
                        kLeastGain + (&axis == best ? axis.cut : 0))
      continue;
    Val own = isBelow(b, axis.positions, extents, sizes.addValue(axis.extent));
    isNeeded = isNeeded ? b.get<mlir::arith::AndIOp>(isNeeded, own) : own;
  }
  if (isNeeded)
    b.predicateAll(isNeeded);

  if (axes.empty() || best->cut == 0)
    return {};
  best->table.insert(best->table.begin(), sizes.add(best->extent));
  return best->table;
}
