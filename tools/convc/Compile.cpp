//===- Compile.cpp - convc compile ----------------------------------------===//

#include "Commands.h"

#include "convc/Dialect/Graph/IR/Graph.h"
#include "convc/Support/Diagnostics.h"
#include "convc/Target/Source.h"

#include "llvm/Support/Errc.h"
#include "llvm/Support/FileSystem.h"

#include <deque>
#include <filesystem>

using namespace convc;
using namespace mlir;

ExitStatus convc::report(llvm::Error error) {
  llvm::errs() << "error: " << toString(std::move(error)) << '\n';
  return kFailure;
}

llvm::Error convc::check(convc_status status) {
  if (status == CONVC_OK)
    return llvm::Error::success();
  return llvm::createStringError(Twine(convc_last_error()));
}

Expected<runtime::DevicePtr> convc::openDevice(StringRef selector) {
  convc_device *device = nullptr;
  if (llvm::Error error = check(convc_device_open(
          selector.empty() ? nullptr : selector.str().c_str(), &device)))
    return error;
  return runtime::DevicePtr(device);
}

/// Writes all of a file, or leaves what was there.
static LogicalResult
writeFile(const Twine &path, function_ref<LogicalResult(raw_ostream &)> write) {
  bool isReported = false;
  llvm::Error error = llvm::writeToOutput(path.str(), [&](raw_ostream &os) {
    isReported = failed(write(os));
    return isReported ? llvm::errorCodeToError(llvm::errc::invalid_argument)
                      : llvm::Error::success();
  });
  if (!error)
    return success();
  if (isReported)
    llvm::consumeError(std::move(error));
  else
    report(makeError("cannot write {0}: {1}", path.str(),
                     llvm::errorToErrorCode(std::move(error)).message()));
  return failure();
}

Compiler::Compiler(const CompileOptions &options, tuning::Section setup)
    : options(options), setup(std::move(setup)) {
  DialectRegistry registry;
  registerDialects(registry);
  context.appendDialectRegistry(registry);
  context.printOpOnDiagnostic(false);
  context.getDiagEngine().registerHandler([this](Diagnostic &diagnostic) {
    if (remarks || diagnostic.getSeverity() == DiagnosticSeverity::Error)
      printDiagnostic(diagnostic, this->options.model, llvm::errs());
  });
}

OwningOpRef<ModuleOp> Compiler::import() {
  OwningOpRef<ModuleOp> module =
      importModel(options.model, options.import, context);
  if (module)
    setup.attachTo(*module);
  return module;
}

LogicalResult Compiler::dump(StringRef phase, ModuleOp module) {
  StringRef folder = options.dumpDirectory;
  if (folder.empty())
    return success();
  if (std::error_code error = llvm::sys::fs::create_directories(folder)) {
    report(llvm::createFileError(folder, error));
    return failure();
  }
  return writeFile(folder + "/" + Twine(phases++) + "-" + phase + ".mlir",
                   [&](raw_ostream &os) {
                     module.print(
                         os, OpPrintingFlags().elideLargeResourceString(4096));
                     return success();
                   });
}

static LogicalResult dumpKernels(StringRef folder, ModuleOp module) {
  FailureOr<Target> target = Target::of(module);
  for (func::FuncOp kernel : module.getOps<func::FuncOp>())
    if (failed(target) ||
        failed(writeFile(folder + "/" + kernel.getSymName() +
                             (target->usesShaders() ? ".comp" : ".cl"),
                         [&](raw_ostream &os) {
                           FailureOr<std::string> text =
                               source::printProgram(kernel, *target);
                           os << text.value_or("");
                           return LogicalResult(text);
                         })))
      return failure();
  return success();
}

LogicalResult Compiler::lower(ModuleOp module) {
  auto observe = [&](StringRef phase) { return dump(phase, module); };
  if (failed(observe("import")) ||
      failed(runPipeline(module, options.pipeline, observe)))
    return failure();
  return success(options.dumpDirectory.empty() ||
                 succeeded(dumpKernels(options.dumpDirectory, module)));
}

/// The files need not exist yet.
static bool isSameFile(StringRef a, StringRef b) {
  auto resolve = [](StringRef path) {
    std::error_code ignored;
    return std::filesystem::weakly_canonical(
        std::filesystem::absolute(path.str(), ignored), ignored);
  };
  return llvm::sys::fs::equivalent(a, b) ||
         (!resolve(a).empty() && resolve(a) == resolve(b));
}

/// Returns the options of each variant, which share the time for tuning.
static std::vector<CompileOptions>
splitVariants(const CompileOptions &options) {
  std::vector<CompileOptions> each(1 + options.variants.size(), options);
  for (auto [index, variant] : llvm::enumerate(each)) {
    variant.tuneSeconds /= static_cast<double>(each.size());
    if (index == 0)
      continue;
    variant.import.inputShapes = options.variants[index - 1];
    if (!options.dumpDirectory.empty())
      variant.dumpDirectory += "/variant-" + std::to_string(index);
  }
  return each;
}

static FailureOr<std::vector<tuning::Section>>
chooseSetups(ArrayRef<CompileOptions> variants) {
  const CompileOptions &first = variants.front();
  std::vector<tuning::Section> setups;
  for (const CompileOptions &variant :
       first.tuneSeconds > 0 ? variants : variants.take_front()) {
    FailureOr<tuning::Section> setup = first.tuneSeconds > 0
                                           ? runTuner(variant)
                                           : reported(resolveSetup(variant));
    if (failed(setup))
      return failure();
    setups.push_back(*setup);
  }
  // The last has all that the database now holds, and so reproduces the plan.
  if (first.tuneSeconds == 0 || !first.database.empty())
    return std::vector(variants.size(), setups.back());
  return setups;
}

static llvm::Error checkDistinct(ArrayRef<PlanVariant> variants) {
  llvm::StringMap<size_t> seen;
  for (auto [index, variant] : llvm::enumerate(variants)) {
    ModuleOp module = variant.module;
    SmallVector<std::string> shapes;
    for (Value input : graph::getModel(module)->getArguments())
      shapes.push_back(formatShape(getShape(input)));
    std::string all = llvm::join(shapes, ",");
    if (!seen.try_emplace(all, index).second)
      return makeError("variants {0} and {1} both take {2}; drop a --variant, "
                       "or give --input-shape another shape",
                       seen[all], index, all);
  }
  return llvm::Error::success();
}

ExitStatus convc::runCompile(const CompileOptions &options, StringRef output) {
  for (StringRef source : {options.model, options.target, options.database})
    if (isSameFile(source, output))
      return report(makeError(
          "the plan would overwrite {0}; give -o another name", source));
  // The finished plan is renamed into place, which would replace a device.
  if (output != "/dev/null" && llvm::sys::fs::exists(output) &&
      !llvm::sys::fs::is_regular_file(output))
    return report(
        makeError("{0} is not a file; give -o the plan's name", output));

  runtime::DevicePtr device;
  if (options.embedBinaries) {
    Expected<runtime::DevicePtr> opened = openDevice(options.getSelector());
    if (!opened)
      return report(makeError("--embed-binaries needs the plan's device: {0}",
                              toString(opened.takeError())));
    device = std::move(*opened);
    if (options.namesProfile())
      llvm::errs() << "note: the binaries will serve only "
                   << convc_device_name(device.get())
                   << "; any other device builds the source\n";
  }
  std::vector<CompileOptions> each = splitVariants(options);
  FailureOr<std::vector<tuning::Section>> setups = chooseSetups(each);
  if (failed(setups))
    return kFailure;

  // Every shape is imported first, so that a wrong one is refused quickly.
  std::deque<Compiler> compilers;
  std::vector<OwningOpRef<ModuleOp>> modules;
  std::vector<PlanVariant> variants;
  for (auto [variant, setup] : llvm::zip(each, *setups)) {
    modules.push_back(compilers.emplace_back(variant, setup).import());
    if (!modules.back()) {
      if (!variants.empty())
        llvm::errs() << "note: those are the shapes of --variant number "
                     << variants.size() << '\n';
      return kFailure;
    }
    variants.push_back({*modules.back()});
  }
  if (llvm::Error error = checkDistinct(variants))
    return report(std::move(error));

  auto compile = [&](raw_ostream &os) {
    for (auto [compiler, variant] : llvm::zip(compilers, variants))
      if (failed(compiler.lower(variant.module)))
        return failure();
    if (device && failed(addBinaries(variants, device.get())))
      return failure();
    return writeVariants(variants, os);
  };
  return failed(writeFile(output, compile)) ? kFailure : kSuccess;
}
