//===- Sizing.h - What follows from the sizes of a run --------------------===//

#ifndef CONVC_LIB_RUNTIME_SIZING_H
#define CONVC_LIB_RUNTIME_SIZING_H

#include "convc/Runtime/PlanFormat.h"

#include <span>
#include <string>
#include <vector>

namespace convc::runtime {

/// A session's copy of a plan's `Sizes`, and their values for some lengths.
class Sizing {
public:
  explicit Sizing(const schema::Plan &plan);

  /// Chooses the kernels, and evaluates their extents, without allocating.
  void update();
  /// Returns the extent of one of all the outputs' axes, unless it is a count.
  int64_t getExtent(size_t axis) const { return results[active->shapes[axis]]; }
  /// Returns its place among the counts, or -1.
  int64_t findCount(size_t axis) const;
  /// Returns whether a dispatch is in the chosen set.
  bool isActive(size_t dispatch) const {
    return active && dispatch >= active->begin && dispatch < active->end;
  }

  /// For each dimension.
  std::vector<std::string> names;
  std::vector<int64_t> lengths;

  // What `update` finds. The first two are the runtime's own inputs.

  std::vector<int32_t> values;
  std::vector<uint8_t> masks;
  /// For each dispatch; zero in the other sets.
  std::vector<uint32_t> groups;

private:
  struct Launch {
    uint32_t groups;
    /// The fields of its `Limit`, if it has one.
    int32_t extent = 0, first = 0, stride = 1;
    std::vector<uint32_t> limits;
  };
  struct Set {
    size_t begin, end;
    std::vector<schema::Extent> extents;
    std::vector<int32_t> bounds, shapes, values, masks, maskLengths;
  };

  std::vector<Launch> launches;
  std::vector<Set> sets;
  const Set *active = nullptr;
  /// The value of each of its extents.
  std::vector<int64_t> results;
};

} // namespace convc::runtime

#endif // CONVC_LIB_RUNTIME_SIZING_H
