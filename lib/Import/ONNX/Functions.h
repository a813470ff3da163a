//===- Functions.h - The functions that a model defines -------------------===//

#ifndef CONVC_LIB_IMPORT_ONNX_FUNCTIONS_H
#define CONVC_LIB_IMPORT_ONNX_FUNCTIONS_H

#include "Tensor.h"

#include <map>

namespace convc::onnx {

class Functions {
public:
  Functions() = default;
  /// `model` must outlive this.
  explicit Functions(const ModelProto &model);

  /// Returns the function that `call` names, or null.
  const FunctionProto *find(const NodeProto &call) const;

private:
  /// By domain, name and overload.
  std::map<std::array<std::string, 3>, const FunctionProto *> functions;
};

/// Returns the body of `function` with the attributes of `call`, as a graph.
/// Its inputs are those that `call` does not leave out.
GraphProto instantiate(const FunctionProto &function, const NodeProto &call);

} // namespace convc::onnx

#endif // CONVC_LIB_IMPORT_ONNX_FUNCTIONS_H
