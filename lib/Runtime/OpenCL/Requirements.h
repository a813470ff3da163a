//===- Requirements.h - Whether a device can run a plan -------------------===//

#ifndef CONVC_LIB_RUNTIME_OPENCL_REQUIREMENTS_H
#define CONVC_LIB_RUNTIME_OPENCL_REQUIREMENTS_H

#include "OpenCL/Device.h"
#include "Plan.h"

namespace convc::runtime::opencl {

/// Throws unless `device` has the features and the room that `plan` needs.
void checkRequirements(const Plan &plan, const Device &device);

/// Throws unless `built` can be launched as `planned` says.
void checkKernel(cl_kernel built, const schema::Kernel &planned,
                 const Device &device);

} // namespace convc::runtime::opencl

#endif // CONVC_LIB_RUNTIME_OPENCL_REQUIREMENTS_H
