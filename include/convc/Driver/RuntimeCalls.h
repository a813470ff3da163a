//===- RuntimeCalls.h - The runtime, with LLVM's errors -------------------===//
//
// A `device` is the value of --device, and is empty for the default one.
//
//===----------------------------------------------------------------------===//

#ifndef CONVC_DRIVER_RUNTIMECALLS_H
#define CONVC_DRIVER_RUNTIMECALLS_H

#include "convc/Backends/Backend.h"
#include "convc/Backends/PlanWriter.h"
#include "convc/Runtime/Handles.h"

namespace convc {

/// Returns the runtime's last error, unless `status` is success.
llvm::Error check(convc_status status);

/// Returns the back end that `selector` itself asks for, as "gles:0" does, or
/// else the default.
const Backend &getSelectedBackend(StringRef selector);
/// Returns the runtime's selector for `device` among those of `backend`.
std::string getSelector(const Backend &backend, StringRef device);

/// Refuses a device that its selector took from another back end.
llvm::Error checkBackend(const runtime::DeviceInfo &info,
                         const Backend &backend);
Expected<runtime::DevicePtr> openDevice(const Backend &backend,
                                        StringRef device);

Expected<runtime::PlanPtr> loadPlan(StringRef bytes);
/// Writes the plan of a lowered `variant` to memory, and loads it. Prints its
/// own errors.
FailureOr<runtime::PlanPtr> loadPlan(const PlanVariant &variant);
/// `options` may be null.
Expected<runtime::SessionPtr>
createSession(const convc_plan *plan, const convc_device *device,
              const convc_session_options *options = nullptr);

} // namespace convc

#endif // CONVC_DRIVER_RUNTIMECALLS_H
