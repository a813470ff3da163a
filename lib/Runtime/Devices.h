//===- Devices.h - Listing and selecting devices --------------------------===//

#ifndef CONVC_LIB_RUNTIME_DEVICES_H
#define CONVC_LIB_RUNTIME_DEVICES_H

#include "Backend.h"

namespace convc::runtime {

/// Returns the devices of every back end. `advice` receives, from each back end
/// that has none, why not and what to do.
DeviceList findDevices(std::string &advice);

/// Follows convc_device_open's rules. An empty selector matches any device.
std::unique_ptr<Device> selectDevice(std::string_view selector);

} // namespace convc::runtime

#endif // CONVC_LIB_RUNTIME_DEVICES_H
