//===- Extents.cpp - Lengths that are known only in a run -----------------===//

#include "convc/Support/Extents.h"

#include "llvm/Support/CheckedArithmetic.h"

#include <numeric>

using namespace convc;

std::string LengthRange::format() const {
  std::string text = std::to_string(min);
  if (!isFixed())
    text += ".." + std::to_string(max);
  if (!isFixed() && step != 1)
    text += "/" + std::to_string(step);
  return text;
}

//===----------------------------------------------------------------------===//
// Extent
//===----------------------------------------------------------------------===//

bool Extent::isCounted() const { return node && node->isCounted; }
int64_t Extent::getMin() const { return node ? node->min : constant; }
int64_t Extent::getMax() const { return node ? node->max : constant; }
int64_t Extent::operator[](size_t sample) const {
  return node ? node->samples[sample] : constant;
}

/// It saturates, since models write the greatest integer for "to the end".
static int64_t compute(Extent::Kind kind, int64_t a, int64_t b) {
  auto saturate = [](bool isLow) { return isLow ? INT64_MIN : INT64_MAX; };
  switch (kind) {
  case Extent::Add:
    return llvm::checkedAdd(a, b).value_or(saturate(a < 0));
  case Extent::Sub:
    return llvm::checkedSub(a, b).value_or(saturate(a < 0));
  case Extent::Mul:
    return llvm::checkedMul(a, b).value_or(saturate((a < 0) != (b < 0)));
  case Extent::Div:
    if (b == 0 || b == -1)
      return compute(Extent::Mul, a, b);
    return llvm::divideFloorSigned(a, b);
  case Extent::Min:
    return std::min(a, b);
  case Extent::Max:
    return std::max(a, b);
  default:
    llvm_unreachable("not an operator");
  }
}

Extent Extent::apply(Kind kind, Extent lhs, Extent rhs) {
  const Node *either = lhs.node ? lhs.node : rhs.node;
  if (!either)
    return compute(kind, lhs.constant, rhs.constant);
  std::vector<int64_t> samples(either->samples.size());
  for (auto [i, sample] : llvm::enumerate(samples))
    sample = compute(kind, lhs[i], rhs[i]);
  return either->pool->add(kind, lhs, rhs, std::move(samples));
}

bool convc::areConstant(ArrayRef<Extent> extents) {
  return llvm::all_of(extents, std::mem_fn(&Extent::isConstant));
}

Shape convc::getMaxima(ArrayRef<Extent> extents) {
  return llvm::map_to_vector<6>(extents, std::mem_fn(&Extent::getMax));
}

Extent convc::countFromStart(Extent position, Extent length) {
  position = position.clamp(-length.getMax() - 1, length.getMax());
  return position - position.clamp(-1, 0) * length;
}

Extent convc::multiply(ArrayRef<Extent> extents) {
  return std::accumulate(extents.begin(), extents.end(), Extent(1),
                         std::multiplies());
}

//===----------------------------------------------------------------------===//
// ExtentPool
//===----------------------------------------------------------------------===//

// The same model must give the same plan.
// NOLINTNEXTLINE(bugprone-random-generator-seed)
ExtentPool::ExtentPool(ArrayRef<Dimension> given) : dimensions(given) {
  constexpr int64_t kLeastSamples = 512, kMostCombinations = 4096,
                    kCorners = 64;
  Shape counts = llvm::map_to_vector<6>(
      dimensions, [](const Dimension &own) { return own.range.count(); });
  bool isComplete = countElements(counts) <= kMostCombinations;
  sampleCount = isComplete ? std::max(countElements(counts), kLeastSamples)
                           : kCorners + std::max(*llvm::max_element(counts),
                                                 kMostCombinations);

  // In the first sample, every dimension is at its maximum.
  for (int64_t period = 1; auto [number, own] : llvm::enumerate(dimensions)) {
    auto [min, max, step] = own.range;
    std::vector<int64_t> samples(sampleCount);
    for (int64_t i = 0; i < std::ssize(samples); ++i)
      samples[i] = max - i / period % counts[number] * step;
    if (isComplete) {
      period *= counts[number];
    } else {
      llvm::shuffle(samples.begin() + kCorners, samples.end(), random);
      for (int64_t i : llvm::seq(kCorners))
        samples[i] = (i >> number % llvm::Log2_64(kCorners) & 1) ? min : max;
    }
    lengths.push_back(add(Extent::Length, static_cast<int64_t>(number), 0,
                          std::move(samples)));
  }
}

Extent ExtentPool::addCount(int64_t number, Extent bound) {
  // Some samples have every count full, empty or tiny, so that sums are too.
  std::vector<int64_t> samples(sampleCount);
  for (auto [i, sample] : llvm::enumerate(samples)) {
    int64_t most = std::max<int64_t>(bound[i], 0);
    uint64_t drawn = random() >> 1, way = i % 7 < 3 ? i % 7 : random() % 4;
    uint64_t limit =
        way == 2 ? 2 : most >> random() % (llvm::Log2_64(most + 1) + 1);
    sample = way == 0 ? most
             : way == 1
                 ? 0
                 : std::min(static_cast<int64_t>(drawn % (limit + 1)), most);
  }
  return add(Extent::Count, number, 0, std::move(samples));
}

Extent ExtentPool::add(Extent::Kind kind, Extent lhs, Extent rhs,
                       std::vector<int64_t> samples) {
  auto [min, max] = std::ranges::minmax(samples);
  if (min == max)
    return min;
  Extent extent;
  size_t hash = llvm::hash_combine_range(samples);
  for (auto [_, node] : llvm::make_range(known.equal_range(hash)))
    if (node->samples == samples)
      extent.node = node;
  if (!extent.node) {
    bool isCounted =
        kind == Extent::Count || lhs.isCounted() || rhs.isCounted();
    nodes.push_back(
        {kind, lhs, rhs, std::move(samples), min, max, isCounted, this});
    extent.node = known.emplace(hash, &nodes.back())->second;
  }
  return extent;
}
