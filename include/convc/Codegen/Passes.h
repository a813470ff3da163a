//===- Passes.h - Code generation passes ----------------------------------===//

#ifndef CONVC_CODEGEN_PASSES_H
#define CONVC_CODEGEN_PASSES_H

#include "convc/Dialect/Plan/IR/Plan.h"

#include "mlir/Dialect/Func/IR/FuncOps.h"
#include "mlir/Dialect/SCF/IR/SCF.h"
#include "mlir/Pass/Pass.h"

namespace convc::codegen {

#define GEN_PASS_DECL
#define GEN_PASS_REGISTRATION
#include "convc/Codegen/Passes.h.inc"

} // namespace convc::codegen

#endif // CONVC_CODEGEN_PASSES_H
