//===- Plan.h - A loaded plan ---------------------------------------------===//

#ifndef CONVC_LIB_RUNTIME_PLAN_H
#define CONVC_LIB_RUNTIME_PLAN_H

#include "Ports.h"
#include "Storage.h"

#include <vector>

namespace convc::runtime {

/// One variant of a file that has passed every check, so that nothing after
/// loading needs to doubt it.
class Plan {
public:
  /// These are the three convc_plan_load functions. Each gives variant 0.
  static Plan mapFile(const std::string &path);
  static Plan copyBytes(std::span<const uint8_t> bytes);
  static Plan borrowBytes(std::span<const uint8_t> bytes);

  size_t countVariants() const { return runtime::countVariants(getRoot()); }
  Plan getVariant(size_t index) const;
  /// Returns the index of the variant whose inputs have `shapes`, or throws.
  size_t findVariant(std::span<const convc_shape> shapes) const;

  const schema::Plan &getSchema() const { return *schema; }
  const uint8_t *getWeights() const {
    return storage.bytes.data() + schema->weights_offset();
  }
  /// These have the model's ports, and the next two the runtime's own as well.
  std::span<const convc_port> getInputs() const {
    return getAllInputs().first(countInputs(*schema));
  }
  std::span<const convc_port> getOutputs() const {
    return getAllOutputs().first(countOutputs(*schema));
  }
  std::span<const convc_port> getAllInputs() const { return inputs; }
  std::span<const convc_port> getAllOutputs() const { return outputs; }
  /// Tells files apart, and is the same for all variants of one.
  uint64_t getChecksum() const;

private:
  Plan(Storage file, const schema::Plan &variant);
  static Plan load(const Storage &file, const std::string &name);

  const schema::Plan &getRoot() const {
    return *schema::GetPlan(storage.bytes.data());
  }

  Storage storage;
  const schema::Plan *schema;
  std::vector<OwnedPort> owners;
  std::vector<convc_port> inputs, outputs;
};

} // namespace convc::runtime

#endif // CONVC_LIB_RUNTIME_PLAN_H
