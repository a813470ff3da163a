//===- Library.h - OpenCL, loaded at run time -----------------------------===//

#ifndef CONVC_LIB_RUNTIME_OPENCL_LIBRARY_H
#define CONVC_LIB_RUNTIME_OPENCL_LIBRARY_H

#define CL_TARGET_OPENCL_VERSION 120
#include <CL/cl.h>

#include <string>

/// Every function that the runtime calls, all of OpenCL 1.2.
#define CONVC_OPENCL_FUNCTIONS(X)                                              \
  X(clBuildProgram)                                                            \
  X(clCreateBuffer)                                                            \
  X(clCreateCommandQueue)                                                      \
  X(clCreateContext)                                                           \
  X(clCreateImage)                                                             \
  X(clCreateKernel)                                                            \
  X(clCreateProgramWithBinary)                                                 \
  X(clCreateProgramWithSource)                                                 \
  X(clEnqueueBarrierWithWaitList)                                              \
  X(clEnqueueCopyBuffer)                                                       \
  X(clEnqueueFillBuffer)                                                       \
  X(clEnqueueMarkerWithWaitList)                                               \
  X(clEnqueueNDRangeKernel)                                                    \
  X(clEnqueueReadBuffer)                                                       \
  X(clEnqueueWriteBuffer)                                                      \
  X(clFinish)                                                                  \
  X(clFlush)                                                                   \
  X(clGetCommandQueueInfo)                                                     \
  X(clGetDeviceIDs)                                                            \
  X(clGetDeviceInfo)                                                           \
  X(clGetEventInfo)                                                            \
  X(clGetEventProfilingInfo)                                                   \
  X(clGetExtensionFunctionAddressForPlatform)                                  \
  X(clGetKernelInfo)                                                           \
  X(clGetKernelWorkGroupInfo)                                                  \
  X(clGetMemObjectInfo)                                                        \
  X(clGetPlatformIDs)                                                          \
  X(clGetPlatformInfo)                                                         \
  X(clGetProgramBuildInfo)                                                     \
  X(clGetProgramInfo)                                                          \
  X(clReleaseCommandQueue)                                                     \
  X(clReleaseContext)                                                          \
  X(clReleaseEvent)                                                            \
  X(clReleaseKernel)                                                           \
  X(clReleaseMemObject)                                                        \
  X(clReleaseProgram)                                                          \
  X(clRetainCommandQueue)                                                      \
  X(clRetainContext)                                                           \
  X(clRetainMemObject)                                                         \
  X(clSetKernelArg)

namespace convc::runtime::opencl {

struct Library {
// NOLINTNEXTLINE(bugprone-macro-parentheses)
#define CONVC_DECLARE(name) decltype(&::name) name;
  CONVC_OPENCL_FUNCTIONS(CONVC_DECLARE)
#undef CONVC_DECLARE

  /// If the search found no library with a platform, the end of a message that
  /// says why the others did not load.
  std::string faults;
};

/// Loads the library on first use, for good: drivers cannot be unloaded safely.
/// Throws CONVC_NO_DEVICE if there is none. Tests replace its entries.
Library &cl();

} // namespace convc::runtime::opencl

#endif // CONVC_LIB_RUNTIME_OPENCL_LIBRARY_H
