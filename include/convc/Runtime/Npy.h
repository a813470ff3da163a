//===- Npy.h - A port's data on the host, and .npy files ------------------===//
//
// Nothing here throws: a function that fails returns false and sets `error`.
//
//===----------------------------------------------------------------------===//

#ifndef CONVC_RUNTIME_NPY_H
#define CONVC_RUNTIME_NPY_H

#include "convc/Runtime/convc.h"

#include <iosfwd>
#include <span>
#include <string>
#include <vector>

namespace convc::runtime {

/// Reads the array at `path` as the `port.bytes` bytes that `port` takes.
/// Converts the order, the byte order, one float type to another, and one
/// integer type to another, as long as every value fits. Where the port has a
/// range, they may be fewer, and `shape` receives the array's.
[[nodiscard]] bool readNpy(const std::string &path, const convc_port &port,
                           std::vector<uint8_t> &data, std::string &error,
                           std::vector<int64_t> *shape = nullptr) noexcept;

/// The same, from the start of `file`, which messages call `path`.
[[nodiscard]] bool readNpy(std::istream &file, const std::string &path,
                           const convc_port &port, std::vector<uint8_t> &data,
                           std::string &error,
                           std::vector<int64_t> *shape = nullptr) noexcept;

/// Reads the shape of the array at `path`, or at the start of `file`.
[[nodiscard]] bool readNpyShape(const std::string &path,
                                std::vector<int64_t> &shape,
                                std::string &error) noexcept;
[[nodiscard]] bool readNpyShape(std::istream &file, std::vector<int64_t> &shape,
                                std::string &error) noexcept;

/// A row-major array in the host's byte order. Its type is spelled as in NumPy:
/// "f4" is the kind 'f' with four bytes.
struct ArrayView {
  char kind;
  size_t elementBytes;
  std::vector<int64_t> shape;
  std::span<const uint8_t> data;
};

/// Checks `array` as `readNpy` checks a file. Where its type is not the port's,
/// converts it into `storage`, and points its data there.
[[nodiscard]] bool convertArray(ArrayView &array, const convc_port &port,
                                std::vector<uint8_t> &storage,
                                std::string &error) noexcept;

/// Writes `data`, which holds `port.bytes` bytes, straight to `path`.
[[nodiscard]] bool writeNpy(const std::string &path, const convc_port &port,
                            std::span<const uint8_t> data,
                            std::string &error) noexcept;

/// Makes values that depend on `seed` alone: floats in [-1, 1], 8-bit integers
/// over their whole range, and wider ones, which may be indices, 0 or 1.
[[nodiscard]] bool fillRandom(const convc_port &port, uint64_t seed,
                              std::vector<uint8_t> &data,
                              std::string &error) noexcept;

/// The data of one input, in its port's type.
struct Input {
  std::vector<int64_t> shape;
  std::vector<uint8_t> data;
};

/// Reads all of a plan's inputs from `--input` arguments, each FILE or
/// NAME=FILE. With `allowRandom`, no arguments mean seeded random inputs,
/// of the largest shapes.
[[nodiscard]] bool readInputs(const convc_plan *plan,
                              const std::vector<std::string> &arguments,
                              bool allowRandom, std::vector<Input> &inputs,
                              std::string &error) noexcept;

/// Finds the variant of `plan` whose shapes those same arguments have.
[[nodiscard]] bool findVariant(const convc_plan *plan,
                               const std::vector<std::string> &arguments,
                               size_t &index, std::string &error) noexcept;

/// Returns whether a dispatch of `plan` computes in halves, or stores some.
bool hasHalves(const convc_plan *plan) noexcept;

/// For a plan that `hasHalves`, returns a warning if it gave a NaN or an
/// infinity for finite inputs; otherwise an empty string. `arrays` are the
/// inputs and then the outputs of a run.
std::string
describeOverflow(const convc_plan *plan,
                 std::span<const std::span<const uint8_t>> arrays) noexcept;

/// Returns the product of the port's extents.
size_t countElements(const convc_port &port) noexcept;

/// Returns the element at a row-major `index` of the port's `data`.
double getElement(const convc_port &port, std::span<const uint8_t> data,
                  size_t index) noexcept;

/// Spells the type and shape, as in "float32 1x3x224x224".
std::string describeType(const convc_port &port) noexcept;

} // namespace convc::runtime

#endif // CONVC_RUNTIME_NPY_H
