//===- Differential.cpp - Holds drawn kernels against the host ------------===//

#include "Differential.h"

#include "Networks.h"
#include "Survey.h"

#include "convc/Dialect/Graph/IR/HostTensor.h"
#include "convc/Driver/Output.h"
#include "convc/Support/Diagnostics.h"

#include "mlir/Parser/Parser.h"

using namespace convc;
using namespace convc::tuning;

/// A kernel that takes longer to build and to run is taken to hang.
static constexpr double kKernelSeconds = 120;

/// Returns `model` with noise in place of its constants.
static mlir::OwningOpRef<ModuleOp> parse(StringRef model,
                                         MLIRContext &context) {
  auto module = mlir::parseSourceString<ModuleOp>(model, &context);
  uint64_t seed = 100;
  module->walk([&](graph::ConstantOp op) {
    graph::HostTensor noise(getShape(op), getElementType(op));
    MutableArrayRef<char> bytes = noise.getBytes();
    protocol::fillPattern(bytes, noise.getElementType().isF32(), seed++);
    op.setValueAttr(noise.getAttribute());
  });
  return module;
}

/// Returns whether `schedule` computes `kernel` rightly, or false if the driver
/// allows it too small a work-group, or the host has no reference. A wrong
/// result is an error.
static Expected<bool> run(Worker &worker, const KernelCopy &kernel,
                          const std::string &schedule,
                          const Surroundings &surroundings) {
  Expected<Probe> probe = buildProbe(kernel, schedule, surroundings);
  if (!probe)
    return probe.takeError();
  double deadline = now() + kKernelSeconds;
  if (llvm::Error error = worker.start(deadline))
    return error;
  if (worker.getRunner().device.hasKernelLimits) {
    Expected<uint64_t> limit =
        worker.findWorkgroupLimit(probe->plan.bytes, deadline);
    if (!limit)
      return limit.takeError();
    if (*limit > 0)
      return false;
  }
  if (llvm::Error error = worker.load(probe->plan.bytes, deadline))
    return error;
  if (llvm::Error error = worker.time({1, 1}, deadline).takeError())
    return error;
  Expected<protocol::Sketch> found = worker.sketch(0, kernel.results, deadline);
  if (!found)
    return found.takeError();
  std::optional<protocol::Sketch> expected = computeReference(kernel);
  if (expected && !agree(kernel, *found, *expected))
    return makeError("its result differs from the host's");
  return expected.has_value();
}

/// Returns a candidate of `subject`. Each algorithm is as likely as any other.
static auto drawCandidate(const Subject &subject, std::mt19937 &random) {
  std::map<StringRef, std::vector<schedule::Schedule>> algorithms;
  for (const auto &[ranked, name] : subject.candidates)
    algorithms[name].push_back(ranked.schedule);
  auto &[name, schedules] = *std::next(
      algorithms.begin(), static_cast<long>(random() % algorithms.size()));
  return std::pair(
      name, llvm::formatv("{0}", schedules[random() % schedules.size()]).str());
}

FailureOr<Findings> tuning::testDevice(const Target &target,
                                       const Runner &runner, double deadline) {
  struct Kind {
    std::string (*draw)(std::mt19937 &);
    StringRef precision;
  };
  constexpr Kind kKinds[] = {{drawFloatLayers, "f32"},
                             {drawFloatLayers, "f16"},
                             {drawIntegerLayer, "int8"},
                             {drawAttention, "f32"},
                             {drawAttention, "f16"}};
  Findings findings;
  Worker worker(runner);
  for (size_t seed = 0; seed < std::size(kKinds) || now() < deadline; ++seed) {
    auto [draw, precision] = kKinds[seed % std::size(kKinds)];
    std::mt19937 random(seed);
    PrivateContext context;
    mlir::OwningOpRef<ModuleOp> module = parse(draw(random), context);
    target.attachTo(*module);
    Surroundings surroundings{target, {.half = precision == "f16"}};
    FailureOr<Survey> survey = surveyModel(*module, surroundings.options);
    if (failed(survey))
      return report(llvm::createStringError(context.error));
    surroundings.options.layout = stringifyLayout(survey->layout);

    for (const Subject &subject : survey->subjects) {
      auto [algorithm, schedule] = drawCandidate(subject, random);
      Expected<bool> hasRun =
          run(worker, subject.kernel, schedule, surroundings);
      if (hasRun) {
        findings.passed[(algorithm + " " + precision).str()] += *hasRun;
        continue;
      }
      std::string why = toString(hasRun.takeError());
      if (isInterrupted())
        return findings;
      llvm::errs() << "warning: " << subject.key << ", by " << schedule << ": "
                   << why << '\n';
      findings.failed.push_back(
          llvm::json::Object{{"error", llvm::json::fixUTF8(why)},
                             {"precision", precision},
                             {"schedule", schedule},
                             {"kernel", subject.structure}});
    }
  }
  return findings;
}
