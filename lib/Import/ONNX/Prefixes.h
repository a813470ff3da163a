//===- Prefixes.h - How many results of a suppression are read ------------===//

#ifndef CONVC_LIB_IMPORT_ONNX_PREFIXES_H
#define CONVC_LIB_IMPORT_ONNX_PREFIXES_H

#include "Tensor.h"

namespace convc::onnx {

/// An attribute of a NonMaxSuppression: only that many first rows are read.
constexpr llvm::StringLiteral kPrefixAttribute = "convc.prefix";

/// Adds it to the nodes of `graph`, and of those within, where `outputs` allow.
void markPrefixes(GraphProto &graph, ArrayRef<std::string> outputs);

} // namespace convc::onnx

#endif // CONVC_LIB_IMPORT_ONNX_PREFIXES_H
