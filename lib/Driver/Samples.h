//===- Samples.h - The folder of --calibrate ------------------------------===//

#ifndef CONVC_LIB_DRIVER_SAMPLES_H
#define CONVC_LIB_DRIVER_SAMPLES_H

#include "Arrays.h"

namespace convc {

/// Inputs of a model, which are read again whenever they are needed.
class Samples {
public:
  /// Lists the files of `folder`, and checks each against `model`.
  static Expected<Samples> open(StringRef folder, mlir::func::FuncOp model);

  /// Returns the shape of the input `name` in the first sample.
  static Expected<Shape> findShape(StringRef folder, const std::string &name);

  size_t countFiles() const { return files.size(); }
  size_t countRuns() const { return llvm::divideCeil(files.size(), perRun); }
  /// Returns the model's inputs for one run.
  Expected<Tensors> read(size_t run) const;

  /// Calls `visit` with the inputs of each of the first `runs`, until it fails
  /// or sets `stop`. If that takes long, says how far the `task` has come.
  llvm::Error
  forEach(const Twine &task, size_t runs,
          function_ref<llvm::Error(Tensors, bool &stop)> visit) const;

private:
  Expected<Tensors> readFile(const std::string &path) const;

  struct Input {
    std::string name;
    /// Of the array in one file.
    RankedTensorType type;
  };
  std::vector<Input> inputs;
  std::vector<std::string> files;
  /// Samples of one item each fill a model's batch together.
  size_t perRun = 1;
};

} // namespace convc

#endif // CONVC_LIB_DRIVER_SAMPLES_H
