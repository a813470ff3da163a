//===- Worker.h - A process that runs plans for the tuner -----------------===//

#ifndef CONVC_TUNING_WORKER_H
#define CONVC_TUNING_WORKER_H

#include "convc/Runtime/Introspection.h"
#include "convc/Runtime/Protocol.h"
#include "convc/Support/LLVM.h"

namespace convc::tuning {

/// Returns the seconds since some fixed moment. Deadlines are such times.
double now();

/// While one lives, SIGINT and SIGTERM make every wait for a worker fail,
/// instead of ending the program.
class InterruptScope {
public:
  InterruptScope();
  InterruptScope(const InterruptScope &) = delete;
  InterruptScope &operator=(const InterruptScope &) = delete;
  ~InterruptScope();

private:
  void (*onInterrupt)(int), (*onTerminate)(int);
};

bool isInterrupted();

/// A way to start workers, all on one device.
struct Runner {
  /// The shell command that becomes a worker.
  std::string command;
  std::string deviceSelector;
  bool isLocal = false;
  /// What its first worker reported.
  runtime::DeviceInfo device;
  int64_t hostCores = 1;

  /// Whether kernels run on the cores that also build them.
  bool isCpu() const { return device.type == "cpu"; }
};

/// A login and a driver's start may take this long, however small the budget.
constexpr double kConnectSeconds = 20;

/// Returns a runner for each of `commands`, which all reach the same kind of
/// device, or without commands one for this machine.
Expected<std::vector<Runner>> connect(ArrayRef<std::string> commands,
                                      StringRef deviceSelector,
                                      double deadline);

/// A child process that holds one plan. Any failure kills it, since a faulting
/// kernel ruins its context, and the next `start` replaces it.
class Worker {
public:
  explicit Worker(Runner runner) : runner(std::move(runner)) {}
  Worker(const Worker &) = delete;
  Worker &operator=(const Worker &) = delete;
  ~Worker() { stop(); }

  /// After `start`, it describes the device.
  const Runner &getRunner() const { return runner; }

  /// Starts the process and opens its device, unless it is running.
  llvm::Error start(double deadline);
  /// Builds `plan`, in place of the one before.
  llvm::Error load(StringRef plan, double deadline);
  /// Returns what `runtime::findWorkgroupLimit` finds for `plan`.
  Expected<uint64_t> findWorkgroupLimit(StringRef plan, double deadline);
  /// Returns the microseconds of each of the plan's `dispatches`.
  Expected<std::vector<double>>
  profile(size_t dispatches, protocol::Repeats repeats, double deadline);
  /// Returns the microseconds of a whole run.
  Expected<double> time(protocol::Repeats repeats, double deadline);
  /// Returns the sum of the sketches of `count` outputs of the last run.
  Expected<protocol::Sketch> sketch(uint64_t first, uint64_t count,
                                    double deadline);

private:
  llvm::Error spawn();
  void stop();
  llvm::Error fail(const Twine &why);
  llvm::Error wait(short event, double deadline);
  llvm::Error send(StringRef bytes, double deadline);
  Expected<std::string> receive(size_t count, double deadline);
  llvm::Error awaitGreeting(double deadline);
  Expected<std::string> call(protocol::Kind kind, StringRef payload,
                             double deadline);
  Expected<std::vector<double>> callForTimes(protocol::Kind kind, size_t count,
                                             protocol::Repeats repeats,
                                             double deadline);

  Runner runner;
  /// The leader of a process group, and our end of its input and output.
  int process = -1, channel = -1;
};

} // namespace convc::tuning

#endif // CONVC_TUNING_WORKER_H
