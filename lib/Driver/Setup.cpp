//===- Setup.cpp - Chooses the back end and the target --------------------===//

#include "convc/Driver/Setup.h"

#include "Probes.h"

#include "convc/Backends/Native.h"

using namespace convc;

const Backend &convc::getDefaultBackend(StringRef target, StringRef device) {
  // What is wrong with a profile is reported when it is used.
  std::optional<Target> profile = llvm::expectedToOptional(loadTarget(target));
  if (profile && !Backend::of(*profile).isDefault())
    return Backend::of(*profile);
  return getSelectedBackend(device.empty() ? std::getenv("CONVC_DEVICE")
                                           : device);
}

Expected<Target> convc::chooseTarget(const CompileOptions &options) {
  const Backend &backend = *options.backend;
  if (options.namesProfile()) {
    StringRef name = options.target;
    Expected<Target> profile =
        loadTarget(name == "generic" ? backend.genericTarget : name);
    return profile ? backend.adopt(*profile) : profile.takeError();
  }
  if (options.target.empty() && options.device.empty() &&
      runtime::listDevices(backend.id).empty()) {
    llvm::errs() << "note: found no " << backend.versionedApi
                 << " device, so compiling for the " << backend.genericTarget
                 << " target; --target names another\n";
    return backend.adopt(cantFail(Target::load(backend.genericTarget)));
  }
  Expected<runtime::DevicePtr> device =
      openDevice(*options.backend, options.device);
  if (!device)
    return device.takeError();
  Target target = getNativeTarget(runtime::getInfo(device->get()));
  probeCores(target, device->get());
  return target;
}
