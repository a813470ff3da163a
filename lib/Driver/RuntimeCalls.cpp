//===- RuntimeCalls.cpp - The runtime, with LLVM's errors -----------------===//

#include "convc/Driver/RuntimeCalls.h"

#include "convc/Backends/PlanWriter.h"
#include "convc/Driver/Output.h"
#include "convc/Support/Diagnostics.h"

using namespace convc;

llvm::Error convc::check(convc_status status) {
  if (status == CONVC_OK)
    return llvm::Error::success();
  return llvm::createStringError(Twine(convc_last_error()));
}

/// Calls a function whose last parameter takes a new handle.
template <typename Owner, typename Create, typename... Arguments>
static Expected<Owner> create(Create function, Arguments... arguments) {
  typename Owner::pointer handle = nullptr;
  if (llvm::Error error = check(function(arguments..., &handle)))
    return error;
  return Owner(handle);
}

const Backend &convc::getSelectedBackend(StringRef selector) {
  const Backend *backend = Backend::find(selector.split(':').first.lower());
  return backend ? *backend : Backend::getDefault();
}

std::string convc::getSelector(const Backend &backend, StringRef device) {
  if (backend.isDefault() || &getSelectedBackend(device) == &backend)
    return device.str();
  return (backend.name + ":" + device).str();
}

llvm::Error convc::checkBackend(const runtime::DeviceInfo &info,
                                const Backend &backend) {
  const Backend &found = Backend::of(info);
  if (found.isDefault() || &found == &backend)
    return llvm::Error::success();
  return makeError("--device or CONVC_DEVICE selects {0} through {1}, which "
                   "needs --backend {2}",
                   info.name, found.api, found.name);
}

Expected<runtime::DevicePtr> convc::openDevice(const Backend &backend,
                                               StringRef device) {
  std::string selector = getSelector(backend, device);
  Expected<runtime::DevicePtr> opened = create<runtime::DevicePtr>(
      convc_device_open, selector.empty() ? nullptr : selector.c_str());
  if (opened)
    if (llvm::Error error =
            checkBackend(runtime::getInfo(opened->get()), backend))
      return error;
  return opened;
}

Expected<runtime::PlanPtr> convc::loadPlan(StringRef bytes) {
  return create<runtime::PlanPtr>(convc_plan_load_bytes, bytes.data(),
                                  bytes.size());
}

FailureOr<runtime::PlanPtr> convc::loadPlan(const PlanVariant &variant) {
  std::string file;
  llvm::raw_string_ostream os(file);
  if (failed(writeVariants(variant, os)))
    return failure();
  return reported(loadPlan(file));
}

Expected<runtime::SessionPtr>
convc::createSession(const convc_plan *plan, const convc_device *device,
                     const convc_session_options *options) {
  return create<runtime::SessionPtr>(convc_session_create_with, plan, device,
                                     options);
}
