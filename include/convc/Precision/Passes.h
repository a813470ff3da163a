//===- Passes.h - The types of layers and of weights ----------------------===//

#ifndef CONVC_PRECISION_PASSES_H
#define CONVC_PRECISION_PASSES_H

#include "convc/Dialect/Graph/IR/Graph.h"

#include "mlir/Pass/Pass.h"

namespace convc::precision {

#define GEN_PASS_DECL
#define GEN_PASS_REGISTRATION
#include "convc/Precision/Passes.h.inc"

} // namespace convc::precision

#endif // CONVC_PRECISION_PASSES_H
