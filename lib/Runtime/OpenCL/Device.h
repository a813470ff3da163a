//===- Device.h - OpenCL devices ------------------------------------------===//

#ifndef CONVC_LIB_RUNTIME_OPENCL_DEVICE_H
#define CONVC_LIB_RUNTIME_OPENCL_DEVICE_H

#include "Backend.h"
#include "OpenCL/OpenCL.h"

namespace convc::runtime::opencl {

class Device final : public runtime::Device {
public:
  explicit Device(cl_device_id id);

  std::unique_ptr<runtime::Executor>
  createExecutor(const Plan &plan, const convc_session_options &options,
                 const runtime::Executor *sibling) const override;

  uint64_t findWorkgroupLimit(const Plan &plan) const override;

  /// Returns `context`, or else a new one.
  Owned<cl_context> getContext() const;

  /// Returns one property of the device, from its driver.
  template <typename T>
  T get(cl_device_info property) const {
    return query<T>(cl().clGetDeviceInfo, id, property);
  }

  /// Returns whether it has a plan's feature, or any extension, by that name.
  bool supports(std::string_view feature) const;

  cl_device_id id;
  cl_platform_id platform;
  /// The application's, or a context that `shareContext` has set. Otherwise a
  /// session makes its own.
  Owned<cl_context> context;
  cl_command_queue queue = nullptr;
};

/// Appends the devices of every platform. Throws if there are none.
void appendDevices(DeviceList &devices);

} // namespace convc::runtime::opencl

#endif // CONVC_LIB_RUNTIME_OPENCL_DEVICE_H
