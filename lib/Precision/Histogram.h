//===- Histogram.h - The distribution of a tensor -------------------------===//

#ifndef CONVC_LIB_PRECISION_HISTOGRAM_H
#define CONVC_LIB_PRECISION_HISTOGRAM_H

#include "convc/Precision/Calibration.h"

namespace convc::precision {

/// Counts floats by their leading bits. The bins are 3% wide at any magnitude,
/// so they need no range in advance. Infinities and NaNs are left out.
class Histogram {
public:
  void add(ArrayRef<float> values);

  float getLargest() const { return std::max(-extremes.low, extremes.high); }
  /// Returns the share of the sum of squares that lies below `magnitude`.
  double getShareBelow(float magnitude) const;
  /// Returns the range whose 256 codes have the least squared error: a narrower
  /// one rounds less, and clips more.
  Interval findRange() const;

private:
  static constexpr int kDroppedBits = 18;

  struct Bin {
    double middle, count;
  };
  std::vector<Bin> getBins() const;

  std::vector<uint64_t> counts =
      std::vector<uint64_t>(size_t{1} << (32 - kDroppedBits));
  Interval extremes;
};

} // namespace convc::precision

#endif // CONVC_LIB_PRECISION_HISTOGRAM_H
