//===- Array.h - Element types and shapes of host arrays ------------------===//

#ifndef CONVC_LIB_RUNTIME_NPY_ARRAY_H
#define CONVC_LIB_RUNTIME_NPY_ARRAY_H

#include "convc/Runtime/convc.h"

#include <cstring>
#include <exception>
#include <span>
#include <string>
#include <vector>

namespace convc::runtime::npy {

using Shape = std::vector<int64_t>;

// On Arm, g++ has no _Float16 before version 13.
#if defined(__aarch64__) && !defined(__clang__)
using Half = __fp16;
#else
using Half = _Float16;
#endif

/// A type as NumPy spells it: "f4" is {'f', 4}.
struct ElementType {
  char kind;
  size_t bytes;

  bool operator==(const ElementType &) const = default;
  bool isFloat() const { return kind == 'f'; }
  std::string getName() const;
};

ElementType getElementType(const convc_port &port);

inline Shape getShape(const convc_port &port) {
  return {port.shape, port.shape + port.rank};
}

/// Spells a type and a shape, as in "float32 1x3x224x224".
std::string describe(ElementType type, const Shape &shape);

/// Calls `visit` with a zero of the C++ type for `type`. Returns false if there
/// is none.
template <typename Visit>
bool visitType(ElementType type, Visit visit) {
  auto tryTypes = [&](char kind, auto... zeros) {
    return type.kind == kind &&
           ((type.bytes == sizeof(zeros) && (visit(zeros), true)) || ...);
  };
  return tryTypes('f', Half{}, float{}, double{}) ||
         tryTypes('i', int8_t{}, int16_t{}, int32_t{}, int64_t{}) ||
         tryTypes('u', uint8_t{}, uint16_t{}, uint32_t{}, uint64_t{});
}

template <typename T>
T load(std::span<const uint8_t> data, size_t index) {
  T value;
  std::memcpy(&value, &data[index * sizeof(T)], sizeof(T));
  return value;
}

template <typename T>
void store(std::span<uint8_t> data, size_t index, T value) {
  std::memcpy(&data[index * sizeof(T)], &value, sizeof(T));
}

/// Turns what `body` throws into false and a message.
template <typename Body>
bool capture(std::string &error, Body body) noexcept {
  try {
    body();
    return true;
  } catch (const std::bad_alloc &) {
    error = "out of memory";
  } catch (const std::exception &exception) {
    error = exception.what();
  }
  return false;
}

} // namespace convc::runtime::npy

#endif // CONVC_LIB_RUNTIME_NPY_ARRAY_H
