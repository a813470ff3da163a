//===- CommandBuffer.cpp - Launches recorded once -------------------------===//

#include "OpenCL/CommandBuffer.h"

#include <CL/cl_ext.h>

using namespace convc::runtime::opencl;

static constexpr std::string_view kExtension = "cl_khr_command_buffer";

/// The extension has changed while provisional, so a driver that does not give
/// its version, or gives a later major one, is not trusted with it.
static bool hasKnownVersion(const Device &device) {
  size_t bytes = 0;
  if (!device.supports(kExtension) ||
      cl().clGetDeviceInfo(device.id, CL_DEVICE_EXTENSIONS_WITH_VERSION_KHR, 0,
                           nullptr, &bytes) != CL_SUCCESS)
    return false;
  for (const cl_name_version_khr &extension :
       queryList<cl_name_version_khr>(cl().clGetDeviceInfo, device.id,
                                      CL_DEVICE_EXTENSIONS_WITH_VERSION_KHR))
    if (extension.name == kExtension)
      return extension.version >= CL_MAKE_VERSION_KHR(0, 9, 0) &&
             extension.version < CL_MAKE_VERSION_KHR(2, 0, 0);
  return false;
}

std::unique_ptr<CommandBuffer> CommandBuffer::create(const Device &device) {
  if (!hasKnownVersion(device))
    return nullptr;
  auto resolve = [&]<typename Function>(Function &entry, const char *name) {
    entry = reinterpret_cast<Function>(
        cl().clGetExtensionFunctionAddressForPlatform(device.platform, name));
    return entry != nullptr;
  };
  auto buffer = std::make_unique<CommandBuffer>();
  if (resolve(buffer->createBuffer, "clCreateCommandBufferKHR") &&
      resolve(buffer->recordKernel, "clCommandNDRangeKernelKHR") &&
      resolve(buffer->finalize, "clFinalizeCommandBufferKHR") &&
      resolve(buffer->replay, "clEnqueueCommandBufferKHR") &&
      resolve(buffer->recording.get_deleter(), "clReleaseCommandBufferKHR"))
    return buffer;
  return nullptr;
}

bool CommandBuffer::record(cl_command_queue queue,
                           std::span<const Launch> launches) {
  cl_int code = CL_SUCCESS;
  recording.reset(createBuffer(1, &queue, nullptr, &code));
  cl_uint earlier = 0, previous = 0, next = 0;
  for (size_t i = 0; i < launches.size() && code == CL_SUCCESS; ++i) {
    const Launch &launch = launches[i];
    if (launch.globalSize == 0)
      continue;
    code =
        recordKernel(recording.get(), nullptr, nullptr, launch.kernel.get(), 1,
                     nullptr, &launch.globalSize, &launch.localSize, earlier,
                     earlier == 0 ? nullptr : &previous, &next, nullptr);
    earlier = 1;
    previous = next;
  }
  if (code != CL_SUCCESS || finalize(recording.get()) != CL_SUCCESS)
    clear();
  return recording != nullptr;
}

bool CommandBuffer::enqueue(cl_command_queue queue,
                            std::span<const Launch> launches) {
  return (recording || record(queue, launches)) &&
         replay(0, nullptr, recording.get(), 0, nullptr, nullptr) == CL_SUCCESS;
}
