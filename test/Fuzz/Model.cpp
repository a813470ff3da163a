//===- Model.cpp - Fuzzes an importer -------------------------------------===//

#include "Model.h"

#include "convc/Support/Diagnostics.h"

#include "mlir/IR/Verifier.h"
#include "llvm/ADT/StringExtras.h"

using namespace convc;

void fuzz::checkImport(decltype(&importONNX) import, ArrayRef<uint8_t> bytes) {
  // A context is slow to make, but keeps every attribute that it has seen.
  constexpr int kInputsPerContext = 64;
  static std::optional<MLIRContext> context;
  if (static int inputs = 0; inputs++ % kInputsPerContext == 0)
    context.emplace(MLIRContext::Threading::DISABLED);

  bool hasError = false;
  mlir::ScopedDiagnosticHandler handler(
      &*context, [&](mlir::Diagnostic &diagnostic) {
        hasError |= diagnostic.getSeverity() == mlir::DiagnosticSeverity::Error;
        printDiagnostic(diagnostic, "model", llvm::nulls());
      });
  context->printOpOnDiagnostic(false);
  // The path's folder cannot exist, so no external data is found.
  mlir::OwningOpRef<ModuleOp> module =
      import(llvm::MemoryBuffer::getMemBuffer(llvm::toStringRef(bytes),
                                              "/dev/null/model",
                                              /*RequiresNullTerminator=*/false),
             {}, *context);
  expect(hasError == !module, "an importer gives either a module or an error");
  expect(!module || succeeded(mlir::verify(*module)), "the module is valid");
}
