//===- Import.cpp - Chooses a model file's importer -----------------------===//

#include "convc/Import/Import.h"

#include "llvm/ADT/StringExtras.h"
#include "llvm/ADT/StringSwitch.h"
#include "llvm/Support/FileSystem.h"
#include "llvm/Support/Path.h"

using namespace convc;
using namespace mlir;

static OwningOpRef<ModuleOp>
importFile(StringRef path, const ImportOptions &options, MLIRContext &context) {
  auto refuse = [&](const Twine &message) {
    emitError(UnknownLoc::get(&context), message);
    return nullptr;
  };
  if (llvm::sys::fs::is_directory(path))
    return refuse("this is a directory; name the model file inside it");

  auto *import = llvm::StringSwitch<decltype(&importONNX)>(
                     llvm::sys::path::extension(path))
                     .CaseLower(".onnx", importONNX)
                     .CaseLower(".tflite", importTFLite)
                     .CaseLower(".mlir", importMLIR)
                     .Default(nullptr);
  if (!import && llvm::sys::fs::exists(path))
    return refuse("unknown kind of model; expected a file whose name ends in "
                  ".onnx, .tflite or .mlir");

  auto file = llvm::MemoryBuffer::getFile(path);
  if (!file)
    return refuse("cannot read the model: " + file.getError().message() +
                  "; check the path");
  StringRef content = (*file)->getBuffer();
  if (content.empty())
    return refuse("the file is empty; download or export the model again");
  if (content.starts_with("version https://git-lfs"))
    return refuse("this is a Git LFS pointer, not the model; fetch the model "
                  "with 'git lfs pull'");
  return import(std::move(*file), options, context);
}

/// Returns `options` with the multiples of `step` in each range but a batch's,
/// and without the `dropped` share of those at its start.
static std::optional<ImportOptions> narrow(ImportOptions options, int64_t step,
                                           double dropped) {
  for (ImportOptions::InputShape &input : options.inputShapes)
    for (LengthRange &range :
         llvm::drop_begin(input.lengths, input.lengths.size() > 1)) {
      if (range.isFixed())
        continue;
      if (step > 1)
        range = {roundUp(range.min, step), range.max / step * step, step};
      if (range.max <= range.min)
        return std::nullopt;
      range.min +=
          range.step * static_cast<int64_t>(
                           dropped * static_cast<double>(range.count() - 2));
    }
  return options;
}

/// Returns what to try, for a model that cannot take the ranges of `options`.
static std::string suggestRanges(StringRef path, const ImportOptions &options) {
  auto works = [&](const std::optional<ImportOptions> &other) {
    MLIRContext context(MLIRContext::Threading::DISABLED);
    context.getDiagEngine().registerHandler([](Diagnostic &) {});
    return other && importFile(path, *other, context);
  };
  auto spell = [](const ImportOptions &other) {
    std::string flags = "the model takes";
    for (const ImportOptions::InputShape &input : other.inputShapes)
      flags += " --input-shape " + input.format();
    return flags;
  };
  // Strides multiply up to a power of two, times the side of a patch or a
  // window.
  for (int64_t step :
       {1, 2, 3, 4, 7, 8, 14, 16, 28, 32, 56, 64, 128, 224, 256}) {
    if (!works(narrow(options, step, 1)))
      continue;
    double fails = 0, holds = works(narrow(options, step, 0)) ? 0 : 1;
    while (holds - fails > 1.0 / kMaxRangeCount)
      (works(narrow(options, step, (fails + holds) / 2)) ? holds : fails) =
          (fails + holds) / 2;
    return spell(*narrow(options, step, holds));
  }
  // Then come fixed lengths, with the batch's range and without it.
  ImportOptions fixed = options;
  for (size_t first : {1, 0}) {
    for (ImportOptions::InputShape &input : fixed.inputShapes)
      for (LengthRange &range : llvm::drop_begin(input.lengths, first))
        range.min = range.max;
    if (works(fixed))
      return spell(fixed) + ", and --variant adds other fixed shapes";
  }
  return "";
}

OwningOpRef<ModuleOp> convc::importModel(StringRef path,
                                         const ImportOptions &options,
                                         MLIRContext &context) {
  OwningOpRef<ModuleOp> module = importFile(path, options, context);
  if (module || !options.hasRanges() || !options.bounds.empty())
    return module;
  if (std::string advice = suggestRanges(path, options); !advice.empty()) {
    Diagnostic note(UnknownLoc::get(&context), DiagnosticSeverity::Note);
    context.getDiagEngine().emit(std::move(note << advice));
  }
  return nullptr;
}
