//===- Compile.cpp - convc compile ----------------------------------------===//
//
// A plan holds one variant of the model for each set of input shapes. Each is
// imported, tuned and lowered by itself, and they share the packings of
// weights.
//
//===----------------------------------------------------------------------===//

#include "Calibrate.h"
#include "KernelSets.h"

#include "convc/Backends/PlanWriter.h"
#include "convc/Dialect/Graph/IR/Graph.h"
#include "convc/Dialect/Graph/IR/Sizes.h"
#include "convc/Driver/Commands.h"
#include "convc/Driver/Compiler.h"
#include "convc/Driver/Output.h"
#include "convc/Driver/RuntimeCalls.h"
#include "convc/Support/Diagnostics.h"

#include "llvm/ADT/StringSet.h"

#include <deque>

using namespace convc;
using namespace mlir;

static llvm::Error checkPlanPath(const CompileOptions &options,
                                 StringRef output) {
  SmallVector<StringRef> sources = {options.model, options.database};
  if (StringRef(options.target).ends_with_insensitive(".json"))
    sources.push_back(options.target);
  return checkOutput(output, "-o", "plan", sources);
}

/// Returns the device of --embed-binaries, or null without that flag.
static Expected<runtime::DevicePtr>
openDeviceForBinaries(const CompileOptions &options) {
  if (!options.embedBinaries)
    return nullptr;
  Expected<runtime::DevicePtr> device =
      openDevice(*options.backend, options.device);
  if (!device)
    return makeError("--embed-binaries needs the plan's device: {0}",
                     toString(device.takeError()));
  if (options.namesProfile())
    llvm::errs() << "note: the binaries will serve only "
                 << convc_device_name(device->get())
                 << "; any other device builds the source\n";
  return device;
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

static ValueRange getOwnInputs(ModuleOp module) {
  ValueRange all = graph::getModel(module)->getArguments();
  std::optional<graph::Sizes> sizes = *graph::Sizes::of(module);
  return sizes ? all.take_front(sizes->inputs.size()) : all;
}

static llvm::Error checkDistinct(const std::deque<KernelSets> &variants) {
  llvm::StringMap<size_t> seen;
  for (auto [index, variant] : llvm::enumerate(variants)) {
    SmallVector<std::string> shapes;
    std::optional<graph::Sizes> sizes = *graph::Sizes::of(variant.getLargest());
    for (auto [i, input] :
         llvm::enumerate(getOwnInputs(variant.getLargest()))) {
      SmallVector<std::string> lengths;
      for (auto [axis, length] : llvm::enumerate(getShape(input))) {
        int64_t dimension = sizes ? sizes->inputs[i][axis] : -1;
        lengths.push_back(dimension < 0
                              ? std::to_string(length)
                              : sizes->dimensions[dimension].range.format());
      }
      shapes.push_back(lengths.empty() ? formatShape({})
                                       : llvm::join(lengths, "x"));
    }
    std::string all = llvm::join(shapes, ",");
    if (!seen.try_emplace(all, index).second)
      return makeError("variants {0} and {1} both take {2}; drop a --variant, "
                       "or give --input-shape another shape",
                       seen[all], index, all);
  }
  return llvm::Error::success();
}

/// Follows the error for the `shapes` of a --variant, in a model of `inputs`.
static void explainVariant(size_t number,
                           ArrayRef<ImportOptions::InputShape> shapes,
                           size_t inputs) {
  llvm::errs() << "note: those are the shapes of --variant number " << number
               << '\n';
  llvm::StringSet<> names;
  bool repeatsName = llvm::any_of(shapes, [&](const auto &shape) {
    return !shape.name.empty() && !names.insert(shape.name).second;
  });
  if (repeatsName || shapes.size() > inputs)
    llvm::errs() << "note: a comma separates the inputs of one variant; for "
                    "several variants repeat the flag, as in --variant A "
                    "--variant B\n";
}

/// Gives `variant` the binaries of its kernels. They are built as an
/// application would build them, which also shows that they fit the device.
static LogicalResult addBinaries(PlanVariant &variant,
                                 const convc_device *device) {
  FailureOr<runtime::PlanPtr> plan = loadPlan(variant);
  if (failed(plan))
    return failure();
  Expected<runtime::SessionPtr> session = createSession(plan->get(), device);
  if (llvm::Error error =
          session
              ? check(runtime::getBinaries(session->get(), variant.binaries))
              : session.takeError())
    return variant.sets.back().emitError("cannot embed binaries: ")
           << toString(std::move(error));
  variant.device = convc_device_name(device);
  return success();
}

LogicalResult convc::runCompile(const CompileOptions &options,
                                ChooseSetups choose, StringRef output) {
  if (llvm::Error error = checkPlanPath(options, output))
    return report(std::move(error));
  if (output == "-")
    reserveStandardOutput();
  Expected<runtime::DevicePtr> device = openDeviceForBinaries(options);
  if (!device)
    return report(device.takeError());
  FailureOr<CompileOptions> calibrated = calibrate(options);
  if (failed(calibrated))
    return failure();
  std::vector<CompileOptions> each;
  SmallVector<size_t> counts;
  for (const CompileOptions &variant : splitVariants(*calibrated)) {
    FailureOr<std::vector<CompileOptions>> sets = splitRanges(variant);
    if (failed(sets))
      return failure();
    llvm::append_range(each, *sets);
    counts.push_back(sets->size());
  }
  FailureOr<std::vector<Setup>> setups = choose(each);
  if (failed(setups))
    return failure();

  // Every shape is imported first, so that a wrong one is refused quickly.
  std::deque<KernelSets> all;
  for (size_t first = 0; size_t count : counts) {
    if (failed(
            all.emplace_back().import(ArrayRef(each).slice(first, count),
                                      ArrayRef(*setups).slice(first, count)))) {
      if (all.size() > 1)
        explainVariant(all.size() - 1, each[first].import.inputShapes,
                       getOwnInputs(all.front().getLargest()).size());
      return failure();
    }
    first += count;
  }
  if (llvm::Error error = checkDistinct(all))
    return report(std::move(error));

  // The largest takes longest, so it has the first choice of packings.
  auto order = llvm::to_vector(llvm::make_pointer_range(all));
  std::ranges::stable_sort(order, std::greater(), [](KernelSets *own) {
    return llvm::sum_of(
        llvm::map_range(getOwnInputs(own->getLargest()), [](Value input) {
          return countElements(getShape(input));
        }));
  });
  std::optional<selection::Packings> packings;
  if (each.size() > 1)
    packings.emplace();
  for (KernelSets *own : order)
    if (failed(own->lower(packings)) ||
        (*device && failed(addBinaries(own->variant, device->get()))))
      return failure();
  auto variants =
      llvm::map_to_vector<0>(all, std::mem_fn(&KernelSets::variant));
  auto write = [&](raw_ostream &os) { return writeVariants(variants, os); };
  return writeFile(output, write);
}
