//===- Devices.h - Listing and selecting devices --------------------------===//

#ifndef CONVC_LIB_RUNTIME_DEVICES_H
#define CONVC_LIB_RUNTIME_DEVICES_H

#include "Backend.h"

namespace convc::runtime {

inline const char *getName(schema::Backend backend) {
  return backend == schema::Backend::GLES ? "OpenGL ES" : "OpenCL";
}

/// Throws CONVC_NO_DEVICE, with what to do, if there are none. No other back
/// end's library is loaded.
DeviceList findDevices(schema::Backend backend);

/// Follows convc_device_open's rules, with `backend` for OpenCL.
std::unique_ptr<Device> selectDevice(schema::Backend backend,
                                     const char *selector);

} // namespace convc::runtime

#endif // CONVC_LIB_RUNTIME_DEVICES_H
