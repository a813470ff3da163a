//===- WeightSection.h - The weights of a plan file -----------------------===//

#ifndef CONVC_LIB_BACKENDS_WEIGHTSECTION_H
#define CONVC_LIB_BACKENDS_WEIGHTSECTION_H

#include "convc/Dialect/Graph/IR/HostTensor.h"

namespace convc {

/// Lays out the constants that follow a plan's tables.
class WeightSection {
public:
  /// With `shareEqual`, equal constants are held once. That costs a pass over
  /// each, and pays only in a plan of several variants or kernel sets.
  explicit WeightSection(bool shareEqual) : shareEqual(shareEqual) {}

  /// Returns the offset of `value` in the section.
  int64_t add(mlir::ElementsAttr value);
  int64_t getBytes() const { return bytes; }

  /// Writes `tables`, the section at `offset`, and the checksum.
  void writeFile(ArrayRef<char> tables, int64_t offset, raw_ostream &os) const;

private:
  bool shareEqual;
  int64_t bytes = 0;
  /// Each with its offset.
  SmallVector<std::pair<int64_t, mlir::ElementsAttr>> constants;
  /// Offsets by content. The tensors keep the keys alive.
  DenseMap<ArrayRef<char>, int64_t> offsets;
  std::vector<graph::HostTensor> tensors;
};

} // namespace convc

#endif // CONVC_LIB_BACKENDS_WEIGHTSECTION_H
