//===- Sizing.cpp - What follows from the sizes of a run ------------------===//

#include "Sizing.h"

#include <algorithm>

using namespace convc;
using namespace convc::runtime;
using schema::Operation;

template <typename T>
static std::vector<T> copy(const flatbuffers::Vector<T> *list) {
  return {list->begin(), list->end()};
}

Sizing::Sizing(const schema::Plan &plan) {
  for (const schema::Dimension *dimension : *plan.sizes()->dimensions()) {
    names.push_back(dimension->name()->str());
    lengths.push_back(dimension->max());
  }
  for (const schema::Dispatch *dispatch : *plan.dispatches()) {
    const schema::Limit *limit = dispatch->limit();
    launches.push_back(limit ? Launch{dispatch->groups(), limit->extent(),
                                      limit->first(), limit->stride(),
                                      copy(limit->groups())}
                             : Launch{dispatch->groups()});
  }
  for (size_t begin = 0; const schema::KernelSet *set : *plan.sizes()->sets()) {
    sets.push_back({begin,
                    begin + set->dispatches(),
                    {},
                    copy(set->bounds()),
                    copy(set->shapes()),
                    copy(set->values()),
                    copy(set->masks()),
                    copy(set->mask_lengths())});
    for (const schema::Extent *extent : *set->extents())
      sets.back().extents.push_back(*extent);
    results.reserve(set->extents()->size());
    begin = sets.back().end;
  }
  size_t inputs = countInputs(plan);
  values.reserve(getPortBytes(*plan.inputs()->Get(inputs)) / sizeof(int32_t));
  masks.reserve(getPortBytes(*plan.inputs()->Get(inputs + 1)));
}

/// It wraps instead of overflowing, whatever a plan holds.
static int64_t compute(Operation operation, int64_t a, int64_t b) {
  auto x = static_cast<uint64_t>(a), y = static_cast<uint64_t>(b);
  switch (operation) {
  case Operation::Add:
    return static_cast<int64_t>(x + y);
  case Operation::Sub:
    return static_cast<int64_t>(x - y);
  case Operation::Div:
    if (b != 0 && b != -1)
      return a / b - (a % b != 0 && (a < 0) != (b < 0) ? 1 : 0);
    [[fallthrough]];
  case Operation::Mul:
    return static_cast<int64_t>(x * y);
  default:
    return operation == Operation::Min ? std::min(a, b) : std::max(a, b);
  }
}

void Sizing::update() {
  active = &*std::find_if(sets.begin(), sets.end() - 1, [&](const Set &set) {
    return std::ranges::equal(lengths, set.bounds, std::less_equal());
  });
  results.clear();
  for (const schema::Extent &own : active->extents)
    results.push_back(
        own.operation() >= Operation::Add
            ? compute(own.operation(), results[own.lhs()], results[own.rhs()])
        : own.operation() == Operation::Length ? lengths[own.lhs()]
                                               : own.lhs());

  values.clear();
  for (int32_t extent : active->values)
    values.push_back(static_cast<int32_t>(results[extent]));
  masks.clear();
  for (size_t i = 0; i < active->masks.size(); ++i) {
    int64_t length = active->maskLengths[i];
    int64_t ones = std::clamp<int64_t>(results[active->masks[i]], 0, length);
    masks.insert(masks.end(), ones, 1);
    masks.insert(masks.end(), length - ones, 0);
  }

  groups.assign(launches.size(), 0);
  for (size_t i = active->begin; i < active->end; ++i) {
    const auto &[all, extent, first, stride, limits] = launches[i];
    groups[i] = all;
    if (limits.empty())
      continue;
    int64_t above =
        std::clamp<int64_t>(results[extent], first, INT32_MAX) - first;
    if (auto entry = static_cast<size_t>((above + stride - 1) / stride);
        entry < limits.size())
      groups[i] = std::min(all, limits[entry]);
  }
}

int64_t Sizing::findCount(size_t axis) const {
  const schema::Extent &extent = active->extents[active->shapes[axis]];
  return extent.operation() == Operation::Count ? extent.lhs() : -1;
}
