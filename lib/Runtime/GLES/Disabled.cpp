//===- Disabled.cpp - A runtime without OpenGL ES -------------------------===//

#include "Boundary.h"
#include "GLES/Devices.h"
#include "convc/Runtime/convc_gles.h"

using namespace convc::runtime;

[[noreturn]] static void refuse() {
  fail(CONVC_NO_DEVICE, "this runtime was built without OpenGL ES; configure "
                        "it with -DCONVC_ENABLE_GLES=ON");
}

void gles::appendDevices(DeviceList &) { refuse(); }

convc_status convc_gles_device_adopt(convc_device **device) {
  return createHandle(device, "device",
                      []() -> std::unique_ptr<Device> { refuse(); });
}
convc_status convc_gles_acquire(convc_session *) { return guard(refuse); }
convc_status convc_gles_release(convc_session *) { return guard(refuse); }
convc_status convc_gles_enqueue(convc_session *) { return guard(refuse); }
convc_status convc_gles_input_buffer(convc_session *, size_t, uint32_t *,
                                     size_t *) {
  return guard(refuse);
}
convc_status convc_gles_output_buffer(convc_session *, size_t, uint32_t *,
                                      size_t *) {
  return guard(refuse);
}
