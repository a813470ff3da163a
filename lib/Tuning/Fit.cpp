//===- Fit.cpp - Fits the cost model to measured times --------------------===//
//
// The unknowns are the logarithms of the costs, and a residual is the logarithm
// of an estimate over its time. The cost model mostly compares schedules of one
// kernel, so the error that they share counts for less. A penalty holds each
// cost near the generic profile's, which decides those that few samples depend
// on. So a fitted profile fits to itself. The method is Levenberg-Marquardt.
//
//===----------------------------------------------------------------------===//

#include "convc/Tuning/Fit.h"

#include "Probe.h"

#include "convc/Backends/Backend.h"
#include "convc/Dialect/Graph/IR/Kernels.h"
#include "convc/Select/Choices.h"
#include "convc/Support/Diagnostics.h"
#include "convc/Support/Limits.h"

#include "mlir/AsmParser/AsmParser.h"

#include <numeric>

using namespace convc;
using namespace convc::tuning;
using schedule::Schedule;
using schedule::Workload;

/// The weight of the error that a kernel's samples share.
static constexpr double kSharedWeight = 0.5;
/// A cost that moves by a factor of e is as bad as a residual of `kTrust` over
/// the square of the mean error at the start, and at least of `kMinPenalty`.
/// Costs that already explain the times move little: the samples are few beside
/// the candidates, and a freer fit chooses schedules that it has underrated.
static constexpr double kTrust = 0.15, kMinPenalty = 0.3;
/// Beyond this size a residual counts linearly, as it may be a disturbance.
static constexpr double kOutlier = 0.15;
static constexpr int kMaxIterations = 20;

namespace {
using Vector = std::vector<double>;

struct Kernel {
  mlir::OwningOpRef<ModuleOp> module;
  Workload workload;
  /// Each schedule, and its seconds.
  std::vector<std::pair<Schedule, double>> samples;
};

class Fitter {
public:
  explicit Fitter(Target start) : target(std::move(start)) {}

  llvm::Error add(const Entry &entry);
  void addV1(StringRef key, const Entry &entry, StringRef layout);
  bool isEmpty() const { return kernels.empty(); }
  /// Sets those of `costs` that the samples depend on, and reports the gain.
  void fit(Costs &costs, StringRef where, raw_ostream &report);

private:
  void describe(const Twine &when, raw_ostream &os) const;
  void run();
  Vector getErrors(const Kernel &kernel) const;
  double getMeanError() const;
  Vector getResiduals(const Vector &steps);

  PrivateContext context;
  Target target;
  std::vector<Kernel> kernels;
  /// The costs that the samples depend on, and their values at the start.
  std::vector<std::pair<std::string, double>> unknowns;
  double penalty = 0;
};
} // namespace

static double dot(const Vector &a, const Vector &b) {
  return std::inner_product(a.begin(), a.end(), b.begin(), 0.0);
}

/// Solves `matrix * x = right`, where `matrix` is positive definite.
static Vector solve(std::vector<Vector> matrix, Vector right) {
  for (size_t i = 0; i < right.size(); ++i)
    for (size_t row = 0; row < right.size(); ++row) {
      double factor = row == i ? 0 : matrix[row][i] / matrix[i][i];
      for (size_t column = i; column < right.size(); ++column)
        matrix[row][column] -= factor * matrix[i][column];
      right[row] -= factor * right[i];
    }
  for (size_t i = 0; i < right.size(); ++i)
    right[i] /= matrix[i][i];
  return right;
}

/// Adds the samples of `entry` that are legal on the target.
llvm::Error Fitter::add(const Entry &entry) {
  auto [module, op] = context.parseKernel(entry.kernel);
  FailureOr<Workload> workload =
      op ? Workload::of(op, target) : FailureOr<Workload>();
  if (failed(workload))
    return makeError("expected \"kernel\" to be a kernel: {0}", context.error);
  Kernel kernel{std::move(module), *workload};
  for (const auto &[text, microseconds] : entry.samples) {
    if (llvm::Error error = checkNesting(text))
      return error;
    auto schedule =
        dyn_cast_or_null<Schedule>(mlir::parseAttribute(text, &context));
    if (!schedule)
      return makeError("expected a schedule in \"samples\", found {0}",
                       quote(text));
    if (schedule.whyIllegal(kernel.workload).empty())
      kernel.samples.emplace_back(schedule, microseconds * 1e-6);
  }
  if (!kernel.samples.empty())
    kernels.push_back(std::move(kernel));
  return llvm::Error::success();
}

/// An entry of version 1 is one sample, where its key describes its kernel.
void Fitter::addV1(StringRef key, const Entry &entry, StringRef layout) {
  std::string text = selection::getKernelV1(key, layout);
  if (text.empty() || entry.schedule.empty())
    return;
  auto [module, op] = context.parseKernel(text);
  if (!op)
    return;
  std::optional<Schedule> schedule = llvm::expectedToOptional(
      schedule::upgrade(graph::getScheduledOps(op),
                        mlir::parseAttribute(entry.schedule, &context)));
  FailureOr<Workload> workload = Workload::of(op, target);
  if (schedule && succeeded(workload) &&
      schedule->whyIllegal(*workload).empty())
    kernels.push_back({std::move(module),
                       *workload,
                       {{*schedule, entry.microseconds * 1e-6}}});
}

/// Returns the logarithm of each sample's estimate over its time.
Vector Fitter::getErrors(const Kernel &kernel) const {
  Vector errors;
  for (auto [schedule, seconds] : kernel.samples)
    errors.push_back(std::log(estimate(schedule, kernel.workload) / seconds));
  return errors;
}

double Fitter::getMeanError() const {
  double sum = 0, count = 0;
  for (const Kernel &kernel : kernels)
    for (double error : getErrors(kernel)) {
      sum += std::abs(error);
      ++count;
    }
  return sum / count;
}

/// Moves the logarithm of each cost by one of `steps`, and returns the numbers
/// whose squares are to be least.
Vector Fitter::getResiduals(const Vector &steps) {
  Vector residuals;
  for (auto [unknown, step] : llvm::zip_equal(unknowns, steps)) {
    target.costs.set(unknown.first, unknown.second * std::exp(step));
    residuals.push_back(penalty * step);
  }
  for (const Kernel &kernel : kernels) {
    Vector errors = getErrors(kernel);
    double shared = llvm::sum_of(errors) / schedule::real(errors.size());
    for (double error : errors) {
      error -= (1 - kSharedWeight) * shared;
      // Its square is a smooth form of Huber's loss.
      residuals.push_back(std::copysign(
          kOutlier * std::sqrt(2 * (std::hypot(1, error / kOutlier) - 1)),
          error));
    }
  }
  return residuals;
}

void Fitter::run() {
  std::set<std::string> names;
  target.costs.trace(&names);
  (void)getResiduals({});
  target.costs.trace(nullptr);
  // Registers are a compiler's, which times say little of.
  for (const std::string &name : names)
    if (!StringRef(name).contains("registers"))
      unknowns.emplace_back(name, Target::getGeneric().costs.get(name));

  // A difference this wide sees past the steps of the cost model's roundings.
  constexpr double kDifference = 0.05;
  Vector steps(unknowns.size()), residuals = getResiduals(steps);
  penalty = std::max(kMinPenalty,
                     kTrust / std::pow(std::max(getMeanError(), 0.01), 2));
  double damping = 1;
  for (int iteration = 0; iteration < kMaxIterations; ++iteration) {
    std::vector<Vector> slopes;
    for (size_t i = 0; i < steps.size(); ++i) {
      Vector moved = steps;
      moved[i] += kDifference;
      for (auto [slope, residual] :
           llvm::zip_equal(slopes.emplace_back(getResiduals(moved)), residuals))
        slope = (slope - residual) / kDifference;
    }
    std::vector<Vector> normal;
    Vector downhill;
    for (const Vector &slope : slopes) {
      downhill.push_back(-dot(slope, residuals));
      Vector &row = normal.emplace_back();
      for (const Vector &other : slopes)
        row.push_back(dot(slope, other));
    }

    double loss = dot(residuals, residuals);
    while (damping < 1e6) {
      std::vector<Vector> damped = normal;
      for (size_t i = 0; i < damped.size(); ++i)
        damped[i][i] += damping;
      Vector next = solve(std::move(damped), downhill);
      std::ranges::transform(next, steps, next.begin(), std::plus());
      if (Vector found = getResiduals(next); dot(found, found) < loss) {
        steps = next;
        residuals = found;
        damping /= 4;
        break;
      }
      damping *= 4;
    }
    if (dot(residuals, residuals) > 0.999 * loss)
      break;
  }

  // Three digits are more than the times support, and the same on any host.
  for (auto [unknown, step] : llvm::zip_equal(unknowns, steps))
    target.costs.set(
        unknown.first,
        std::stod(llvm::formatv("{0:e2}", unknown.second * std::exp(step))));
}

void Fitter::fit(Costs &costs, StringRef where, raw_ostream &report) {
  if (isEmpty())
    return;
  describe("before" + where, report);
  run();
  describe("after" + where, report);
  for (const std::string &name : llvm::make_first_range(unknowns))
    costs.set(name, target.costs.get(name));
}

void Fitter::describe(const Twine &when, raw_ostream &os) const {
  double loss = 0;
  size_t count = 0;
  for (const Kernel &kernel : kernels) {
    // The seconds of the schedule that the estimates choose, and of the best.
    std::pair<double, double> chosen = {HUGE_VAL, 0};
    double best = HUGE_VAL;
    for (auto [own, sample] : llvm::zip(getErrors(kernel), kernel.samples)) {
      chosen = std::min(chosen, {sample.second * std::exp(own), sample.second});
      best = std::min(best, sample.second);
    }
    count += kernel.samples.size();
    loss += std::log(chosen.second / best);
  }
  os << llvm::formatv(
      "{0}: over {1} times of {2} kernels, an estimate is off by {3:P1}, and "
      "a choice is {4:P1} slower than the best\n",
      when.str(), count, kernels.size(), std::expm1(getMeanError()),
      std::expm1(loss / schedule::real(kernels.size())));
}

/// Returns the sections of `databases` that describe the device of `target`:
/// those that were tuned for it, or else those of the one device that they
/// have.
static Expected<std::vector<Section>>
readSections(ArrayRef<std::string> databases, const Target &target) {
  std::vector<Section> sections;
  for (const std::string &path : databases) {
    Expected<Database> database = Database::read(path);
    if (!database)
      return database.takeError();
    llvm::copy_if(database->getSections(), std::back_inserter(sections),
                  [&](const Section &section) {
                    return section.target.backend == target.backend;
                  });
  }
  auto isForOther = [&](const Section &section) {
    return section.target.name != target.name;
  };
  if (!llvm::all_of(sections, isForOther))
    std::erase_if(sections, isForOther);
  for (const Section &section : sections)
    if (section.device != sections.front().device)
      return makeError("the databases hold both {0} and {1}; a profile is "
                       "fitted to one device",
                       sections.front().device, section.device);
  return sections;
}

Expected<Target> tuning::fitProfile(ArrayRef<std::string> databases,
                                    StringRef nameOrFile, raw_ostream &report) {
  Expected<Target> target = loadTarget(nameOrFile);
  if (!target)
    return target;
  Expected<std::vector<Section>> sections = readSections(databases, *target);
  if (!sections)
    return sections.takeError();
  Fitter apart(*target), merged(target->getPersistent());
  for (const Section &section : *sections)
    for (const auto &[key, entry] : section.entries)
      if (entry.samples.empty())
        apart.addV1(key, entry, section.target.layout);
      else if (llvm::Error error =
                   (entry.isPersistent ? merged : apart).add(entry))
        return makeError("layer \"{0}\": {1}", key, toString(std::move(error)));
  if (apart.isEmpty() && merged.isEmpty())
    return makeError("the databases have no time of a schedule that {0} can "
                     "run; --tune adds such times",
                     target->name);
  apart.fit(target->costs, "", report);
  merged.fit(target->persistentCosts, " in persistent kernels", report);
  return target;
}
