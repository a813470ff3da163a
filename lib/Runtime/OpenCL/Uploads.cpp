//===- Uploads.cpp - Writes that do not wait ------------------------------===//

#include "OpenCL/Uploads.h"

using namespace convc::runtime::opencl;

bool Uploads::Slot::isFree() const {
  // The status of a write that failed is below CL_COMPLETE.
  return !written ||
         query<cl_int>(cl().clGetEventInfo, written.get(),
                       CL_EVENT_COMMAND_EXECUTION_STATUS) <= CL_COMPLETE;
}

void Uploads::enqueue(cl_command_queue queue, cl_mem buffer,
                      std::span<const std::byte> bytes) {
  auto found = std::ranges::find_if(slots, [&](const Slot &slot) {
    return slot.bytes.capacity() >= bytes.size() && slot.isFree();
  });
  Slot &slot = found == slots.end() ? slots.emplace_back() : *found;
  slot.bytes.assign(bytes.begin(), bytes.end());
  cl_event written = nullptr;
  check(cl().clEnqueueWriteBuffer(queue, buffer, CL_FALSE, 0, bytes.size(),
                                  slot.bytes.data(), 0, nullptr, &written),
        "write an input");
  slot.written.reset(written);
}
