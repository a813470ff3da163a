//===- Backend.h - What a back end implements -----------------------------===//
//
// Each back end is a folder that implements these three classes. What does not
// depend on the driver's API stays outside those folders: checking plans and
// arguments, selecting a device, and caching binaries.
//
//===----------------------------------------------------------------------===//

#ifndef CONVC_LIB_RUNTIME_BACKEND_H
#define CONVC_LIB_RUNTIME_BACKEND_H

#include "Error.h"
#include "Plan.h"
#include "convc/Runtime/Introspection.h"

namespace convc::runtime {

inline const char *getName(schema::Backend backend) {
  return backend == schema::Backend::GLES ? "OpenGL ES" : "OpenCL";
}

/// The kernels of one plan, as the driver holds them.
class Programs {
public:
  virtual ~Programs() = default;

  /// Builds the source. Throws with the driver's log.
  virtual void compile(const schema::Plan &plan) = 0;
  /// Takes what `save` once returned instead. Throws if the driver refuses it.
  virtual void load(const schema::Plan &plan,
                    std::span<const std::string_view> binaries) = 0;
  /// Returns the binaries. Throws if the driver gives none.
  virtual std::vector<std::string> save() const = 0;

  /// What `getBinaryKey` gives for them.
  uint64_t key = 0;
};

/// Owns all that a run needs on a device, and refers to neither the plan nor
/// the device that it was made from. Session has checked every argument.
class Executor {
public:
  virtual ~Executor() = default;

  virtual void writeInput(size_t index, const void *data, size_t bytes) = 0;
  /// Writes one of the runtime's own inputs, with no wait for earlier runs.
  virtual void enqueueInput(size_t index, std::span<const std::byte> bytes) {
    writeInput(index, bytes.data(), bytes.size());
  }
  virtual void readOutput(size_t index, void *data, size_t bytes) = 0;
  /// Sets the work-groups of each dispatch, of which zero leave it out.
  virtual void setGroups(std::span<const uint32_t> groups) = 0;
  /// Notes how much of a port the next runs use.
  virtual void setUsedBytes(schema::Space, size_t /*index*/, size_t /*bytes*/) {
  }
  /// Runs every dispatch and waits, without allocating.
  virtual void run() = 0;
  /// Does the same, and times each dispatch.
  virtual void profile(std::span<double> microseconds) = 0;
  /// Returns the time that the last run left at a dispatch's `clock_offset`.
  virtual uint32_t readClock(uint64_t /*offset*/) const { return 0; }

  virtual const Programs &getPrograms() const = 0;

  SessionInfo info;
};

/// A device that has been found. It holds no resources of a plan.
class Device {
public:
  virtual ~Device() = default;

  /// Makes `plan` ready to run. `sibling` is the executor of `options.share`,
  /// or null. Its plan is from the same file, and another thread may be running
  /// it.
  virtual std::unique_ptr<Executor>
  createExecutor(const Plan &plan, const convc_session_options &options,
                 const Executor *sibling) const = 0;

  /// See the function of this name in Introspection.h.
  virtual uint64_t findWorkgroupLimit(const Plan &plan) const { return 0; }

  DeviceInfo info;
};

/// Returns `sibling` as a back end's own executor, which must be on `device`.
template <typename Own, typename OwnDevice>
const Own *getSibling(const Executor *sibling, const OwnDevice &device) {
  const auto *own = dynamic_cast<const Own *>(sibling);
  if (sibling && !(own && own->isOn(device)))
    fail(CONVC_INVALID_ARGUMENT,
         "the session to share is on another device, or in another context");
  return own;
}

using DeviceList = std::vector<std::unique_ptr<Device>>;

} // namespace convc::runtime

#endif // CONVC_LIB_RUNTIME_BACKEND_H
