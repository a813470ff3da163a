//===- PlanFormat.h - What a plan's writer and reader share ---------------===//

#ifndef CONVC_RUNTIME_PLANFORMAT_H
#define CONVC_RUNTIME_PLANFORMAT_H

#include "convc/Runtime/Plan_generated.h"

#include <cstddef>
#include <cstdint>
#include <string_view>

namespace convc::runtime {

inline constexpr uint32_t kFormatVersion = 1;

/// The weights start on a page of their own, to be usable from a memory map.
inline constexpr size_t kWeightsAlignment = 4096;

/// Kernels access buffers through pointers to 128-bit vectors.
inline constexpr size_t kBufferAlignment = 16;

/// The greatest alignment that OpenGL ES may ask of a storage block. A shader
/// reads no offset for a buffer that has a block to itself, so that buffer must
/// start on a multiple of this.
inline constexpr size_t kBlockAlignment = 256;

/// Counts the root too.
inline size_t countVariants(const schema::Plan &root) {
  return 1 + (root.variants() ? root.variants()->size() : 0);
}

/// The root is variant 0.
inline const schema::Plan &getVariant(const schema::Plan &root, size_t index) {
  // NOLINTNEXTLINE(bugprone-return-const-ref-*): no table is a temporary.
  return index == 0 ? root : *root.variants()->Get(index - 1);
}

/// A runtime from before `Plan.sizes` takes this for a feature that it lacks.
inline constexpr std::string_view kRangesFeature = "ranges";

/// These leave out the runtime's own ports.
inline size_t countInputs(const schema::Plan &plan) {
  return plan.inputs()->size() - (plan.sizes() ? 2 : 0);
}
inline size_t countOutputs(const schema::Plan &plan) {
  return plan.outputs()->size() - (plan.sizes() ? 1 : 0);
}

/// Returns the layers that were merged into `dispatch`, if any.
inline std::vector<const schema::Dispatch *>
getLayers(const schema::Dispatch &dispatch) {
  if (!dispatch.layers())
    return {};
  return {dispatch.layers()->begin(), dispatch.layers()->end()};
}

/// Returns 0 for a value that is no enumerator.
constexpr size_t getElementBytes(schema::DataType type) {
  switch (type) {
  case schema::DataType::I8:
  case schema::DataType::U8:
    return 1;
  case schema::DataType::F16:
    return 2;
  case schema::DataType::F32:
  case schema::DataType::I32:
    return 4;
  case schema::DataType::I64:
    return 8;
  }
  return 0;
}

/// Returns NumPy's name for `type`.
constexpr const char *getDataTypeName(schema::DataType type) {
  switch (type) {
  case schema::DataType::F32:
    return "float32";
  case schema::DataType::F16:
    return "float16";
  case schema::DataType::I8:
    return "int8";
  case schema::DataType::U8:
    return "uint8";
  case schema::DataType::I32:
    return "int32";
  case schema::DataType::I64:
    return "int64";
  }
  return "unknown";
}

/// Returns SIZE_MAX instead of overflowing, as do the sizes below.
inline size_t multiplySaturating(size_t a, uint64_t b) {
  size_t product = 0;
  return __builtin_mul_overflow(a, b, &product) ? SIZE_MAX : product;
}

inline size_t getPortBytes(const schema::Port &port) {
  size_t bytes = getElementBytes(port.type());
  for (int64_t extent : *port.shape())
    bytes = multiplySaturating(bytes, extent);
  return bytes;
}

inline size_t getImageBytes(const schema::Image &image) {
  size_t pixel = 4 * getElementBytes(image.type());
  return multiplySaturating(multiplySaturating(pixel, image.width()),
                            image.height());
}

} // namespace convc::runtime

#endif // CONVC_RUNTIME_PLANFORMAT_H
