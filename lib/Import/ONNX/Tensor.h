//===- Tensor.h - ONNX's data types and stored tensors --------------------===//

#ifndef CONVC_LIB_IMPORT_ONNX_TENSOR_H
#define CONVC_LIB_IMPORT_ONNX_TENSOR_H

#include "convc/Dialect/Graph/IR/HostTensor.h"

#include "onnx.pb.h"

namespace convc::onnx {

using namespace ::onnx;

/// An element type of ONNX. A type that the graph dialect lacks is held in the
/// nearest one that it has, and every float in `f32`.
struct DataType {
  enum Kind : uint8_t { Float, Signed, Unsigned };

  int64_t code;
  StringRef name;
  Kind kind;
  int64_t bits;

  /// Returns the type that `TensorProto.DataType` numbers `code`.
  static Expected<DataType> get(int64_t code);
  /// Returns the type that `element` holds exactly.
  static DataType of(Type element);

  /// The type that operators compute in.
  Type getHeldType(MLIRContext *context) const;
  /// The same type in the graph dialect, or null if that lacks it.
  Type getExactType(MLIRContext *context) const;
  /// The type of a model's input or output.
  Type getPortType(MLIRContext *context) const {
    Type exact = getExactType(context);
    return exact ? exact : getHeldType(context);
  }
};

/// A tensor of the model.
struct Tensor {
  Value value;
  DataType type;
};

/// Returns the elements of `proto` in their held type, taking its data.
/// External data is found beside `modelPath`.
Expected<graph::HostTensor> takeTensor(TensorProto &proto, StringRef modelPath,
                                       MLIRContext *context);

/// Returns the element of `proto`, if it has just one and that is a float64.
std::optional<double> getSingleDouble(const TensorProto &proto);

/// Returns the `size` bytes that `proto` keeps in a file of its own.
Expected<std::string> readExternalData(const TensorProto &proto,
                                       StringRef modelPath, uint64_t size);

/// Returns element `index` of `bytes`, whose elements have `bits` each. The
/// first of a byte's elements has the lowest bits.
uint64_t unpack(StringRef bytes, int64_t index, int64_t bits);

} // namespace convc::onnx

#endif // CONVC_LIB_IMPORT_ONNX_TENSOR_H
