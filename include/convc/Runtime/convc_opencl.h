//===- convc_opencl.h - The application's own OpenCL objects --------------===//
//
// Runs a plan on the application's queue, over its buffers, between its events.
// The rules of convc.h hold here too.
//
// Ownership. The runtime retains each OpenCL object that it keeps, so the
// caller may release its own reference at any time. The objects must come from
// the OpenCL library that the runtime uses, which is the application's if it
// links one.
//
// Threading. A session's commands go to one in-order queue. Sessions on
// different threads should not have the same one, since each blocking call, and
// convc_session_free, waits for all that is on it.
//
//===----------------------------------------------------------------------===//

#ifndef CONVC_RUNTIME_CONVC_OPENCL_H
#define CONVC_RUNTIME_CONVC_OPENCL_H

#include "convc.h"

#include <CL/cl.h>

#ifdef __cplusplus
extern "C" {
#endif

#ifdef __GNUC__
#pragma GCC visibility push(default)
#endif

// NOLINTBEGIN(modernize-*,readability-identifier-naming)

/// Wraps a device of `context`. Sessions of it live in that context, and have
/// queues of their own.
convc_status convc_opencl_device_adopt(cl_context context, cl_device_id id,
                                       convc_device **device);

/// Creates a session on an in-order queue, in that queue's context and on its
/// device. `options` may be NULL.
convc_status convc_opencl_session_create(const convc_plan *plan,
                                         cl_command_queue queue,
                                         const convc_session_options *options,
                                         convc_session **session);

/// Both return what the session holds, without retaining it; or NULL unless the
/// session is OpenCL's.
cl_context convc_opencl_session_context(const convc_session *session);
cl_command_queue convc_opencl_session_queue(const convc_session *session);

/// Makes later runs use the start of `buffer` for a port, with no copy; a
/// sub-buffer gives an offset. It must be of the session's context, and hold at
/// least the port's bytes. An output must not overlap another port. A bound
/// input counts as written. NULL returns to the session's own buffer.
///
/// Where the shape varies, a buffer need only hold that of each run; for
/// lengths that depend on data, the largest. One with less than the plan's port
/// has costs a copy on the device.
convc_status convc_opencl_bind_input(convc_session *session, size_t index,
                                     cl_mem buffer);
convc_status convc_opencl_bind_output(convc_session *session, size_t index,
                                      cl_mem buffer);

/// Submits a run that starts after the events of `wait_list`, and returns
/// without waiting. Unless `done` is NULL, it receives an event that completes
/// with the run, and that the caller releases. Later calls on the session are
/// ordered after the run, so they need not wait for it.
convc_status convc_opencl_enqueue(convc_session *session, cl_uint wait_count,
                                  const cl_event *wait_list, cl_event *done);

// NOLINTEND(modernize-*,readability-identifier-naming)

#ifdef __GNUC__
#pragma GCC visibility pop
#endif

#ifdef __cplusplus
}
#endif

#endif // CONVC_RUNTIME_CONVC_OPENCL_H
