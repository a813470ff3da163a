//===- Extents.h - Lengths that are known only in a run -------------------===//

#ifndef CONVC_SUPPORT_EXTENTS_H
#define CONVC_SUPPORT_EXTENTS_H

#include "convc/Support/Shape.h"

#include <deque>
#include <memory>
#include <random>
#include <unordered_map>
#include <vector>

namespace convc {

/// The lengths from `min` by `step`, of which `max` is the last.
struct LengthRange {
  int64_t min = 0, max = 0, step = 1;

  int64_t count() const { return (max - min) / step + 1; }
  bool isFixed() const { return min == max; }
  /// Spells it as --input-shape does.
  std::string format() const;
  bool operator==(const LengthRange &) const = default;
};

/// A length that a run chooses, for one or more axes of the inputs.
struct Dimension {
  std::string name;
  LengthRange range;
};

/// The most lengths in a range.
constexpr int64_t kMaxRangeCount = 1 << 14;

class ExtentPool;

/// A constant, or an expression over dimensions and counts. Two are equal if
/// they always have one value, however they were computed.
class Extent {
public:
  /// A count is a number that the device finds. Division rounds down, and gives
  /// zero for a divisor of zero. Plan.fbs has the same kinds.
  enum Kind : uint8_t { Constant, Length, Count, Add, Sub, Mul, Div, Min, Max };
  struct Node;

  Extent(int64_t constant = 0) : constant(constant) {}
  static Extent apply(Kind kind, Extent lhs, Extent rhs);

  /// Null for a constant.
  const Node *getNode() const { return node; }
  bool isConstant() const { return !node; }
  /// Returns whether it depends on a count.
  bool isCounted() const;
  int64_t getMin() const;
  int64_t getMax() const;
  /// Returns its value in one of the pool's samples.
  int64_t operator[](size_t sample) const;

  friend Extent operator+(Extent a, Extent b) { return apply(Add, a, b); }
  friend Extent operator-(Extent a, Extent b) { return apply(Sub, a, b); }
  friend Extent operator*(Extent a, Extent b) { return apply(Mul, a, b); }
  friend Extent operator/(Extent a, Extent b) { return apply(Div, a, b); }
  friend Extent operator%(Extent a, Extent b) { return a - a / b * b; }
  Extent min(Extent other) const { return apply(Min, *this, other); }
  Extent max(Extent other) const { return apply(Max, *this, other); }
  Extent clamp(Extent low, Extent high) const { return max(low).min(high); }
  /// Returns the quotient, rounded up.
  Extent divideUp(Extent divisor) const { return 0 - (0 - *this) / divisor; }

  /// The order means nothing, and serves as a key.
  auto operator<=>(const Extent &) const = default;

private:
  friend ExtentPool;
  const Node *node = nullptr;
  int64_t constant;
};

struct Extent::Node {
  Kind kind;
  /// Of a length or a count, `lhs` is its number.
  Extent lhs, rhs;
  std::vector<int64_t> samples;
  int64_t min, max;
  bool isCounted;
  ExtentPool *pool;
};

using Extents = SmallVector<Extent, 6>;

inline Extents toExtents(ArrayRef<int64_t> shape) {
  return {shape.begin(), shape.end()};
}
bool areConstant(ArrayRef<Extent> extents);
Shape getMaxima(ArrayRef<Extent> extents);
Extent multiply(ArrayRef<Extent> extents);
/// Returns `position` in an axis of `length`, where a negative one counts from
/// the end. One that is far outside comes nearer.
Extent countFromStart(Extent position, Extent length);

/// Owns the extents of one model. It compares them by their values in samples:
/// every combination of lengths if there are few, and otherwise the corners and
/// every length of each dimension, beside drawn lengths of the others.
class ExtentPool {
public:
  explicit ExtentPool(ArrayRef<Dimension> dimensions = {});
  ExtentPool(const ExtentPool &) = delete;
  ExtentPool &operator=(const ExtentPool &) = delete;

  ArrayRef<Dimension> getDimensions() const { return dimensions; }
  Extent getLength(size_t dimension) const { return lengths[dimension]; }
  /// Returns the count of that `number`, which is from zero to `bound`.
  Extent addCount(int64_t number, Extent bound);

private:
  friend Extent;
  Extent add(Extent::Kind kind, Extent lhs, Extent rhs,
             std::vector<int64_t> samples);

  SmallVector<Dimension, 0> dimensions;
  Extents lengths;
  size_t sampleCount = 0;
  std::mt19937_64 random;
  std::deque<Extent::Node> nodes;
  /// By a hash of their samples.
  std::unordered_multimap<size_t, const Extent::Node *> known;
};

} // namespace convc

#endif // CONVC_SUPPORT_EXTENTS_H
