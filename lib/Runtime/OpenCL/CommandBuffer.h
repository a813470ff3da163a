//===- CommandBuffer.h - Launches recorded once ---------------------------===//

#ifndef CONVC_LIB_RUNTIME_OPENCL_COMMANDBUFFER_H
#define CONVC_LIB_RUNTIME_OPENCL_COMMANDBUFFER_H

#include "OpenCL/Device.h"
#include "OpenCL/Launch.h"

namespace convc::runtime::opencl {

/// Uses the part of cl_khr_command_buffer that is the same in all its versions
/// up to 1.x: one in-order queue, no properties, only kernels, a sync point
/// from each to the next, and no replay while another is pending.
class CommandBuffer {
public:
  /// Returns null unless `device` has a version that is known to fit.
  static std::unique_ptr<CommandBuffer> create(const Device &device);

  /// Replays `launches`, recording them first if need be. Returns false, with
  /// nothing enqueued, if the driver declines.
  bool enqueue(cl_command_queue queue, std::span<const Launch> launches);
  /// Forgets the recording, which holds the kernels' arguments as they were.
  void clear() { recording.reset(); }

private:
  bool record(cl_command_queue queue, std::span<const Launch> launches);

  // Declared here because the headers' declarations vary with their age.
  using Release = cl_int(CL_API_CALL *)(void *);
  void *(CL_API_CALL *createBuffer)(cl_uint, const cl_command_queue *,
                                    const cl_ulong *, cl_int *) = nullptr;
  cl_int(CL_API_CALL *recordKernel)(void *, cl_command_queue, const cl_ulong *,
                                    cl_kernel, cl_uint, const size_t *,
                                    const size_t *, const size_t *, cl_uint,
                                    const cl_uint *, cl_uint *,
                                    void **) = nullptr;
  cl_int(CL_API_CALL *finalize)(void *) = nullptr;
  cl_int(CL_API_CALL *replay)(cl_uint, cl_command_queue *, void *, cl_uint,
                              const cl_event *, cl_event *) = nullptr;

  std::unique_ptr<void, Release> recording{nullptr, nullptr};
};

} // namespace convc::runtime::opencl

#endif // CONVC_LIB_RUNTIME_OPENCL_COMMANDBUFFER_H
