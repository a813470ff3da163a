//===- SelfTests.h - Tries the instructions that a plan relies on ---------===//

#ifndef CONVC_LIB_RUNTIME_OPENCL_SELFTESTS_H
#define CONVC_LIB_RUNTIME_OPENCL_SELFTESTS_H

#include "OpenCL/Programs.h"

namespace convc::runtime::opencl {

/// Runs the tests that the plan's preamble holds, and fails if one does.
void runSelfTests(const schema::Plan &plan, const Programs &programs,
                  const Device &device, cl_context context,
                  cl_command_queue queue);

} // namespace convc::runtime::opencl

#endif // CONVC_LIB_RUNTIME_OPENCL_SELFTESTS_H
