//===- Introspection.h - What lies behind the handles ---------------------===//
//
// For convc's own tools, and no part of the stable API. Nothing here throws.
//
//===----------------------------------------------------------------------===//

#ifndef CONVC_RUNTIME_INTROSPECTION_H
#define CONVC_RUNTIME_INTROSPECTION_H

#include "convc/Runtime/Plan_generated.h"
#include "convc/Runtime/convc.h"

#include <span>
#include <string>
#include <vector>

namespace convc::runtime {

/// Returns the plan's tables, which have passed every check.
const schema::Plan &getSchema(const convc_plan *plan) noexcept;

/// Reads the source of one of a plan's kernels.
convc_status getSource(const schema::Kernel &kernel,
                       std::string &source) noexcept;

/// What a driver reports of a device.
struct DeviceInfo {
  schema::Backend backend = schema::Backend::OpenCL;
  /// Its place in `listDevices(backend)`, which is also a selector.
  size_t index = 0;
  std::string name, platform, vendor, version, driver;
  /// The driver's own name for it, if that leaves out the model that `name`
  /// adds. Otherwise empty.
  std::string sharedName;
  /// "gpu", "cpu" or "other".
  std::string type;
  std::vector<std::string> extensions;
  int64_t maxWorkgroupSize = 0;
  /// Whether a kernel may allow fewer once it is built, for want of registers.
  bool hasKernelLimits = false;
  int64_t localMemoryBytes = 0;
  /// The longest side of an image; 0 without images.
  int64_t maxImageSize = 0;
  /// How many images one kernel may read and write; by default, the least that
  /// OpenCL's full profile allows.
  int64_t maxImageReads = 128, maxImageWrites = 8;
  /// 64-bit integers are optional in OpenCL's embedded profile.
  bool hasInt64 = true;
  int64_t computeUnits = 0;
  int64_t clockMHz = 0;
  /// As in 90 for 9.0; 0 for other vendors.
  int64_t nvidiaComputeCapability = 0;
  /// A shader's limits; 0 for OpenCL.
  int64_t maxStorageBlocks = 0, maxBlockBytes = 0;
};

/// The families of GPU that phones have.
enum class MobileGpu : uint8_t { None, Adreno, Mali, PowerVR };

MobileGpu getMobileGpu(const DeviceInfo &device) noexcept;

/// Returns a back end's devices on every platform, which may be none.
std::vector<DeviceInfo>
listDevices(schema::Backend backend = schema::Backend::OpenCL) noexcept;

const DeviceInfo &getInfo(const convc_device *device) noexcept;

/// Makes the later sessions of an OpenCL device live in one context, since each
/// costs time and memory. No other thread may be using the device.
convc_status shareContext(convc_device *device) noexcept;

/// Builds the kernels of `plan`, and finds the least work-group size that
/// `device` allows a kernel that needs more. It is 0 if they all fit.
convc_status findWorkgroupLimit(const convc_plan *plan,
                                const convc_device *device,
                                uint64_t &limit) noexcept;

/// How a session came to be, and how it runs.
struct SessionInfo {
  /// Where its kernels came from: "source", "cache", "plan" for embedded
  /// binaries, or "shared" for those of another session.
  const char *kernelsFrom = "source";
  /// What creating the driver's context took.
  double contextMs = 0;
  /// Whether the latest run replayed a command buffer.
  bool replayed = false;
};

const SessionInfo &getInfo(const convc_session *session) noexcept;

/// A plan's kernels as one driver built them.
struct Binaries {
  /// A hash of the device, the driver and the source, which must all match.
  uint64_t key = 0;
  std::vector<std::string> programs;
};

/// Returns whether a dispatch is in the set of kernels of the latest run. In a
/// plan without sizes, every one is.
bool isActive(const convc_session *session, size_t dispatch) noexcept;

/// Appends what each layer of a merged dispatch added to the last run: the time
/// from the end of those before it to its own.
convc_status timeLayers(const convc_session *session,
                        const schema::Dispatch &merged,
                        std::vector<double> &microseconds) noexcept;

/// Fetches a session's kernels from its driver.
convc_status getBinaries(const convc_session *session,
                         Binaries &binaries) noexcept;

} // namespace convc::runtime

#endif // CONVC_RUNTIME_INTROSPECTION_H
