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
    if (word.empty() || !axes.contains_insensitive(word.front()) ||
        word.drop_front().getAsInteger(10, extent) || extent < 2 ||
        extent > kMaxLanes || !llvm::isPowerOf2_64(extent))
      return std::nullopt;
    layout.digits.push_back(
        {llvm::toLower(word.front()), llvm::isLower(word.front()), extent});
    if (layout.countLanes() > kMaxLanes ||
        layout.countRegisters() > kMaxRegisters)
      return std::nullopt;
  }
  if (layout.countRegisters() == 1 || layout.getExtent(axes[0]) == 1 ||
      layout.getExtent(axes[1]) == 1)
    return std::nullopt;
  return layout;
}

int64_t FragmentLayout::count(char axis, bool lanes) const {
  int64_t product = 1;
  for (const Digit &digit : digits)
    if (digit.isLane == lanes && (!axis || digit.axis == axis))
      product *= digit.extent;
  return product;
}

bool convc::fitTogether(const FragmentLayout &sums,
                        const FragmentLayout &inputs,
                        const FragmentLayout &weights) {
  return sums.getExtent('m') == inputs.getExtent('m') &&
         sums.getExtent('n') == weights.getExtent('n') &&
         inputs.getExtent('k') == weights.getExtent('k') &&
         sums.countLanes() == inputs.countLanes() &&
         sums.countLanes() == weights.countLanes();
}
