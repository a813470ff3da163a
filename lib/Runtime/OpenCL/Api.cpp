//===- Api.cpp - The functions of convc_opencl.h --------------------------===//

#include "Boundary.h"
#include "OpenCL/Executor.h"
#include "convc/Runtime/convc_opencl.h"

using namespace convc;
using namespace convc::runtime;
using schema::Space;

static opencl::Executor *findExecutor(const convc_session *session) {
  return session
             ? dynamic_cast<opencl::Executor *>(&session->impl.getExecutor())
             : nullptr;
}

static opencl::Executor &getExecutor(const convc_session *session) {
  opencl::Executor *executor = findExecutor(nonNull(session, "session"));
  if (!executor)
    fail(CONVC_INVALID_ARGUMENT, "the session is not on an OpenCL device");
  return *executor;
}

static std::unique_ptr<opencl::Device> adopt(cl_context context,
                                             cl_device_id id) {
  auto device = std::make_unique<opencl::Device>(nonNull(id, "id"));
  device->context = opencl::retain(nonNull(context, "context"));
  return device;
}

convc_status convc_opencl_device_adopt(cl_context context, cl_device_id id,
                                       convc_device **device) {
  return createHandle(device, "device", [&] { return adopt(context, id); });
}

convc_status runtime::shareContext(convc_device *device) noexcept {
  return guard([&] {
    if (auto *own = dynamic_cast<opencl::Device *>(device->impl.get()))
      own->context = own->getContext();
  });
}

convc_status convc_opencl_session_create(const convc_plan *plan,
                                         cl_command_queue queue,
                                         const convc_session_options *options,
                                         convc_session **session) {
  return createHandle(session, "session", [&] {
    auto get = [&]<typename T>(T, cl_command_queue_info property) {
      return opencl::query<T>(opencl::cl().clGetCommandQueueInfo,
                              nonNull(queue, "queue"), property);
    };
    if (get(cl_command_queue_properties(), CL_QUEUE_PROPERTIES) &
        CL_QUEUE_OUT_OF_ORDER_EXEC_MODE_ENABLE)
      fail(CONVC_INVALID_ARGUMENT,
           "the queue runs commands out of order; give an in-order one, or let "
           "the session make its own with convc_opencl_device_adopt");
    std::unique_ptr<opencl::Device> device =
        adopt(get(cl_context(), CL_QUEUE_CONTEXT),
              get(cl_device_id(), CL_QUEUE_DEVICE));
    device->queue = queue;
    return Session(nonNull(plan, "plan")->impl, *device, options);
  });
}

cl_context convc_opencl_session_context(const convc_session *session) {
  opencl::Executor *executor = findExecutor(session);
  return executor ? executor->getContext() : nullptr;
}

cl_command_queue convc_opencl_session_queue(const convc_session *session) {
  opencl::Executor *executor = findExecutor(session);
  return executor ? executor->getQueue() : nullptr;
}

static convc_status bindPort(convc_session *session, Space space, size_t index,
                             cl_mem buffer) {
  return guard([&] {
    opencl::Executor &executor = getExecutor(session);
    Session::Port &port = session->impl.getPort(space, index);
    try {
      executor.bind(space, index, buffer);
    } catch (const Error &error) {
      fail(error.getStatus(), "cannot bind the buffer to '", port.getName(),
           "': ", error.what());
    }
    port.hasValue = port.isBound = space == Space::Input && buffer;
  });
}

convc_status convc_opencl_bind_input(convc_session *session, size_t index,
                                     cl_mem buffer) {
  return bindPort(session, Space::Input, index, buffer);
}

convc_status convc_opencl_bind_output(convc_session *session, size_t index,
                                      cl_mem buffer) {
  return bindPort(session, Space::Output, index, buffer);
}

convc_status convc_opencl_enqueue(convc_session *session, cl_uint waitCount,
                                  const cl_event *waitList, cl_event *done) {
  return guard([&] {
    if (done)
      *done = nullptr;
    opencl::Executor &executor = getExecutor(session);
    if (waitCount != 0)
      nonNull(waitList, "wait_list");
    session->impl.execute(
        [&] { executor.enqueue({waitList, waitCount}, done); });
  });
}
