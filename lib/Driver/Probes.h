//===- Probes.h - Tries a target's doubtful cores on a device -------------===//

#ifndef CONVC_LIB_DRIVER_PROBES_H
#define CONVC_LIB_DRIVER_PROBES_H

#include "convc/Driver/RuntimeCalls.h"

namespace convc {

/// Runs one small product on each core of `target` that a driver does not
/// advertise, or that no hardware has run. Takes out, with a note, those that
/// `device` refuses or gets wrong.
void probeCores(Target &target, const convc_device *device);

} // namespace convc

#endif // CONVC_LIB_DRIVER_PROBES_H
