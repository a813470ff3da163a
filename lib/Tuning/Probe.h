//===- Probe.h - One kernel, compiled several ways ------------------------===//
//
// A kernel is timed without its network, as a clone of its region: the same
// operations, memories and constants. Only its inputs are noise.
//
//===----------------------------------------------------------------------===//

#ifndef CONVC_LIB_TUNING_PROBE_H
#define CONVC_LIB_TUNING_PROBE_H

#include "CompiledPlan.h"

#include "convc/Runtime/Protocol.h"

namespace convc::tuning {

/// A context that one thread has to itself, and that keeps its last error.
struct PrivateContext : MLIRContext {
  PrivateContext();

  /// Parses what `graph::printStructure` has printed. Returns the module, and
  /// its kernel or null.
  std::pair<mlir::OwningOpRef<ModuleOp>, graph::KernelOp>
  parseKernel(StringRef text);

  std::string error;
};

/// A kernel in a form that belongs to no context.
struct KernelCopy {
  explicit KernelCopy(graph::KernelOp kernel);

  std::string text;
  /// The data of each constant tensor, which `text` leaves out.
  std::vector<std::string> constants;
  size_t results;
  /// What each further clone takes on the device.
  int64_t bytes = 0;
  /// The relative error within which two of its results agree.
  double tolerance;
};

/// What a kernel is compiled with, and runs among.
struct Surroundings {
  Target target;
  PipelineOptions options;
  /// The network's weights, which pass through the caches between two runs of
  /// one kernel.
  int64_t weightBytes = 0;
};

/// A plan whose outputs are a kernel's results under one schedule after
/// another.
struct Probe {
  CompiledPlan plan;
  /// For each dispatch, the schedule that it belongs to, if any.
  std::vector<std::optional<size_t>> owners;
};

// These may be called from any thread.

/// Compiles `kernel` by each of `schedules`.
Expected<Probe> buildProbe(const KernelCopy &kernel,
                           ArrayRef<std::string> schedules,
                           const Surroundings &surroundings);
/// Returns the sum of the sketches of the results of `kernel` in a probe, if
/// the host can compute them cheaply.
std::optional<protocol::Sketch> computeReference(const KernelCopy &kernel);

/// Returns whether two results of `kernel` differ by no more than rounding.
bool agree(const KernelCopy &kernel, const protocol::Sketch &found,
           const protocol::Sketch &expected);

} // namespace convc::tuning

#endif // CONVC_LIB_TUNING_PROBE_H
