//===- Report.cpp - Results as text and as JSON ---------------------------===//

#include "Report.h"

#include "convc/Runtime/Npy.h"
#include "convc/Runtime/PlanFormat.h"
#include "convc/Runtime/System.h"

#include <nlohmann/json.hpp>

#include <algorithm>
#include <cerrno>
#include <cmath>
#include <cstdio>
#include <system_error>

using namespace convc;
using namespace convc::run;

using Json = nlohmann::ordered_json;

static constexpr size_t kTopCount = 5;

namespace {
struct Element {
  /// Row-major.
  size_t index;
  double value;
};
} // namespace

std::string run::getOutputPath(const std::string &folder, size_t index) {
  return runtime::toString(runtime::toPath(folder) /
                           ("output_" + std::to_string(index) + ".npy"));
}

/// Returns the largest elements. A NaN outranks all, so that it gets seen.
static std::vector<Element> findTop(const convc_port &port, const Bytes &data) {
  std::vector<Element> top;
  for (size_t i = 0, count = runtime::countElements(port); i < count; ++i) {
    double value = runtime::getElement(port, data, i);
    auto place = std::ranges::find_if(top, [&](const Element &other) {
      return std::isnan(value) ? !std::isnan(other.value) : value > other.value;
    });
    top.insert(place, {i, value});
    if (top.size() > kTopCount)
      top.pop_back();
  }
  return top;
}

/// Returns the size of a dispatch's operands: its traffic, if each moves once.
/// An image counts whole, though its tensor may take only a part.
static uint64_t countBytes(const schema::Plan &plan,
                           const schema::Dispatch &dispatch) {
  uint64_t bytes = 0;
  for (const schema::Argument *argument : *dispatch.arguments())
    bytes +=
        argument->space() == schema::Space::Image
            ? runtime::getImageBytes(*plan.images()->Get(argument->index()))
            : argument->bytes();
  return bytes;
}

static double divide(double a, double b) { return b > 0 ? a / b : 0; }

namespace {
struct Rates {
  double flopsPerSecond, bytesPerSecond;
  /// The larger of the two, each as a share of the target's peak.
  double roofline;
};
} // namespace

static Rates getRates(const schema::Plan &plan,
                      const schema::Dispatch &dispatch, double microseconds) {
  double flops =
      divide(1e6 * static_cast<double>(dispatch.flops()), microseconds);
  double bytes = divide(1e6 * static_cast<double>(countBytes(plan, dispatch)),
                        microseconds);
  return {flops, bytes,
          std::max(divide(flops, plan.peak_flops()),
                   divide(bytes, plan.peak_bytes_per_second()))};
}

static const char *getKernelName(const schema::Plan &plan,
                                 const schema::Dispatch &dispatch) {
  return plan.kernels()->Get(dispatch.kernel())->name()->c_str();
}

//===----------------------------------------------------------------------===//
// JSON
//===----------------------------------------------------------------------===//

/// Names come from models and drivers, and need not be valid UTF-8.
static std::string dump(const Json &json) {
  return json.dump(2, ' ', false, Json::error_handler_t::replace) + "\n";
}

static Json describe(const schema::Plan &plan, const schema::Dispatch &dispatch,
                     double time) {
  Rates rates = getRates(plan, dispatch, time);
  return {{"kernel", getKernelName(plan, dispatch)},
          {"layer", dispatch.layer()->str()},
          {"algo", dispatch.algo()->str()},
          {"layout", dispatch.layout()->str()},
          {"storage", dispatch.storage()->str()},
          {"groups", dispatch.groups()},
          {"flops", dispatch.flops()},
          {"bytes", countBytes(plan, dispatch)},
          {"time_us", time},
          {"flops_per_second", rates.flopsPerSecond},
          {"bytes_per_second", rates.bytesPerSecond},
          {"roofline", rates.roofline}};
}

std::string run::formatProfile(const Plan &plan, const Results &results) {
  const schema::Plan &schema = runtime::getSchema(plan.get());
  Json dispatches = Json::array();
  for (size_t i = 0; const schema::Dispatch *dispatch : *schema.dispatches()) {
    const std::vector<double> &times = results.dispatchTimes[i++];
    if (times.empty())
      continue;
    auto time = times.begin();
    dispatches.push_back(describe(schema, *dispatch, *time));
    for (const schema::Dispatch *layer : runtime::getLayers(*dispatch))
      dispatches.back()["layers"].push_back(describe(schema, *layer, *++time));
  }
  return dump({{"device", results.device}, {"dispatches", dispatches}});
}

static void printJson(const Plan &plan, const Results &results,
                      const Options &options) {
  Json report = {{"device", results.device},
                 {"first_result_ms", results.firstResultMs},
                 {"load_ms", results.loadMs},
                 {"context_ms", results.session.contextMs},
                 {"kernels_from", results.session.kernelsFrom}};
  if (const std::optional<Benchmark> &benchmark = results.benchmark) {
    report["runs"] = benchmark->runs;
    report["median_ms"] = benchmark->medianMs;
    report["min_ms"] = benchmark->minMs;
    report["max_ms"] = benchmark->maxMs;
    report["command_buffer"] = results.session.replayed;
  }
  report["outputs"] = Json::array();
  for (size_t i = 0; i < plan.outputCount(); ++i) {
    convc_port port = results.outputs[i].describe(plan.output(i));
    auto type = static_cast<schema::DataType>(port.dtype);
    Json output = {{"name", port.name},
                   {"dtype", runtime::getDataTypeName(type)},
                   {"shape", std::vector(port.shape, port.shape + port.rank)},
                   {"top", Json::array()}};
    for (auto [index, value] : findTop(port, results.outputs[i].data))
      output["top"].push_back({{"index", index}, {"value", value}});
    if (options.outputDir)
      output["file"] = getOutputPath(*options.outputDir, i);
    report["outputs"].push_back(output);
  }
  std::fputs(dump(report).c_str(), stdout);
}

//===----------------------------------------------------------------------===//
// Text
//===----------------------------------------------------------------------===//

static void printProfile(const schema::Plan &plan,
                         const std::vector<std::vector<double>> &times) {
  int width = 6;
  for (const schema::Kernel *kernel : *plan.kernels())
    width = std::max(width, static_cast<int>(kernel->name()->size()));
  double total = 0;
  for (const std::vector<double> &own : times)
    total += own.empty() ? 0 : own.front();

  std::printf("\n%4s %10s %6s %9s %8s %8s  %-*s  %-13s  %s\n", "#", "time us",
              "share", "GFLOP/s", "GB/s", "roofline", width, "kernel", "algo",
              "layer");
  auto printRow = [&](const std::string &number, const char *kernel,
                      const schema::Dispatch &dispatch, double time) {
    Rates rates = getRates(plan, dispatch, time);
    std::printf("%4s %10.1f %5.1f%% %9.1f %8.1f %7.1f%%  %-*s  %-13s  %s\n",
                number.c_str(), time, 100 * divide(time, total),
                rates.flopsPerSecond / 1e9, rates.bytesPerSecond / 1e9,
                100 * rates.roofline, width, kernel, dispatch.algo()->c_str(),
                dispatch.layer()->c_str());
  };
  for (size_t i = 0; i < times.size(); ++i) {
    const schema::Dispatch &dispatch = *plan.dispatches()->Get(i);
    if (times[i].empty())
      continue;
    auto time = times[i].begin();
    printRow(std::to_string(i), getKernelName(plan, dispatch), dispatch, *time);
    for (const schema::Dispatch *layer : runtime::getLayers(dispatch))
      printRow("", "", *layer, *++time);
  }
  std::printf("%4s %10.1f\n", "all", total);
}

static void printText(const Plan &plan, const Results &results,
                      const Options &options) {
  std::printf("device: %s\n", results.device.c_str());
  for (size_t i = 0; i < plan.outputCount(); ++i) {
    convc_port port = results.outputs[i].describe(plan.output(i));
    std::printf("output %zu '%s': %s", i, port.name,
                runtime::describeType(port).c_str());
    if (options.outputDir) {
      std::printf(" -> %s\n", getOutputPath(*options.outputDir, i).c_str());
      continue;
    }
    std::printf(", largest values:\n");
    for (auto [index, value] : findTop(port, results.outputs[i].data))
      std::printf("  [%zu] %.7g\n", index, value);
  }
  std::printf("first result: %.1f ms, with kernels from the %s\n",
              results.firstResultMs, results.session.kernelsFrom);
  if (const std::optional<Benchmark> &benchmark = results.benchmark)
    std::printf("median: %.3f ms over %zu runs (min %.3f, max %.3f)\n",
                benchmark->medianMs, benchmark->runs, benchmark->minMs,
                benchmark->maxMs);
  if (options.profile)
    printProfile(runtime::getSchema(plan.get()), results.dispatchTimes);
}

void run::printReport(const Plan &plan, const Results &results,
                      const Options &options) {
  (options.json ? printJson : printText)(plan, results, options);
  if (std::fflush(stdout) != 0 || std::ferror(stdout))
    throw std::system_error(errno, std::generic_category(),
                            "cannot write to standard output");
}
