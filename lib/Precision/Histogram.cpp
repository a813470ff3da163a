//===- Histogram.cpp - The distribution of a tensor -----------------------===//

#include "Histogram.h"

#include <bit>

using namespace convc;
using namespace convc::precision;

void Histogram::add(ArrayRef<float> values) {
  Interval range = extremes;
  for (float value : values)
    if (value != 0 && std::isfinite(value)) {
      ++counts[std::bit_cast<uint32_t>(value) >> kDroppedBits];
      range = range.join({value, value});
    }
  extremes = range;
}

std::vector<Histogram::Bin> Histogram::getBins() const {
  std::vector<Bin> bins;
  for (auto [index, count] : llvm::enumerate(counts))
    if (count > 0) {
      auto bits = static_cast<uint32_t>((2 * index + 1) << (kDroppedBits - 1));
      bins.push_back(
          {std::clamp(std::bit_cast<float>(bits), extremes.low, extremes.high),
           static_cast<double>(count)});
    }
  return bins;
}

double Histogram::getShareBelow(float magnitude) const {
  double below = 0, all = 0;
  for (auto [middle, count] : getBins()) {
    all += middle * middle * count;
    below += std::abs(middle) < magnitude ? middle * middle * count : 0;
  }
  return all > 0 ? below / all : 0;
}

Interval Histogram::findRange() const {
  std::vector<Bin> bins = getBins();
  auto getError = [&](Interval range) {
    double step = (double{range.high} - range.low) / 255, error = 0;
    for (auto [x, count] : bins) {
      double clipped = x - std::clamp<double>(x, range.low, range.high);
      error += count * (clipped * clipped + std::min(x * x, step * step / 12));
    }
    return error;
  };

  // Each end in turn tries shares of its extreme, down to a fiftieth.
  constexpr int kShares = 96;
  constexpr float kShrink = 0.96F;
  Interval best = extremes;
  double least = getError(best);
  for (float Interval::*end :
       {&Interval::high, &Interval::low, &Interval::high}) {
    Interval range = best;
    range.*end = extremes.*end;
    for (int i = 0; i < kShares; ++i, range.*end *= kShrink)
      if (double error = getError(range); error < least) {
        least = error;
        best = range;
      }
  }
  return best;
}
