//===- Compiler.cpp - From a model's file to kernels ----------------------===//

#include "convc/Driver/Compiler.h"

#include "convc/Backends/Backend.h"
#include "convc/Driver/Output.h"
#include "convc/Support/Diagnostics.h"

#include "llvm/Support/FileSystem.h"

using namespace convc;
using namespace mlir;

Compiler::Compiler(const CompileOptions &options, Setup setup)
    : options(options), setup(std::move(setup)) {
  DialectRegistry registry;
  registerDialects(registry);
  context.appendDialectRegistry(registry);
  context.printOpOnDiagnostic(false);
  context.getDiagEngine().registerHandler(
      [this, hasFailed = false](Diagnostic &diagnostic) mutable {
        // What follows an error explains it.
        hasFailed |= diagnostic.getSeverity() == DiagnosticSeverity::Error;
        if (printsRemarks || hasFailed)
          printDiagnostic(diagnostic, this->options.model, llvm::errs());
        return success();
      });
}

OwningOpRef<ModuleOp> Compiler::import() {
  OwningOpRef<ModuleOp> module = importAlone();
  if (!module)
    return nullptr;
  if (setup.attachChoices)
    setup.attachChoices(*module);
  setup.target.attachTo(*module);
  return module;
}

LogicalResult Compiler::dumpPhase(StringRef phase, ModuleOp module) {
  StringRef folder = options.dumpDirectory;
  if (folder.empty())
    return success();
  if (std::error_code error = llvm::sys::fs::create_directories(folder))
    return report(llvm::createFileError(folder, error));
  auto print = [&](raw_ostream &os) {
    module.print(os, OpPrintingFlags().elideLargeResourceString(4096));
    return success();
  };
  return writeFile(folder + "/" + Twine(dumpedPhases++) + "-" + phase + ".mlir",
                   print);
}

static LogicalResult dumpKernels(StringRef folder, ModuleOp module) {
  FailureOr<Target> target = Target::of(module);
  if (failed(target))
    return failure();
  const Backend &backend = Backend::of(*target);
  for (func::FuncOp kernel : module.getOps<func::FuncOp>()) {
    auto print = [&](raw_ostream &os) {
      FailureOr<std::string> text = backend.printProgram(kernel, *target);
      os << text.value_or("");
      return LogicalResult(text);
    };
    if (failed(writeFile(folder + "/" + kernel.getSymName() + backend.extension,
                         print)))
      return failure();
  }
  return success();
}

LogicalResult Compiler::lower(ModuleOp module, selection::Packings *packings) {
  if (packings)
    packings->attachTo(*graph::getModel(module));
  auto observe = [&](StringRef phase) {
    if (packings && phase == "select")
      *packings = *selection::Packings::of(*graph::getModel(module));
    return dumpPhase(phase, module);
  };
  if (failed(observe("import")) ||
      failed(runPipeline(module, options.pipeline, observe)))
    return failure();
  if (options.dumpDirectory.empty())
    return success();
  return dumpKernels(options.dumpDirectory, module);
}
