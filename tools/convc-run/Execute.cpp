//===- Execute.cpp - Running and timing a plan ----------------------------===//

#include "Execute.h"

#include "convc/Runtime/Handles.h"
#include "convc/Runtime/convc_gles.h"

#include <algorithm>

using namespace convc;
using namespace convc::run;

/// Long enough for an idle GPU to raise its clocks.
static constexpr double kWarmUpMs = 200;
static constexpr size_t kDefaultProfileRuns = 9;

void run::check(convc_status status) {
  if (status != CONVC_OK)
    throw std::runtime_error(convc_last_error());
}

void run::keepOnThread(const convc_plan *plan, convc_session *session) {
  if (runtime::getSchema(plan).backend() == schema::Backend::GLES)
    check(convc_gles_acquire(session));
}

double run::getMsSince(Clock::time_point start) {
  return std::chrono::duration<double, std::milli>(Clock::now() - start)
      .count();
}

double run::timeRun(convc_session *session) {
  Clock::time_point start = Clock::now();
  check(convc_session_run(session));
  return getMsSince(start);
}

static double getMedian(std::vector<double> samples) {
  std::ranges::sort(samples);
  return (samples[(samples.size() - 1) / 2] + samples[samples.size() / 2]) / 2;
}

static std::vector<Bytes> infer(const convc_plan *plan, convc_session *session,
                                const std::vector<Bytes> &inputs) {
  for (size_t i = 0; i < inputs.size(); ++i)
    check(convc_session_write_input(session, i, inputs[i].data(),
                                    inputs[i].size()));
  check(convc_session_run(session));
  std::vector<Bytes> outputs;
  for (size_t i = 0; const convc_port *port = convc_plan_output(plan, i); ++i) {
    Bytes &data = outputs.emplace_back(port->bytes);
    check(convc_session_read_output(session, i, data.data(), data.size()));
  }
  return outputs;
}

static void warmUp(convc_session *session) {
  for (Clock::time_point start = Clock::now(); getMsSince(start) < kWarmUpMs;)
    check(convc_session_run(session));
}

static Benchmark benchmark(convc_session *session, size_t runs) {
  std::vector<double> times(runs);
  for (double &time : times)
    time = timeRun(session);
  auto [fastest, slowest] = std::ranges::minmax(times);
  return {runs, getMedian(times), fastest, slowest};
}

static std::vector<double> profile(convc_session *session, size_t dispatches,
                                   size_t runs) {
  std::vector<double> times(dispatches);
  std::vector<std::vector<double>> samples(dispatches);
  for (size_t run = 0; run < runs; ++run) {
    check(convc_session_profile(session, times.data(), times.size()));
    for (size_t i = 0; i < dispatches; ++i)
      samples[i].push_back(times[i]);
  }
  std::ranges::transform(samples, times.begin(), getMedian);
  return times;
}

Results run::execute(const convc_plan *plan, const std::vector<Bytes> &inputs,
                     const Options &options) {
  convc_device *device = nullptr;
  check(convc_device_open_for(
      plan, options.device ? options.device->c_str() : nullptr, &device));
  runtime::DevicePtr deviceOwner(device);
  Results results{.device = convc_device_name(device)};

  Clock::time_point start = Clock::now();
  convc_session *session = nullptr;
  check(convc_session_create(plan, device, &session));
  runtime::SessionPtr sessionOwner(session);
  keepOnThread(plan, session);
  results.outputs = infer(plan, session, inputs);
  results.firstResultMs = getMsSince(start);

  if (options.benchRuns || options.profile)
    warmUp(session);
  if (options.benchRuns)
    results.benchmark = benchmark(session, *options.benchRuns);
  results.session = runtime::getInfo(session);
  if (options.profile)
    results.dispatchTimes =
        profile(session, convc_plan_dispatch_count(plan),
                options.benchRuns.value_or(kDefaultProfileRuns));
  return results;
}
