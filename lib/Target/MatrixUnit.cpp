//===- MatrixUnit.cpp - Which lane holds which element --------------------===//

#include "convc/Target/MatrixUnit.h"

#include "llvm/ADT/StringExtras.h"

using namespace convc;

std::optional<FragmentLayout> FragmentLayout::parse(StringRef text,
                                                    StringRef axes) {
  constexpr int64_t kMaxLanes = 128, kMaxRegisters = 16;
  FragmentLayout layout;
  layout.text = text;
  for (StringRef word : llvm::split(text, ' ')) {
    int64_t extent = 0;
    if (word.empty() ||
        (!axes.contains_insensitive(word.front()) && word.front() != 'r') ||
        word.drop_front().getAsInteger(10, extent) || extent < 2 ||
        extent > kMaxLanes || !llvm::isPowerOf2_64(extent))
      return std::nullopt;
    Digit digit{llvm::toLower(word.front()), llvm::isLower(word.front()),
                extent};
    layout.digits.push_back(digit);
    auto &counts = digit.isLane ? layout.lanes : layout.registers;
    counts[0] *= extent;
    counts[getIndex(digit.axis)] *= extent;
    if (layout.countLanes() > kMaxLanes ||
        layout.countRegisters() > kMaxRegisters)
      return std::nullopt;
  }
  if (layout.countRegisters() == 1 || layout.getExtent(axes[0]) == 1 ||
      layout.getExtent(axes[1]) == 1)
    return std::nullopt;
  return layout;
}

bool convc::fitTogether(const FragmentLayout &sums,
                        const FragmentLayout &inputs,
                        const FragmentLayout &weights) {
  return sums.getExtent('r') == 1 &&
         sums.getExtent('m') == inputs.getExtent('m') &&
         sums.getExtent('n') == weights.getExtent('n') &&
         inputs.getExtent('k') == weights.getExtent('k') &&
         sums.countLanes() == inputs.countLanes() &&
         sums.countLanes() == weights.countLanes();
}
