//===- Layout.h - Where a plan lies in a device's buffers -----------------===//
//
// The weights are one buffer, and the arena and the ports another, so that the
// four blocks of OpenGL ES reach any number of a kernel's operands.
//
//===----------------------------------------------------------------------===//

#ifndef CONVC_LIB_RUNTIME_GLES_LAYOUT_H
#define CONVC_LIB_RUNTIME_GLES_LAYOUT_H

#include "GLES/Device.h"

namespace convc::runtime::gles {

/// What one dispatch binds and launches.
struct Launch {
  struct Range {
    size_t begin = SIZE_MAX, end = 0;
    bool isWeights = false;
  };
  /// One command, whose arguments are a range of the uniform buffer.
  struct Part {
    uint32_t groups;
    size_t uniformOffset;
  };

  uint32_t kernel = 0;
  /// How many of the parts' work-groups the present size needs.
  uint32_t groups = 0;
  /// By binding.
  std::vector<Range> ranges;
  std::vector<Part> parts;
  size_t uniformBytes = 0;
};

struct Layout {
  /// Throws CONVC_UNSUPPORTED if a buffer or a block would be too large.
  Layout(const Plan &plan, const Device &device);

  /// The ports' offsets, which follow the arena.
  std::vector<size_t> inputs, outputs;
  size_t tensorBytes = 0, largestOutputBytes = 0;
  std::vector<Launch> launches;
  /// The uniform buffer's contents: the arguments of every part.
  std::vector<int32_t> uniforms;

private:
  size_t locate(const schema::Argument &argument) const;
  void addLaunch(const schema::Dispatch &dispatch, const Device &device);
};

} // namespace convc::runtime::gles

#endif // CONVC_LIB_RUNTIME_GLES_LAYOUT_H
