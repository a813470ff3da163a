//===- Binaries.cpp - convc compile --embed-binaries ----------------------===//

#include "Commands.h"

using namespace convc;

/// Builds the kernels as an application would, which also shows that they fit
/// the device.
static llvm::Error build(StringRef file, const convc_device *device,
                         runtime::Binaries &binaries) {
  convc_plan *plan = nullptr;
  convc_session *session = nullptr;
  convc_status status = convc_plan_load_bytes(file.data(), file.size(), &plan);
  runtime::PlanPtr planOwner(plan);
  if (status == CONVC_OK)
    status = convc_session_create(plan, device, &session);
  runtime::SessionPtr sessionOwner(session);
  if (status == CONVC_OK)
    status = runtime::getBinaries(session, binaries);
  return check(status);
}

LogicalResult convc::addBinaries(MutableArrayRef<PlanVariant> variants,
                                 const convc_device *device) {
  for (PlanVariant &variant : variants) {
    std::string file;
    llvm::raw_string_ostream os(file);
    if (failed(writePlan(variant.module, os)))
      return failure();
    if (llvm::Error error = build(file, device, variant.binaries))
      return variant.module.emitError("cannot embed binaries: ")
             << toString(std::move(error));
    variant.device = convc_device_name(device);
  }
  return success();
}
