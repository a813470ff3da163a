//===- Device.cpp - OpenCL devices ----------------------------------------===//

#include "OpenCL/Device.h"

#include "Error.h"
#include "MobileGpu.h"
#include "OpenCL/Executor.h"
#include "OpenCL/Requirements.h"

#include <CL/cl_ext.h>

#include <algorithm>
#include <array>
#include <cstdlib>
#include <utility>

using namespace convc;
using namespace convc::runtime;
using opencl::Owned;

opencl::Device::Device(cl_device_id id)
    : id(id), platform(get<cl_platform_id>(CL_DEVICE_PLATFORM)) {
  info.name = get<std::string>(CL_DEVICE_NAME);
  info.platform =
      query<std::string>(cl().clGetPlatformInfo, platform, CL_PLATFORM_NAME);
  info.vendor = get<std::string>(CL_DEVICE_VENDOR);
  info.version = get<std::string>(CL_DEVICE_VERSION);
  info.driver = get<std::string>(CL_DRIVER_VERSION);
  // Older Adrenos all have one name, and tuning databases go by the name.
  if (std::string_view model = findAdrenoModel(info.version);
      !model.empty() && findAdrenoModel(info.name).empty())
    info.sharedName = std::exchange(info.name, concat(info.name, " ", model));

  auto type = get<cl_device_type>(CL_DEVICE_TYPE);
  info.type = (type & CL_DEVICE_TYPE_GPU)   ? "gpu"
              : (type & CL_DEVICE_TYPE_CPU) ? "cpu"
                                            : "other";

  info.extensions = splitWords(get<std::string>(CL_DEVICE_EXTENSIONS));
  // Every launch has one dimension.
  info.maxWorkgroupSize = static_cast<int64_t>(std::min(
      get<size_t>(CL_DEVICE_MAX_WORK_GROUP_SIZE),
      queryList<size_t>(cl().clGetDeviceInfo, id, CL_DEVICE_MAX_WORK_ITEM_SIZES)
          .at(0)));
  info.localMemoryBytes =
      static_cast<int64_t>(get<cl_ulong>(CL_DEVICE_LOCAL_MEM_SIZE));
  info.computeUnits = get<cl_uint>(CL_DEVICE_MAX_COMPUTE_UNITS);
  info.clockMHz = get<cl_uint>(CL_DEVICE_MAX_CLOCK_FREQUENCY);
  if (get<cl_bool>(CL_DEVICE_IMAGE_SUPPORT)) {
    info.maxImageSize = static_cast<int64_t>(
        std::min(get<size_t>(CL_DEVICE_IMAGE2D_MAX_WIDTH),
                 get<size_t>(CL_DEVICE_IMAGE2D_MAX_HEIGHT)));
    info.maxImageReads = get<cl_uint>(CL_DEVICE_MAX_READ_IMAGE_ARGS);
    info.maxImageWrites = get<cl_uint>(CL_DEVICE_MAX_WRITE_IMAGE_ARGS);
  }
  info.hasInt64 = get<std::string>(CL_DEVICE_PROFILE) != "EMBEDDED_PROFILE" ||
                  supports("cles_khr_int64");
  if (supports("cl_nv_device_attribute_query"))
    info.nvidiaComputeCapability =
        10 * get<cl_uint>(CL_DEVICE_COMPUTE_CAPABILITY_MAJOR_NV) +
        get<cl_uint>(CL_DEVICE_COMPUTE_CAPABILITY_MINOR_NV);
  // A CPU runs work-items in turn, so their registers do not limit it. NVIDIA's
  // compiler keeps to the size that a kernel requires.
  info.hasKernelLimits =
      info.type != "cpu" && info.nvidiaComputeCapability == 0;
}

bool opencl::Device::supports(std::string_view feature) const {
  if (feature == "images")
    return info.maxImageSize != 0;
  if (feature == "constant_weights" || feature == kRangesFeature)
    return true;
  if (feature == "nvidia_mma")
    return info.nvidiaComputeCapability >= 80;
  // These are undocumented, so they count only where they have been seen to
  // work.
  if (feature == "nvidia_large_local" || feature == "nvidia_wgmma")
    return info.nvidiaComputeCapability == 90;
  // AMD's own drivers call a device by its instruction set.
  if (feature == "amd_wmma" || feature == "amd_mfma")
    return info.name.starts_with(feature == "amd_wmma" ? "gfx11" : "gfx90a");
  return std::ranges::find(info.extensions, feature) != info.extensions.end();
}

std::unique_ptr<Executor>
opencl::Device::createExecutor(const Plan &plan,
                               const convc_session_options &options,
                               const runtime::Executor *sibling) const {
  return std::make_unique<Executor>(plan, *this, options,
                                    getSibling<Executor>(sibling, *this));
}

Owned<cl_context> opencl::Device::getContext() const {
  if (context)
    return retain(context.get());
  std::array<cl_context_properties, 3> properties = {
      CL_CONTEXT_PLATFORM, reinterpret_cast<cl_context_properties>(platform),
      0};
  return create("create an OpenCL context", cl().clCreateContext,
                properties.data(), 1, &id, nullptr, nullptr);
}

uint64_t opencl::Device::findWorkgroupLimit(const Plan &plan) const {
  const schema::Plan &schema = plan.getSchema();
  Owned<cl_context> own = getContext();
  Programs programs(schema, *this, own.get(), CONVC_SESSION_OPTIONS_INIT);
  programs.compile(schema);
  return findTightestKernel(schema, programs, *this).limit;
}

/// Calls a clGet...IDs function. Those report an empty list as a failure, and
/// one driver without its hardware must not hide the others.
template <typename Id, typename GetIds, typename... Arguments>
static std::vector<Id> listIds(GetIds getIds, Arguments... arguments) {
  cl_uint count = 0;
  if (getIds(arguments..., 0, nullptr, &count) != CL_SUCCESS)
    return {};
  std::vector<Id> ids(count);
  if (getIds(arguments..., count, ids.data(), nullptr) != CL_SUCCESS)
    return {};
  return ids;
}

static std::vector<cl_platform_id> listPlatforms() {
  // Some versions of Khronos's loader split this list where it lies. A child
  // process, such as the compiler, would then find only the first driver.
  char *drivers = std::getenv("OCL_ICD_FILENAMES");
  std::string whole = drivers ? drivers : "";
  auto platforms = listIds<cl_platform_id>(opencl::cl().clGetPlatformIDs);
  if (drivers && drivers != whole)
    std::ranges::copy(whole, drivers);
  return platforms;
}

void opencl::appendDevices(DeviceList &devices) {
  std::string reason;
  for (cl_platform_id platform : listPlatforms())
    for (cl_device_id id : listIds<cl_device_id>(cl().clGetDeviceIDs, platform,
                                                 CL_DEVICE_TYPE_ALL)) {
      // A device that cannot describe itself must not hide the others.
      try {
        devices.push_back(std::make_unique<Device>(id));
      } catch (const Error &error) {
        reason = concat(" (", error.what(), ")");
      }
    }
  if (devices.empty())
    fail(CONVC_NO_DEVICE, "no OpenCL device found", reason,
         "; install your GPU vendor's OpenCL driver, or "
         "PoCL to run on the CPU (on Debian or Ubuntu: 'apt install "
         "pocl-opencl-icd'), and check OCL_ICD_VENDORS if it is set",
         cl().faults);
}
