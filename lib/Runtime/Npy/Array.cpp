//===- Array.cpp - Element types and shapes of host arrays ----------------===//

#include "Npy/Array.h"

#include "Ports.h"

#include "Error.h"
#include "convc/Runtime/Npy.h"
#include "convc/Runtime/PlanFormat.h"

#include <random>

using namespace convc;
using namespace convc::runtime;
using namespace convc::runtime::npy;

std::string ElementType::getName() const {
  return concat(isFloat() ? "float" : kind == 'i' ? "int" : "uint", 8 * bytes);
}

ElementType npy::getElementType(const convc_port &port) {
  // The kind is the initial of NumPy's name.
  auto type = static_cast<schema::DataType>(port.dtype);
  return {getDataTypeName(type)[0], getElementBytes(type)};
}

std::string npy::describe(ElementType type, const Shape &shape) {
  return concat(type.getName(), " ", formatShape(shape));
}

std::string runtime::describeType(const convc_port &port) noexcept {
  return concat(getElementType(port).getName(), " ", formatShapes(port));
}

size_t runtime::countElements(const convc_port &port) noexcept {
  return port.bytes / getElementType(port).bytes;
}

double runtime::getElement(const convc_port &port,
                           std::span<const uint8_t> data,
                           size_t index) noexcept {
  double value = 0;
  visitType(getElementType(port), [&]<typename T>(T) {
    value = static_cast<double>(load<T>(data, index));
  });
  return value;
}

/// Maps random bits to a value. The standard distributions would differ from
/// one C++ library to the next.
template <typename T>
static T makeRandom(uint64_t bits) {
  if constexpr (std::integral<T>)
    return static_cast<T>(sizeof(T) == 1 ? bits : bits & 1);
  else
    return static_cast<T>(static_cast<float>(bits >> 40) * 0x1p-23f - 1);
}

bool runtime::fillRandom(const convc_port &port, uint64_t seed,
                         std::vector<uint8_t> &data,
                         std::string &error) noexcept {
  return capture(error, [&] {
    data.resize(port.bytes);
    std::mt19937_64 generator(seed);
    visitType(getElementType(port), [&]<typename T>(T) {
      for (size_t i = 0, count = countElements(port); i < count; ++i)
        store(data, i, makeRandom<T>(generator()));
    });
  });
}
