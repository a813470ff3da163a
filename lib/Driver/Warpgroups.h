//===- Warpgroups.h - Tries the warpgroup core on a device ----------------===//

#ifndef CONVC_LIB_DRIVER_WARPGROUPS_H
#define CONVC_LIB_DRIVER_WARPGROUPS_H

#include "convc/Driver/RuntimeCalls.h"

namespace convc {

/// Runs one small product on the warpgroup core of `target`, which a driver
/// does not advertise. Says why if `device` refuses it, or gets it wrong.
llvm::Error tryWarpgroups(const Target &target, const convc_device *device);

} // namespace convc

#endif // CONVC_LIB_DRIVER_WARPGROUPS_H
