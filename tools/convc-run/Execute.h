//===- Execute.h - Running and timing a plan ------------------------------===//

#ifndef CONVC_TOOLS_CONVC_RUN_EXECUTE_H
#define CONVC_TOOLS_CONVC_RUN_EXECUTE_H

#include "Options.h"
#include "convc/Runtime/Clock.h"
#include "convc/Runtime/Introspection.h"
#include "convc/Runtime/Npy.h"
#include "convc/Runtime/convc.hpp"

namespace convc::run {

using Bytes = std::vector<uint8_t>;
using runtime::Clock;
using runtime::getMsSince;

struct Benchmark {
  size_t runs;
  double medianMs, minMs, maxMs;
};

struct Output {
  /// Returns the port with this shape.
  convc_port describe(convc_port port) const {
    port.shape = shape.data();
    port.bytes = data.size();
    return port;
  }

  std::vector<int64_t> shape;
  Bytes data;
};

struct Results {
  std::string device;
  /// Mapping and checking the plan.
  double loadMs = 0;
  runtime::SessionInfo session;
  /// From before the context exists until the outputs are on the host.
  double firstResultMs = 0;
  std::vector<Output> outputs;
  std::optional<Benchmark> benchmark;
  /// With --profile, the median microseconds of each dispatch, and then of
  /// each of its layers. One of another set of kernels has none.
  std::vector<std::vector<double>> dispatchTimes;
};

/// Keeps an OpenGL ES session's context current, so that times do not include
/// switching to it. Does nothing for OpenCL.
void keepOnThread(const Plan &plan, Session &session);

/// Runs a session once, and returns the milliseconds that it took.
double timeRun(Session &session);

/// Runs `plan` on `inputs`, and then times it as `options` ask.
Results execute(const Plan &plan, const std::vector<runtime::Input> &inputs,
                const Options &options);

} // namespace convc::run

#endif // CONVC_TOOLS_CONVC_RUN_EXECUTE_H
