//===- OpenCLC.h - The spelling of OpenCL C 1.2 ---------------------------===//

#ifndef CONVC_LIB_BACKENDS_OPENCL_OPENCLC_H
#define CONVC_LIB_BACKENDS_OPENCL_OPENCLC_H

#include "Language.h"

namespace convc::source {

std::unique_ptr<Language> createOpenCL(const Target &target,
                                       Requirements &needs);

/// Returns the target's fragments as the tables that kernels/matrix_*.cl read.
std::string declareFragments(const Target &target);

} // namespace convc::source

#endif // CONVC_LIB_BACKENDS_OPENCL_OPENCLC_H
