//===- Memory.h - A session's buffers and images --------------------------===//

#ifndef CONVC_LIB_RUNTIME_OPENCL_MEMORY_H
#define CONVC_LIB_RUNTIME_OPENCL_MEMORY_H

#include "OpenCL/OpenCL.h"
#include "Plan.h"

#include <map>

namespace convc::runtime::opencl {

/// The arena, the weights, the images and the ports of one session.
class Memory {
public:
  /// Allocates all that `plan` needs, but for the weights that `sibling` has.
  /// It is ready once `queue` has finished.
  Memory(const Plan &plan, cl_context context, cl_command_queue queue,
         const Memory *sibling);

  /// Returns what kernels are passed; null for an empty buffer.
  cl_mem get(schema::Space space, size_t index) const;

  /// Returns the buffer that the host and the application see a port in.
  cl_mem getVisible(schema::Space space, size_t index) const {
    const Port &port = getPorts(space)[index];
    return (port.bound ? port.bound : port.own).get();
  }

  /// Returns the buffer of an argument in constant memory.
  cl_mem getConstant(const schema::Argument &argument) const {
    return constants.at({argument.offset(), argument.bytes()}).get();
  }

  /// Puts the application's buffer, or for null the session's own, in the place
  /// of an input or an output. Throws unless kernels can use it there.
  void bind(schema::Space space, size_t index, cl_mem buffer);
  void setUsedBytes(schema::Space space, size_t index, size_t bytes) {
    (space == schema::Space::Input ? inputs : outputs)[index].usedBytes = bytes;
  }

  /// Returns whether a bound buffer is too small for the kernels, which may
  /// touch all of the largest shape. They then use the session's own.
  bool isStaged() const;
  /// Throws if one is too small even for the present shape.
  void checkStaged() const;
  /// Copies the staged inputs in, or the staged outputs out.
  void stage(schema::Space space, cl_command_queue into) const;

private:
  struct Port {
    bool isStaged() const { return bound && boundBytes < bytes; }

    size_t bytes;
    /// The session's buffer, and the application's if one is bound.
    Owned<cl_mem> own, bound;
    /// How many arguments name an output. With several, a kernel may read it.
    size_t uses = 0;
    size_t boundBytes = 0, usedBytes = 0;
  };

  const std::vector<Port> &getPorts(schema::Space space) const {
    return space == schema::Space::Input ? inputs : outputs;
  }

  /// The offset, width, height and type of an image's weights.
  using ImageKey = std::tuple<int64_t, uint32_t, uint32_t, schema::DataType>;

  Owned<cl_mem> createBuffer(size_t bytes, const uint8_t *contents = nullptr);
  Owned<cl_mem> createImage(const schema::Image &image, const uint8_t *weights,
                            const Memory *sibling);
  void checkBinding(const Port &port, bool isInput, cl_mem buffer) const;

  cl_context context;
  bool hasSizes;
  cl_command_queue queue;
  Owned<cl_mem> arena, weights;
  std::vector<Owned<cl_mem>> images;
  /// Those of `images` that a sibling can share.
  std::map<ImageKey, cl_mem> weightImages;
  /// Copies of weights, by their offset and their size.
  std::map<std::pair<uint64_t, uint64_t>, Owned<cl_mem>> constants;
  std::vector<Port> inputs, outputs;
};

} // namespace convc::runtime::opencl

#endif // CONVC_LIB_RUNTIME_OPENCL_MEMORY_H
