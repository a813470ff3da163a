//===- SearchMix.cpp - The fastest mix within --max-error -----------------===//
//
// The search goes from f32 to f16, and from there to int8 or to quantised
// weights. Where a step would take the error beyond the limit, it measures the
// harm that each layer does alone, and keeps the fewest of the worst ones.
//
//===----------------------------------------------------------------------===//

#include "Calibrate.h"

#include "convc/Dialect/Graph/Transforms/Utils.h"
#include "convc/Driver/Output.h"
#include "convc/Reference/Reference.h"
#include "convc/Schedules/Schedule.h"
#include "convc/Support/Diagnostics.h"

#include "llvm/ADT/MapVector.h"

#include <cstdio>
#include <numeric>

using namespace convc;
using namespace convc::graph;
using namespace mlir;
using schedule::real;

namespace {
/// A mix, and its worst error on any sample.
struct Measured {
  PipelineOptions pipeline;
  double error;
};

/// A layer that a step of the search may narrow.
struct Candidate {
  std::string layer;
  /// About what it takes in f32, of which narrowing saves a share.
  double seconds = 0;
  /// The squared error that narrowing it alone causes.
  double harm = 0;
};

class Search {
public:
  explicit Search(Trials &trials) : trials(trials), options(trials.options) {}
  LogicalResult run(PipelineOptions &pipeline);

private:
  LogicalResult saveExpected();
  Expected<Tensors> loadExpected(const Tensors &like);
  FailureOr<Measured> measure(const PipelineOptions &pipeline);
  FailureOr<double> estimate(const PipelineOptions &pipeline);
  FailureOr<std::vector<Candidate>> rank(const PipelineOptions &wide,
                                         const PipelineOptions &narrow);
  FailureOr<Measured> bisect(const Measured &wide,
                             const PipelineOptions &narrow);
  LogicalResult step(Measured &mix, const PipelineOptions &narrow);
  void describe(const Measured &mix, const precision::Mix &calibrated) const;

  Trials &trials;
  const CompileOptions &options;
  Target target;
  /// The original model's outputs for each sample in turn.
  std::unique_ptr<std::FILE, decltype(&std::fclose)> expected = {std::tmpfile(),
                                                                 std::fclose};
};
} // namespace

static double getWorstError(const Tensors &found, const Tensors &expected) {
  double worst = 0;
  for (auto [own, right] : llvm::zip_equal(found, expected)) {
    double error = getError(own, right);
    worst = std::isnan(error) ? HUGE_VAL : std::max(worst, error);
  }
  return worst;
}

/// Returns the precision of the layers that `pipeline` says nothing of.
static Precision getFloats(const PipelineOptions &pipeline) {
  return pipeline.half ? Precision::F16 : Precision::F32;
}

//===----------------------------------------------------------------------===//
// Measuring
//===----------------------------------------------------------------------===//

static llvm::Error makeFileError() {
  return makeError("cannot keep the model's outputs in a temporary file: {0}",
                   llvm::errnoAsErrorCode().message());
}

LogicalResult Search::saveExpected() {
  if (!expected)
    return report(makeFileError());
  // The device is much faster, and in f32 as good unless the limit is tiny.
  bool needsHost = options.maxError < reference::getTolerance(/*half=*/false);
  FailureOr<Executable> original;
  if (!needsHost)
    original = trials.buildInFloats();
  if (!needsHost && failed(original))
    return failure();
  auto save = [&](const Tensors &inputs, bool &) -> llvm::Error {
    Expected<Tensors> outputs =
        needsHost ? evaluate(trials.model, inputs, getResults(trials.model))
                  : original->run(inputs);
    if (!outputs)
      return outputs.takeError();
    for (const HostTensor &output : *outputs)
      if (ArrayRef<char> bytes = output.getBytes();
          std::fwrite(bytes.data(), 1, bytes.size(), &*expected) !=
          bytes.size())
        return makeFileError();
    return llvm::Error::success();
  };
  llvm::Error error =
      trials.samples.forEach("running the original", SIZE_MAX, save);
  return error ? report(std::move(error)) : success();
}

/// Reads the next sample's outputs, whose types are those of `like`.
Expected<Tensors> Search::loadExpected(const Tensors &like) {
  Tensors outputs;
  for (const HostTensor &own : like) {
    MutableArrayRef<char> bytes =
        outputs.emplace_back(own.getShape(), own.getElementType()).getBytes();
    if (std::fread(bytes.data(), 1, bytes.size(), &*expected) != bytes.size())
      return makeFileError();
  }
  return outputs;
}

/// It stops at the first sample that is beyond the limit.
FailureOr<Measured> Search::measure(const PipelineOptions &pipeline) {
  FailureOr<Executable> executable = trials.build(pipeline);
  if (failed(executable))
    return failure();
  Measured mix = {pipeline, 0};
  auto compare = [&](const Tensors &inputs, bool &stop) -> llvm::Error {
    Expected<Tensors> found = executable->run(inputs);
    Expected<Tensors> right = found ? loadExpected(*found) : found.takeError();
    if (right)
      mix.error = std::max(mix.error, getWorstError(*found, *right));
    stop = mix.error > options.maxError;
    return right.takeError();
  };
  if (std::fseek(&*expected, 0, SEEK_SET) != 0)
    return report(makeFileError());
  if (llvm::Error error =
          trials.samples.forEach("measuring", SIZE_MAX, compare))
    return report(std::move(error));
  return mix;
}

/// Returns the seconds that the cost model expects on the plan's target.
FailureOr<double> Search::estimate(const PipelineOptions &pipeline) {
  OwningOpRef<ModuleOp> module = trials.compiler->import();
  if (!module)
    return failure();
  target.attachTo(*module);
  if (failed(runPipeline(*module, pipeline, {}, "decompose")))
    return failure();
  double seconds = 0;
  for (KernelOp kernel : getModel(*module)->getOps<KernelOp>()) {
    FailureOr<schedule::Scheduled> own =
        schedule::Scheduled::of(kernel, target);
    if (failed(own))
      return failure();
    seconds += schedule::estimate(own->schedule, own->workload);
  }
  return seconds;
}

//===----------------------------------------------------------------------===//
// Ranking the layers
//===----------------------------------------------------------------------===//

static double getRooflineSeconds(Operation *op, const Target &target) {
  double elements = real(countElements(getShape(op->getResult(0))));
  for (Value operand : op->getOperands())
    elements += real(countElements(getShape(operand)));
  auto product = dyn_cast<ProductOp>(op);
  double multiplies =
      product ? real(product.getConvShape().getMultiplies()) : 0;
  return 1e-9 * (4 * elements / target.bandwidthGBs +
                 multiplies / target.clockGHz /
                     real(target.computeUnits * target.lanesPerUnit));
}

/// Gives `op` a twin before it, whose result takes the place of its own where
/// element `number` of `flags` is set. Returns the twin.
static Operation *addTwin(Operation *op, Value flags, int64_t number) {
  OpBuilder builder(op);
  Operation *twin = builder.clone(*op);
  builder.setInsertionPointAfter(op);
  GraphBuilder b(builder, op->getLoc());
  Value own = op->getResult(0);
  Value chosen = b.select(b.reshape(b.slice(flags, 0, number, 1), {}),
                          twin->getResult(0), own);
  own.replaceAllUsesExcept(chosen, chosen.getDefiningOp());
  return twin;
}

/// Returns the layers that `narrow` has narrower than `wide`, from the one that
/// does most harm for the time it saves. One plan holds both forms of each, so
/// trying another layer takes only a run.
FailureOr<std::vector<Candidate>> Search::rank(const PipelineOptions &wide,
                                               const PipelineOptions &narrow) {
  std::vector<Candidate> candidates;
  std::optional<HostTensor> flags;
  bool isToHalves = narrow.half != wide.half;
  auto addTwins = [&](func::FuncOp model) {
    llvm::MapVector<Location, SmallVector<Operation *>> layers;
    for (ComputeOp op : model.getOps<ComputeOp>())
      if (!getPrecision(op) && getElementType(op->getResult(0)).isF32() &&
          (isToHalves ||
           (narrow.mix.integers ? precision::gainsFromIntegers(op)
                                : precision::hasFloatWeights(op))))
        layers[op.getLoc()].push_back(op);
    flags.emplace(
        std::ssize(layers) + 1,
        IntegerType::get(model.getContext(), 8, IntegerType::Unsigned));
    unsigned place = model.getNumArguments();
    (void)model.insertArgument(
        place,
        RankedTensorType::get(flags->getShape(), flags->getElementType()), {},
        model.getLoc());
    for (auto &[location, ops] : layers) {
      Candidate candidate = {describeLocation(location)};
      for (Operation *op : ops) {
        candidate.seconds += getRooflineSeconds(op, target);
        Operation *twin =
            addTwin(op, model.getArgument(place), std::ssize(candidates));
        setPrecision(op, getFloats(wide));
        if (isToHalves || narrow.mix.integers)
          setPrecision(twin, isToHalves ? Precision::F16 : Precision::Int8);
      }
      candidates.push_back(candidate);
    }
  };
  PipelineOptions both = wide;
  both.weightBits = narrow.weightBits;
  FailureOr<Executable> executable = trials.build(both, addTwins);
  if (failed(executable))
    return failure();

  auto addHarms = [&](Tensors inputs, bool &) -> llvm::Error {
    inputs.push_back(*flags);
    Expected<Tensors> base = executable->run(inputs);
    for (size_t i = 0; base && i < candidates.size(); ++i) {
      flags->getBytes()[i] = 1;
      Expected<Tensors> found = executable->run(inputs);
      flags->getBytes()[i] = 0;
      if (!found)
        return found.takeError();
      candidates[i].harm += std::pow(getWorstError(*found, *base), 2);
    }
    return base.takeError();
  };
  constexpr size_t kRankingRuns = 4;
  if (llvm::Error error =
          trials.samples.forEach("ranking the layers", kRankingRuns, addHarms))
    return report(std::move(error));
  std::ranges::stable_sort(
      candidates, std::greater(),
      [](const Candidate &own) { return own.harm / own.seconds; });
  return candidates;
}

//===----------------------------------------------------------------------===//
// Searching
//===----------------------------------------------------------------------===//

/// Returns the mix between the two that keeps the fewest layers of `wide`.
FailureOr<Measured> Search::bisect(const Measured &wide,
                                   const PipelineOptions &narrow) {
  FailureOr<Measured> mix = measure(narrow);
  if (failed(mix) || mix->error <= options.maxError)
    return mix;
  FailureOr<std::vector<Candidate>> ranking = rank(wide.pipeline, narrow);
  if (failed(ranking))
    return failure();
  Measured best = wide;
  for (size_t few = 0, enough = ranking->size(); few + 1 < enough;) {
    size_t kept = std::midpoint(few, enough);
    PipelineOptions between = narrow;
    for (const Candidate &candidate : ArrayRef(*ranking).take_front(kept))
      between.mix.layers[candidate.layer] = getFloats(wide.pipeline);
    mix = measure(between);
    if (failed(mix))
      return failure();
    bool isWithin = mix->error <= options.maxError;
    llvm::errs() << llvm::formatv(
        "searching: with {0} of {1} layers in {2}, "
        "the error is {3} {4:E2}\n",
        kept, ranking->size(), stringifyPrecision(getFloats(wide.pipeline)),
        isWithin ? "at most" : "at least", mix->error);
    (isWithin ? enough : few) = kept;
    if (isWithin)
      best = *mix;
  }
  return best;
}

/// Moves `mix` towards `narrow`. Types that the user has not named must be
/// expected to save time.
LogicalResult Search::step(Measured &mix, const PipelineOptions &narrow) {
  FailureOr<Measured> found = bisect(mix, narrow);
  if (failed(found))
    return failure();
  if (!options.namesPrecision && narrow.weightBits == 0) {
    FailureOr<double> before = estimate(mix.pipeline),
                      after = estimate(found->pipeline);
    if (failed(before) || failed(after))
      return failure();
    if (*after > *before) {
      llvm::errs() << "note: " << (narrow.mix.integers ? "int8" : "f16")
                   << " is left out, since it is expected to be slower on "
                   << target.name << "; --precision asks for it\n";
      return success();
    }
  }
  mix = *found;
  return success();
}

/// Prints `mix`, but for the layers that `calibrated` had kept wider already.
void Search::describe(const Measured &mix,
                      const precision::Mix &calibrated) const {
  const PipelineOptions &pipeline = mix.pipeline;
  for (const auto &[layer, precision] : pipeline.mix.layers)
    if (!calibrated.layers.contains(layer))
      llvm::errs() << "remark: " << options.model << ": " << layer
                   << ": stays in " << stringifyPrecision(precision)
                   << ", to keep within --max-error\n";
  std::string rest =
      stringifyPrecision(pipeline.mix.integers ? Precision::Int8
                                               : getFloats(pipeline))
          .str();
  if (pipeline.weightBits)
    rest += llvm::formatv(" with int{0} weights", pipeline.weightBits);
  llvm::errs() << llvm::formatv(
      "note: reached an error of {0:E2} against the original model, on the "
      "worst of {1} samples, in {2}; layers kept wider: {3}\n",
      mix.error, trials.samples.countFiles(), rest, pipeline.mix.layers.size());
}

LogicalResult Search::run(PipelineOptions &pipeline) {
  if (llvm::Error error = (options.namesProfile()
                               ? chooseTarget(options)
                               : Expected<Target>(*Target::of(*trials.module)))
                              .moveInto(target))
    return report(std::move(error));
  PipelineOptions next = pipeline;
  next.half = next.mix.integers = next.explain = false;
  next.weightBits = 0;
  if (failed(saveExpected()))
    return failure();
  FailureOr<Measured> mix = measure(next);
  if (failed(mix))
    return failure();
  if (mix->error > options.maxError)
    return report(makeError(
        "{0}: no mix of precisions is within --max-error {1:E2}: the error is "
        "{2:E2} with every layer in f32{3}",
        options.model, options.maxError, mix->error,
        next.mix.rules.empty() ? "" : " but those of --layer-precision"));

  next.half = true;
  if (pipeline.half && failed(step(*mix, next)))
    return failure();
  next = mix->pipeline;
  next.mix.integers = pipeline.mix.integers;
  next.weightBits = pipeline.weightBits;
  if ((next.mix.integers || next.weightBits) && failed(step(*mix, next)))
    return failure();

  describe(*mix, pipeline.mix);
  mix->pipeline.explain = pipeline.explain;
  pipeline = mix->pipeline;
  return success();
}

LogicalResult convc::searchMix(Trials &trials, PipelineOptions &pipeline) {
  return Search(trials).run(pipeline);
}
