//===- Uploads.h - Writes that do not wait --------------------------------===//

#ifndef CONVC_LIB_RUNTIME_OPENCL_UPLOADS_H
#define CONVC_LIB_RUNTIME_OPENCL_UPLOADS_H

#include "OpenCL/OpenCL.h"

#include <span>

namespace convc::runtime::opencl {

/// Holds a copy of each write's bytes, which OpenCL may read until the write
/// completes. Its queue must have finished before it is destroyed.
class Uploads {
public:
  /// Makes room for one more pending write of up to `bytes`.
  void reserve(size_t bytes) { slots.emplace_back().bytes.reserve(bytes); }
  /// Allocates only if no free room holds `bytes`.
  void enqueue(cl_command_queue queue, cl_mem buffer,
               std::span<const std::byte> bytes);

private:
  struct Slot {
    bool isFree() const;

    std::vector<std::byte> bytes;
    Owned<cl_event> written;
  };
  std::vector<Slot> slots;
};

} // namespace convc::runtime::opencl

#endif // CONVC_LIB_RUNTIME_OPENCL_UPLOADS_H
