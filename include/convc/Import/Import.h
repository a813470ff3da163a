//===- Import.h - Model files to the graph dialect ------------------------===//

#ifndef CONVC_IMPORT_IMPORT_H
#define CONVC_IMPORT_IMPORT_H

#include "convc/Dialect/Graph/IR/HostTensor.h"
#include "convc/Support/Extents.h"

#include "mlir/IR/OwningOpRef.h"
#include "llvm/Support/MemoryBuffer.h"

namespace convc {

struct ImportOptions {
  /// The shape of an input. Without a name, it is that of the next input, in
  /// graph order, that no other entry names.
  struct InputShape {
    std::string name;
    SmallVector<LengthRange, 4> lengths;

    /// Spells it as `parseInputShape` takes it.
    std::string format() const;
  };
  std::vector<InputShape> inputShapes;
  /// The greatest length that this import takes for each dimension of those
  /// ranges. Empty for their maxima.
  Shape bounds;
  bool hasRanges() const;
  /// The tensors to compute instead of the model's own outputs.
  std::vector<std::string> outputs;
  /// The tensors to take as inputs, instead of computing them.
  std::vector<std::string> inputs;

  /// An input that becomes a constant: a number, or the path of an .npy file.
  struct InputValue {
    std::string name, text;
    bool isFile() const {
      return StringRef(text).ends_with_insensitive(".npy");
    }
  };
  std::vector<InputValue> inputValues;
  /// Reads such a file, with elements of the given type.
  Expected<graph::HostTensor> (*readArray)(const InputValue &, Type) = nullptr;
};

/// Parses "NAME=NUMBER" or "NAME=FILE.npy".
Expected<ImportOptions::InputValue> parseInputValue(StringRef text);

/// Parses "[NAME=]1x3x224x224", where a length may be "MIN..MAX[/STEP]".
Expected<ImportOptions::InputShape> parseInputShape(StringRef text);

// Each importer returns a module that `graph::getModel` accepts, or reports why
// not through the context's diagnostics and returns null. The buffer's
// identifier is the model's path.

mlir::OwningOpRef<ModuleOp> importONNX(std::unique_ptr<llvm::MemoryBuffer> file,
                                       const ImportOptions &options,
                                       MLIRContext &context);
mlir::OwningOpRef<ModuleOp>
importTFLite(std::unique_ptr<llvm::MemoryBuffer> file,
             const ImportOptions &options, MLIRContext &context);
mlir::OwningOpRef<ModuleOp> importMLIR(std::unique_ptr<llvm::MemoryBuffer> file,
                                       const ImportOptions &options,
                                       MLIRContext &context);

/// Reads the model at `path`, in the format that its extension names.
mlir::OwningOpRef<ModuleOp>
importModel(StringRef path, const ImportOptions &options, MLIRContext &context);

/// The operators that each importer knows, in alphabetical order.
SmallVector<std::string> listONNXOperators();
SmallVector<std::string> listTFLiteOperators();

} // namespace convc

#endif // CONVC_IMPORT_IMPORT_H
