//===- Api.cpp - The functions of convc_gles.h ----------------------------===//

#include "Boundary.h"
#include "GLES/Executor.h"
#include "convc/Runtime/convc_gles.h"

using namespace convc;
using namespace convc::runtime;
using schema::Space;

static gles::Executor &getExecutor(const convc_session *session) {
  auto *executor = dynamic_cast<gles::Executor *>(
      &nonNull(session, "session")->impl.getExecutor());
  if (!executor)
    fail(CONVC_INVALID_ARGUMENT, "the session is not on an OpenGL ES device");
  return *executor;
}

convc_status convc_gles_device_adopt(convc_device **device) {
  return createHandle(device, "device", [] {
    if (!gles::Current::get().context)
      fail(CONVC_INVALID_ARGUMENT, "no EGL context is current on this thread");
    auto adopted = std::make_unique<gles::Device>();
    adopted->isAdopted = true;
    return adopted;
  });
}

convc_status convc_gles_acquire(convc_session *session) {
  return guard([&] { getExecutor(session).getContext().acquire(); });
}

convc_status convc_gles_release(convc_session *session) {
  return guard([&] { getExecutor(session).getContext().release(); });
}

static convc_status locatePort(convc_session *session, Space space,
                               size_t index, uint32_t *buffer, size_t *offset) {
  return guard([&] {
    const gles::Executor &executor = getExecutor(session);
    const gles::Layout &layout = executor.getLayout();
    Session::Port &port = session->impl.getPort(space, index);
    bool isInput = space == Space::Input;
    *nonNull(buffer, "buffer") = executor.getTensors();
    *nonNull(offset, "offset") =
        (isInput ? layout.inputs : layout.outputs)[index];
    port.hasValue |= isInput;
    port.isBound = isInput;
  });
}

convc_status convc_gles_input_buffer(convc_session *session, size_t index,
                                     uint32_t *buffer, size_t *offset) {
  return locatePort(session, Space::Input, index, buffer, offset);
}

convc_status convc_gles_output_buffer(convc_session *session, size_t index,
                                      uint32_t *buffer, size_t *offset) {
  return locatePort(session, Space::Output, index, buffer, offset);
}

convc_status convc_gles_enqueue(convc_session *session) {
  return guard([&] {
    gles::Executor &executor = getExecutor(session);
    session->impl.execute([&] { executor.enqueue(); });
  });
}
