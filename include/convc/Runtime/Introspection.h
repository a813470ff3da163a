//===- Introspection.h - What lies behind the handles ---------------------===//
//
// For convc's own tools, and no part of the stable API. Nothing here throws.
//
//===----------------------------------------------------------------------===//

#ifndef CONVC_RUNTIME_INTROSPECTION_H
#define CONVC_RUNTIME_INTROSPECTION_H

#include "convc/Runtime/Plan_generated.h"
#include "convc/Runtime/convc.h"

#include <string>
#include <vector>

namespace convc::runtime {

/// Returns the plan's tables, which have passed every check.
const schema::Plan &getSchema(const convc_plan *plan) noexcept;

struct DeviceInfo {
  schema::Backend backend = schema::Backend::OpenCL;
  /// Its place in `listDevices(backend)`, which is also a selector.
  size_t index = 0;
  std::string name, platform, vendor, version, driver;
  /// "gpu", "cpu" or "other".
  std::string type;
  std::vector<std::string> extensions;
  int64_t maxWorkgroupSize = 0;
  int64_t localMemoryBytes = 0;
  /// The longest side of an image; 0 without images.
  int64_t maxImageSize = 0;
  int64_t computeUnits = 0;
  int64_t clockMHz = 0;
  /// Ten times the major version plus the minor; 0 for other vendors.
  int64_t nvidiaComputeCapability = 0;
  /// A shader's limits; 0 for OpenCL.
  int64_t maxStorageBlocks = 0, maxBlockBytes = 0;
};

/// Returns a back end's devices on every platform, which may be none.
std::vector<DeviceInfo>
listDevices(schema::Backend backend = schema::Backend::OpenCL) noexcept;

const DeviceInfo &getInfo(const convc_device *device) noexcept;

/// How a session came to be, and how it runs.
struct SessionInfo {
  /// "source", "cache", "plan" for embedded binaries, or "shared".
  const char *kernelsFrom = "source";
  /// What creating the driver's context took.
  double contextMs = 0;
  /// Whether the latest run replayed a command buffer.
  bool replayed = false;
};

const SessionInfo &getInfo(const convc_session *session) noexcept;

/// Returns options for a plan that will not be seen again, whose kernels would
/// only crowd the user's out of the cache.
inline convc_session_options getThrowawayOptions() {
  convc_session_options options = CONVC_SESSION_OPTIONS_INIT;
  options.cache_dir = "";
  return options;
}

/// A plan's kernels as one driver built them.
struct Binaries {
  uint64_t key = 0;
  std::vector<std::string> programs;
};

/// Fetches a session's kernels from its driver.
convc_status getBinaries(const convc_session *session,
                         Binaries &binaries) noexcept;

} // namespace convc::runtime

#endif // CONVC_RUNTIME_INTROSPECTION_H
