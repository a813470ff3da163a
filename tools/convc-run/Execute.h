//===- Execute.h - Running and timing a plan ------------------------------===//

#ifndef CONVC_TOOLS_CONVC_RUN_EXECUTE_H
#define CONVC_TOOLS_CONVC_RUN_EXECUTE_H

#include "Options.h"
#include "convc/Runtime/Introspection.h"

#include <chrono>

namespace convc::run {

using Bytes = std::vector<uint8_t>;
using Clock = std::chrono::steady_clock;

struct Benchmark {
  size_t runs;
  double medianMs, minMs, maxMs;
};

struct Results {
  std::string device;
  /// Mapping and checking the plan.
  double loadMs = 0;
  runtime::SessionInfo session;
  /// From before the context exists until the outputs are on the host.
  double firstResultMs = 0;
  std::vector<Bytes> outputs;
  std::optional<Benchmark> benchmark;
  /// With --profile, the median microseconds of each dispatch.
  std::vector<double> dispatchTimes;
};

/// Throws the runtime's message unless `status` is CONVC_OK.
void check(convc_status status);

/// Spares each call on a session the cost of moving between threads.
void keepOnThread(const convc_plan *plan, convc_session *session);

double getMsSince(Clock::time_point start);
/// Runs a session once, and returns the milliseconds that it took.
double timeRun(convc_session *session);

Results execute(const convc_plan *plan, const std::vector<Bytes> &inputs,
                const Options &options);

} // namespace convc::run

#endif // CONVC_TOOLS_CONVC_RUN_EXECUTE_H
