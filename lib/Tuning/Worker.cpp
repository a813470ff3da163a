//===- Worker.cpp - A process that runs plans for the tuner ---------------===//

#include "convc/Tuning/Worker.h"

#include "convc/Support/Diagnostics.h"

#include "llvm/Support/Errno.h"
#include "llvm/Support/FileSystem.h"
#include "llvm/Support/JSON.h"
#include "llvm/Support/Path.h"

#include <poll.h>
#include <spawn.h>
#include <sys/socket.h>
#include <sys/wait.h>
#include <unistd.h>

#include <atomic>
#include <chrono>
#include <csignal>

using namespace convc;
using namespace convc::protocol;
using namespace convc::tuning;
namespace json = llvm::json;

/// A longer reply, or line before the greeting, is not a worker's.
static constexpr size_t kMaxReplyBytes = 1 << 24;

static std::atomic<bool> interrupted;

double tuning::now() {
  return std::chrono::duration<double>(
             std::chrono::steady_clock::now().time_since_epoch())
      .count();
}

static void noteInterrupt(int) { interrupted = true; }

InterruptScope::InterruptScope()
    : onInterrupt(std::signal(SIGINT, noteInterrupt)),
      onTerminate(std::signal(SIGTERM, noteInterrupt)) {}

InterruptScope::~InterruptScope() {
  std::signal(SIGINT, onInterrupt);
  std::signal(SIGTERM, onTerminate);
}

bool tuning::isInterrupted() { return interrupted; }

//===----------------------------------------------------------------------===//
// The process
//===----------------------------------------------------------------------===//

llvm::Error Worker::spawn() {
  std::array<int, 2> ends{};
  if (socketpair(AF_UNIX, SOCK_STREAM | SOCK_CLOEXEC, 0, ends.data()) != 0)
    return llvm::errorCodeToError(llvm::errnoAsErrorCode());
  channel = ends[0];
  posix_spawn_file_actions_t files;
  posix_spawn_file_actions_init(&files);
  posix_spawn_file_actions_adddup2(&files, ends[1], STDIN_FILENO);
  posix_spawn_file_actions_adddup2(&files, ends[1], STDOUT_FILENO);
  // A group of its own is spared Ctrl-C, and can be killed whole.
  posix_spawnattr_t attributes;
  posix_spawnattr_init(&attributes);
  posix_spawnattr_setflags(&attributes, POSIX_SPAWN_SETPGROUP);
  std::string shell = "sh", flag = "-c";
  std::array<char *, 4> words = {shell.data(), flag.data(),
                                 runner.command.data(), nullptr};
  int code = posix_spawn(&process, "/bin/sh", &files, &attributes, words.data(),
                         environ);
  posix_spawnattr_destroy(&attributes);
  posix_spawn_file_actions_destroy(&files);
  close(ends[1]);
  if (code == 0)
    return llvm::Error::success();
  process = -1;
  return fail(llvm::sys::StrError(code));
}

void Worker::stop() {
  if (process > 0) {
    kill(-process, SIGKILL);
    llvm::sys::RetryAfterSignal(-1, waitpid, process, nullptr, 0);
  }
  if (channel >= 0)
    close(channel);
  process = channel = -1;
}

llvm::Error Worker::fail(const Twine &why) {
  stop();
  return llvm::createStringError(why);
}

llvm::Error Worker::wait(short event, double deadline) {
  // Only one thread sees a signal, so the others have to look for the flag.
  constexpr int kPollMs = 50;
  for (pollfd wanted{channel, event, 0}; !isInterrupted();) {
    if (now() > deadline)
      return fail("the worker did not answer in time");
    if (poll(&wanted, 1, kPollMs) > 0)
      return llvm::Error::success();
  }
  return fail("interrupted");
}

llvm::Error Worker::send(StringRef bytes, double deadline) {
  while (!bytes.empty()) {
    if (llvm::Error error = wait(POLLOUT, deadline))
      return error;
    ssize_t sent = ::send(channel, bytes.data(), bytes.size(),
                          MSG_DONTWAIT | MSG_NOSIGNAL);
    if (sent < 0 && errno != EAGAIN)
      return fail("the worker ended");
    bytes = bytes.drop_front(std::max<ssize_t>(sent, 0));
  }
  return llvm::Error::success();
}

Expected<std::string> Worker::receive(size_t count, double deadline) {
  std::string bytes(count, '\0');
  for (size_t done = 0; done < count;) {
    if (llvm::Error error = wait(POLLIN, deadline))
      return error;
    ssize_t received = read(channel, &bytes[done], count - done);
    if (received <= 0)
      return fail("the worker ended");
    done += received;
  }
  return bytes;
}

//===----------------------------------------------------------------------===//
// The protocol
//===----------------------------------------------------------------------===//

llvm::Error Worker::awaitGreeting(double deadline) {
  for (std::string text; text.size() < kMaxReplyBytes;) {
    Expected<std::string> byte = receive(1, deadline);
    if (!byte)
      return byte.takeError();
    if (*byte != "\n") {
      text += *byte;
      continue;
    }
    StringRef version = StringRef(text).rsplit(kGreeting).second;
    if (version == StringRef(kVersion))
      return llvm::Error::success();
    if (version.ends_with("\r"))
      return fail("it runs on a terminal, which garbles data; pass -T to it");
    if (!version.empty())
      return fail("the worker speaks protocol " + version + ", not " +
                  kVersion + "; use the convc-run of this convc");
    text.clear();
  }
  return fail("it is not a worker");
}

Expected<std::string> Worker::call(Kind kind, StringRef payload,
                                   double deadline) {
  // The worker's own limit is a little later than ours.
  auto seconds = static_cast<uint32_t>(std::max(deadline - now(), 0.0)) + 2;
  if (llvm::Error error =
          send(encode(Header{kind, seconds, payload.size()}), deadline))
    return error;
  if (llvm::Error error = send(payload, deadline))
    return error;
  Expected<std::string> reply = receive(sizeof(Header), deadline);
  if (!reply)
    return reply;
  Header header{};
  decode(*reply, header);
  if ((header.kind != Kind::Done && header.kind != Kind::Failed) ||
      header.bytes > kMaxReplyBytes)
    return fail("the worker's reply is garbled");
  reply = receive(header.bytes, deadline);
  if (reply && header.kind == Kind::Failed)
    return fail(StringRef(*reply).split('\n').first);
  return reply;
}

static llvm::Error parseDevice(StringRef text, Runner &runner) {
  Expected<json::Value> value = json::parse(text);
  if (!value)
    return value.takeError();
  runtime::DeviceInfo &device = runner.device;
  std::string backend;
  json::Path::Root root("device");
  json::ObjectMapper in(*value, root);
  if (in && in.map("name", device.name) && in.map("vendor", device.vendor) &&
      in.map("version", device.version) && in.map("driver", device.driver) &&
      in.map("type", device.type) && in.map("extensions", device.extensions) &&
      in.map("max_workgroup_size", device.maxWorkgroupSize) &&
      in.map("local_memory_bytes", device.localMemoryBytes) &&
      in.map("max_image_size", device.maxImageSize) &&
      in.map("compute_units", device.computeUnits) &&
      in.map("nvidia_compute_capability", device.nvidiaComputeCapability) &&
      in.mapOptional("max_storage_blocks", device.maxStorageBlocks) &&
      in.mapOptional("max_block_bytes", device.maxBlockBytes) &&
      in.mapOptional("kernel_limits", device.hasKernelLimits) &&
      in.mapOptional("max_image_reads", device.maxImageReads) &&
      in.mapOptional("max_image_writes", device.maxImageWrites) &&
      in.mapOptional("int64", device.hasInt64) &&
      in.mapOptional("platform", device.platform) &&
      in.mapOptional("clock_mhz", device.clockMHz) &&
      in.mapOptional("backend", backend) &&
      in.map("host_cores", runner.hostCores)) {
    for (schema::Backend each : schema::EnumValuesBackend())
      if (backend == schema::EnumNameBackend(each))
        device.backend = each;
    return llvm::Error::success();
  }
  return root.getError();
}

llvm::Error Worker::start(double deadline) {
  if (process > 0)
    return llvm::Error::success();
  if (llvm::Error error = spawn())
    return error;
  if (llvm::Error error = awaitGreeting(deadline))
    return error;
  Expected<std::string> reply =
      call(Kind::Open, runner.deviceSelector, deadline);
  if (!reply)
    return reply.takeError();
  Runner found = runner;
  if (llvm::Error error = parseDevice(*reply, found))
    return fail(toString(std::move(error)));
  const runtime::DeviceInfo &is = found.device, &was = runner.device;
  if (!was.name.empty() && (is.name != was.name || is.driver != was.driver))
    return fail("every runner needs the same device and driver, but it has " +
                is.name + " (" + is.driver + "), not " + was.name + " (" +
                was.driver + ")");
  runner = found;
  return llvm::Error::success();
}

llvm::Error Worker::load(StringRef plan, double deadline) {
  return call(Kind::Load, plan, deadline).takeError();
}

Expected<uint64_t> Worker::findWorkgroupLimit(StringRef plan, double deadline) {
  Expected<std::string> reply = call(Kind::Limit, plan, deadline);
  if (!reply)
    return reply.takeError();
  uint64_t limit = 0;
  if (!decode(*reply, limit))
    return fail("the worker's limit is garbled");
  return limit;
}

Expected<std::vector<double>> Worker::callForTimes(Kind kind, size_t count,
                                                   Repeats repeats,
                                                   double deadline) {
  Expected<std::string> reply = call(kind, encode(repeats), deadline);
  if (!reply)
    return reply.takeError();
  std::vector<double> times(count, NAN);
  if (reply->size() == count * sizeof(double))
    std::memcpy(times.data(), reply->data(), reply->size());
  if (!llvm::all_of(times, [](double t) { return std::isfinite(t) && t >= 0; }))
    return fail("the worker's times are garbled");
  return times;
}

Expected<std::vector<double>>
Worker::profile(size_t dispatches, Repeats repeats, double deadline) {
  return callForTimes(Kind::Profile, dispatches, repeats, deadline);
}

Expected<double> Worker::time(Repeats repeats, double deadline) {
  auto times = callForTimes(Kind::Time, 1, repeats, deadline);
  if (!times)
    return times.takeError();
  return times->front();
}

Expected<Sketch> Worker::sketch(uint64_t first, uint64_t count,
                                double deadline) {
  Sketch sum = {};
  for (uint64_t output = first; output < first + count; ++output) {
    Expected<std::string> reply = call(Kind::Sketch, encode(output), deadline);
    if (!reply)
      return reply.takeError();
    Sketch term;
    if (!decode(*reply, term))
      return fail("the worker's sketch is garbled");
    addSketch(sum, term);
  }
  return sum;
}

//===----------------------------------------------------------------------===//
// Runners
//===----------------------------------------------------------------------===//

/// Returns the shell's word for the convc-run beside this program.
static std::string findLocalWorker() {
  std::string self = llvm::sys::fs::getMainExecutable("convc", &interrupted);
  std::string word = "'";
  for (char c : llvm::sys::path::parent_path(self))
    word += c == '\'' ? R"('\'')" : std::string(1, c);
  return word + "/convc-run'";
}

Expected<std::vector<Runner>> tuning::connect(ArrayRef<std::string> commands,
                                              StringRef deviceSelector,
                                              double deadline) {
  std::vector<Runner> runners;
  for (const std::string &command : commands)
    runners.push_back({command + " convc-run --serve", deviceSelector.str()});
  if (commands.empty())
    runners.push_back({"exec " + findLocalWorker() + " --serve",
                       deviceSelector.str(), /*isLocal=*/true});
  for (Runner &runner : runners) {
    // `start` refuses a device that is not the one in its runner.
    runner.device = runners.front().device;
    Worker worker(runner);
    if (llvm::Error error = worker.start(deadline))
      return makeError("cannot tune with `{0}`: {1}", runner.command,
                       toString(std::move(error)));
    runner = worker.getRunner();
  }
  return runners;
}
