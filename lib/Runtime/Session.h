//===- Session.h - A plan made ready on a device --------------------------===//

#ifndef CONVC_LIB_RUNTIME_SESSION_H
#define CONVC_LIB_RUNTIME_SESSION_H

#include "Backend.h"
#include "Sizing.h"

namespace convc::runtime {

/// Checks the application's calls and their order, and passes them to the
/// executor of a back end.
class Session {
public:
  /// `options` may be null, or those of another version of the API.
  Session(const Plan &plan, const Device &device,
          const convc_session_options *options);

  void setInputShape(size_t index, std::span<const int64_t> shape);
  /// Returns a port with its present shape. `space` is Input or Output.
  const convc_port &describe(schema::Space space, size_t index);
  void writeInput(size_t index, const void *data, size_t bytes);
  void readOutput(size_t index, void *data, size_t bytes);
  void run();
  void profile(std::span<double> microseconds);
  /// Null for a plan without sizes.
  const Sizing *getSizing() const { return sizing.get(); }

  // For a back end's own part of the API.

  struct Port : OwnedPort {
    using OwnedPort::OwnedPort;
    const char *getName() const { return getPresent().name; }

    /// Whether an input has been written, or an output computed.
    bool hasValue = false;
    /// Whether the application writes an input's memory itself.
    bool isBound = false;
  };

  /// Throws if there is no such port. `space` is Input or Output.
  Port &getPort(schema::Space space, size_t index);
  Executor &getExecutor() const { return *executor; }

  /// Calls `body`, which makes the outputs from the inputs.
  template <typename Body>
  void execute(Body body) {
    prepareRun();
    body();
    markOutputs(true);
  }

private:
  /// Also checks that `data` can hold exactly the port.
  Port &getPortForCopy(schema::Space space, size_t index, const void *data,
                       size_t bytes);
  void findLengths();
  void applyShapes();
  void shapeOutputs(bool areCounted);
  void prepareRun();
  void markOutputs(bool hasValue);

  /// The plan file's, which a session that shares this one must match.
  uint64_t checksum;
  size_t dispatches;
  std::vector<Port> inputs, outputs;
  std::unique_ptr<Executor> executor;

  std::unique_ptr<Sizing> sizing;
  /// The output of counts, on the host.
  std::vector<int32_t> counts;
  /// Whether the executor has yet to hear of the inputs' shapes, and whether
  /// the outputs' shapes have yet to take the counts of the latest run.
  bool hasNewShapes = false, hasNewCounts = false;
};

} // namespace convc::runtime

#endif // CONVC_LIB_RUNTIME_SESSION_H
