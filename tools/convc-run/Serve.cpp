//===- Serve.cpp - The tuner's worker -------------------------------------===//

#include "Serve.h"

#include "Execute.h"
#include "convc/Runtime/Npy.h"
#include "convc/Runtime/Process.h"
#include "convc/Runtime/Protocol.h"

#include <nlohmann/json.hpp>

#include <algorithm>
#include <cstdio>
#include <thread>

using namespace convc;
using namespace convc::protocol;
using namespace convc::run;

namespace {
/// Holds one device and one plan. Protocol.h describes the requests.
class Server {
public:
  std::string answer(Kind kind, const std::string &payload);

private:
  std::string open(const std::string &selector);
  void load(const std::string &bytes);
  std::string measure(Repeats repeats, bool eachDispatch);
  Sketch sketch(size_t output);
  uint64_t findLimit(const std::string &bytes) const;

  /// Null until they are opened or loaded, which the runtime's calls refuse.
  Device device{nullptr};
  Plan plan{nullptr};
  Session session{nullptr};
};
} // namespace

template <typename T>
static T parse(const std::string &payload) {
  T value{};
  if (!decode(payload, value))
    throw std::runtime_error("a request has the wrong size");
  return value;
}

std::string Server::open(const std::string &selector) {
  device = Device::open(selector.empty() ? nullptr : selector.c_str());
  const runtime::DeviceInfo &info = runtime::getInfo(device.get());
  nlohmann::ordered_json json = {
      {"name", info.name},
      {"platform", info.platform},
      {"clock_mhz", info.clockMHz},
      {"vendor", info.vendor},
      {"version", info.version},
      {"driver", info.driver},
      {"type", info.type},
      {"extensions", info.extensions},
      {"max_workgroup_size", info.maxWorkgroupSize},
      {"kernel_limits", info.hasKernelLimits},
      {"local_memory_bytes", info.localMemoryBytes},
      {"max_image_size", info.maxImageSize},
      {"max_image_reads", info.maxImageReads},
      {"max_image_writes", info.maxImageWrites},
      {"int64", info.hasInt64},
      {"compute_units", info.computeUnits},
      {"nvidia_compute_capability", info.nvidiaComputeCapability},
      {"max_storage_blocks", info.maxStorageBlocks},
      {"max_block_bytes", info.maxBlockBytes},
      {"backend", schema::EnumNameBackend(info.backend)},
      {"host_cores", std::thread::hardware_concurrency()}};
  return json.dump(-1, ' ', false, nlohmann::json::error_handler_t::replace);
}

void Server::load(const std::string &bytes) {
  // The earlier plan's memory goes first, since the device may not hold both.
  session = Session(nullptr);
  plan = Plan::fromBytes(bytes.data(), bytes.size());
  SessionOptions options;
  // A candidate's kernels would only crowd the user's out of the cache.
  options.cache_dir = "";
  // The tuner already keeps every core building.
  options.build_threads = 1;
  // Times that it compares must all be of one kind of run.
  options.replay = CONVC_REPLAY_NEVER;
  session = Session(plan, device, options);
  keepOnThread(plan, session);
  for (size_t i = 0; i < plan.inputCount(); ++i) {
    const convc_port &port = plan.input(i);
    std::vector<char> data(port.bytes);
    // Wide integers are indices, for which only zero is sure to be valid.
    if (port.dtype != CONVC_INT32 && port.dtype != CONVC_INT64)
      fillPattern(data, port.dtype == CONVC_FLOAT32, i);
    session.writeInput(i, data);
  }
}

std::string Server::measure(Repeats repeats, bool eachDispatch) {
  session.run();
  std::vector<std::vector<double>> samples(eachDispatch ? plan.dispatchCount()
                                                        : 1);
  Clock::time_point start = Clock::now();
  for (uint32_t run = 0; run == 0 || (run < repeats.runs &&
                                      getMsSince(start) < repeats.milliseconds);
       ++run) {
    std::vector<double> times = eachDispatch
                                    ? session.profile(plan)
                                    : std::vector{1e3 * timeRun(session)};
    for (size_t i = 0; i < times.size(); ++i)
      samples[i].push_back(times[i]);
  }
  // The other workers' uploads only ever add time, so take the first quartile.
  std::string reply;
  for (std::vector<double> &sample : samples) {
    std::ranges::sort(sample);
    reply += encode(sample[sample.size() / 4]);
  }
  return reply;
}

Sketch Server::sketch(size_t output) {
  const convc_port &port = session.output(output);
  Bytes data(port.bytes);
  session.readOutput(output, data);
  return makeSketch(runtime::countElements(port), [&](size_t i) {
    return runtime::getElement(port, data, i);
  });
}

uint64_t Server::findLimit(const std::string &bytes) const {
  uint64_t limit = 0;
  check(runtime::findWorkgroupLimit(
      Plan::fromBytes(bytes.data(), bytes.size()).get(), device.get(), limit));
  return limit;
}

std::string Server::answer(Kind kind, const std::string &payload) {
  switch (kind) {
  case Kind::Open:
    return open(payload);
  case Kind::Load:
    load(payload);
    return "";
  case Kind::Profile:
  case Kind::Time:
    return measure(parse<Repeats>(payload), kind == Kind::Profile);
  case Kind::Sketch:
    return encode(sketch(parse<uint64_t>(payload)));
  case Kind::Limit:
    return encode(findLimit(payload));
  default:
    throw std::runtime_error("unknown request");
  }
}

void run::serve() {
  // What a driver prints must not get between the replies.
  FILE *replies = runtime::takeStandardOutput();
  if (!replies)
    throw std::runtime_error("--serve needs standard output and error");
  auto send = [&](std::string_view bytes) {
    if (std::fwrite(bytes.data(), 1, bytes.size(), replies) != bytes.size() ||
        std::fflush(replies) != 0)
      std::_Exit(1); // The tuner has gone, and nobody is left to tell.
  };
  send(std::string(kGreeting).append(kVersion).append("\n"));

  Server server;
  for (Header header{}; std::fread(&header, sizeof(header), 1, stdin) == 1;) {
    if (header.kind >= Kind::Done && header.kind != Kind::Limit)
      throw std::runtime_error("--serve takes requests from 'convc --tune'");
    std::string payload(header.bytes, '\0');
    if (std::fread(payload.data(), 1, payload.size(), stdin) != payload.size())
      return;
    Kind outcome = Kind::Done;
    runtime::setAlarm(header.seconds);
    try {
      payload = server.answer(header.kind, payload);
    } catch (const std::runtime_error &error) {
      outcome = Kind::Failed;
      payload = error.what();
    }
    runtime::setAlarm(0);
    send(encode(Header{outcome, 0, payload.size()}) + payload);
  }
}
