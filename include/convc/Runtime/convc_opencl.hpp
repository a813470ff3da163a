//===- convc_opencl.hpp - convc_opencl.h for C++17 ------------------------===//

#ifndef CONVC_RUNTIME_CONVC_OPENCL_HPP
#define CONVC_RUNTIME_CONVC_OPENCL_HPP

#include "convc.hpp"
#include "convc_opencl.h"

namespace convc::opencl {

inline Device adoptDevice(cl_context context, cl_device_id id) {
  return Device(
      detail::create<convc_device>(convc_opencl_device_adopt, context, id));
}

inline Session createSession(const Plan &plan, cl_command_queue queue,
                             const SessionOptions &options = {}) {
  return Session(detail::create<convc_session>(convc_opencl_session_create,
                                               plan.get(), queue, &options));
}

inline void bindInput(Session &session, size_t index, cl_mem buffer) {
  check(convc_opencl_bind_input(session.get(), index, buffer));
}

inline void bindOutput(Session &session, size_t index, cl_mem buffer) {
  check(convc_opencl_bind_output(session.get(), index, buffer));
}

/// Submits a run. The caller releases the event that `done` receives.
inline void enqueue(Session &session, const std::vector<cl_event> &after = {},
                    cl_event *done = nullptr) {
  check(convc_opencl_enqueue(session.get(), static_cast<cl_uint>(after.size()),
                             after.data(), done));
}

} // namespace convc::opencl

#endif // CONVC_RUNTIME_CONVC_OPENCL_HPP
