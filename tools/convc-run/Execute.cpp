//===- Execute.cpp - Running and timing a plan ----------------------------===//

#include "Execute.h"

#include "convc/Runtime/convc_gles.h"

#include <algorithm>

using namespace convc;
using namespace convc::run;

/// Long enough for an idle GPU to raise its clocks.
static constexpr double kWarmUpMs = 200;
static constexpr size_t kDefaultProfileRuns = 9;

void run::keepOnThread(const Plan &plan, Session &session) {
  if (runtime::getSchema(plan.get()).backend() == schema::Backend::GLES)
    check(convc_gles_acquire(session.get()));
}

double run::timeRun(Session &session) {
  Clock::time_point start = Clock::now();
  session.run();
  return getMsSince(start);
}

static double getMedian(std::vector<double> samples) {
  std::ranges::sort(samples);
  return (samples[(samples.size() - 1) / 2] + samples[samples.size() / 2]) / 2;
}

static std::vector<Output> infer(const Plan &plan, Session &session,
                                 const std::vector<runtime::Input> &inputs) {
  for (size_t i = 0; i < inputs.size(); ++i) {
    session.setInputShape(i, inputs[i].shape);
    session.writeInput(i, inputs[i].data);
  }
  session.run();
  std::vector<Output> outputs;
  for (size_t i = 0; i < plan.outputCount(); ++i) {
    const convc_port &port = session.output(i);
    outputs.push_back(
        {{port.shape, port.shape + port.rank}, Bytes(port.bytes)});
    session.readOutput(i, outputs.back().data);
  }
  return outputs;
}

static void warmUp(Session &session) {
  for (Clock::time_point start = Clock::now(); getMsSince(start) < kWarmUpMs;)
    session.run();
}

static Benchmark benchmark(Session &session, size_t runs) {
  std::vector<double> times(runs);
  for (double &time : times)
    time = timeRun(session);
  auto [fastest, slowest] = std::ranges::minmax(times);
  return {runs, getMedian(times), fastest, slowest};
}

static std::vector<std::vector<double>> profile(const Plan &plan,
                                                Session &session, size_t runs) {
  const auto &dispatches = *runtime::getSchema(plan.get()).dispatches();
  // By dispatch, by its place in the result, and by run.
  std::vector<std::vector<std::vector<double>>> samples(dispatches.size());
  for (size_t run = 0; run < runs; ++run)
    for (size_t i = 0; double time : session.profile(plan)) {
      std::vector<double> times;
      if (runtime::isActive(session.get(), i))
        times.push_back(time);
      if (dispatches[i]->layers() && !times.empty())
        check(runtime::timeLayers(session.get(), *dispatches[i], times));
      samples[i].resize(times.size());
      for (size_t j = 0; j < times.size(); ++j)
        samples[i][j].push_back(times[j]);
      ++i;
    }
  std::vector<std::vector<double>> medians;
  for (const auto &own : samples)
    std::ranges::transform(own, std::back_inserter(medians.emplace_back()),
                           getMedian);
  return medians;
}

Results run::execute(const Plan &plan,
                     const std::vector<runtime::Input> &inputs,
                     const Options &options) {
  Device device =
      Device::open(plan, options.device ? options.device->c_str() : nullptr);
  Results results{.device = device.name()};

  Clock::time_point start = Clock::now();
  Session session(plan, device);
  keepOnThread(plan, session);
  results.outputs = infer(plan, session, inputs);
  results.firstResultMs = getMsSince(start);

  if (options.benchRuns || options.profile)
    warmUp(session);
  if (options.benchRuns)
    results.benchmark = benchmark(session, *options.benchRuns);
  results.session = runtime::getInfo(session.get());
  if (options.profile)
    results.dispatchTimes =
        profile(plan, session, options.benchRuns.value_or(kDefaultProfileRuns));
  return results;
}
