//===- Npy.cpp - Reading and writing a port as an .npy file ---------------===//

#include "convc/Runtime/Npy.h"

#include "Error.h"
#include "Npy/Header.h"
#include "Ports.h"
#include "convc/Runtime/System.h"

#include <algorithm>
#include <cerrno>
#include <cmath>
#include <filesystem>
#include <fstream>
#include <numeric>
#include <system_error>
#include <utility>

using namespace convc;
using namespace convc::runtime;
using namespace convc::runtime::npy;

/// Recognises the usual mistakes behind a wrong shape.
static std::string adviseOnShape(const Shape &expected, Shape found) {
  std::string advice;
  if (found.size() + 1 == expected.size() && expected.front() == 1) {
    found.insert(found.begin(), 1);
    advice = "; it lacks the batch axis: use array[None]";
  }
  if (found == expected)
    return advice;
  if (found.size() == 4) {
    if (expected == Shape{found[0], found[3], found[1], found[2]})
      return advice + "; it looks like NHWC, and the model takes NCHW: use "
                      "array.transpose(0, 3, 1, 2)";
    if (expected == Shape{found[0], found[2], found[3], found[1]})
      return advice + "; it looks like NCHW, and the model takes NHWC: use "
                      "array.transpose(0, 2, 3, 1)";
  }
  return "; give an array of that shape, or recompile with --input-shape";
}

static std::string adviseOnRanges(const convc_port &port, const Shape &found) {
  // A mistake in the order of the axes shows against the shape that was meant.
  Shape meant = found;
  if (meant.size() + 1 == port.rank)
    meant.insert(meant.begin(), 1);
  else if (meant.size() == 4)
    std::rotate(meant.begin() + 1, meant.end() - 1, meant.end());
  return takesShape(port, meant)
             ? adviseOnShape(meant, found)
             : "; resize it, or recompile with a range that holds it";
}

static void checkMatch(const Header &header, const convc_port &port) {
  ElementType type = getElementType(port);
  std::string advice;
  if (!takesShape(port, header.shape))
    advice = port.steps ? adviseOnRanges(port, header.shape)
                        : adviseOnShape(getShape(port), header.shape);
  if (header.type.isFloat() != type.isFloat())
    advice += concat("; scale the values as the model expects, then use "
                     "array.astype('",
                     type.getName(), "')");
  if (!advice.empty())
    fail(CONVC_INVALID_ARGUMENT, "expected ", describeType(port), ", found ",
         describe(header.type, header.shape), advice);
}

static void swapBytes(std::span<uint8_t> data, size_t elementBytes) {
  for (size_t start = 0; start < data.size(); start += elementBytes)
    std::ranges::reverse(data.subspan(start, elementBytes));
}

static std::vector<uint8_t> toRowMajor(std::span<const uint8_t> data,
                                       const Header &header) {
  size_t bytes = header.type.bytes;
  std::vector<uint8_t> reordered(data.size());
  for (size_t source = 0; source < data.size() / bytes; ++source) {
    // The first axis is the fastest in the source, and the slowest after it.
    size_t rest = source, target = 0;
    for (int64_t extent : header.shape) {
      target = target * extent + rest % extent;
      rest /= extent;
    }
    std::memcpy(&reordered[target * bytes], &data[source * bytes], bytes);
  }
  return reordered;
}

/// A float may be rounded, but may not become infinite.
template <typename To, typename From>
static bool fits(From value) {
  if constexpr (std::integral<To>)
    return std::in_range<To>(value);
  else
    return std::isinf(static_cast<double>(value)) ==
           std::isinf(static_cast<double>(static_cast<To>(value)));
}

static std::vector<uint8_t> convert(std::span<const uint8_t> data,
                                    ElementType from, ElementType to) {
  size_t count = data.size() / from.bytes;
  std::vector<uint8_t> converted(count * to.bytes);
  visitType(from, [&]<typename From>(From) {
    visitType(to, [&]<typename To>(To) {
      if constexpr (std::integral<From> == std::integral<To>) {
        for (size_t i = 0; i < count; ++i) {
          auto value = load<From>(data, i);
          if (!fits<To>(value))
            fail(CONVC_INVALID_ARGUMENT, "element ", i, " does not fit ",
                 to.getName(), "; scale the values as the model expects");
          store(converted, i, static_cast<To>(value));
        }
      }
    });
  });
  return converted;
}

static std::ifstream openArray(const std::string &path) {
  std::ifstream file(toPath(path), std::ios::binary);
  if (!file)
    fail(CONVC_IO_ERROR, std::generic_category().message(errno));
  if (std::filesystem::is_directory(toPath(path)))
    fail(CONVC_IO_ERROR, "it is a folder");
  return file;
}

static std::vector<uint8_t> readArray(std::istream &file,
                                      const convc_port &port, Shape *shape) {
  // The port bounds the allocation, so a damaged header cannot make it huge.
  Header header = readHeader(file);
  checkMatch(header, port);
  if (shape)
    *shape = header.shape;
  std::vector<uint8_t> data(
      std::accumulate(header.shape.begin(), header.shape.end(),
                      header.type.bytes, std::multiplies()));
  if (!file.read(reinterpret_cast<char *>(data.data()), std::ssize(data)))
    fail(CONVC_INVALID_ARGUMENT, "it is truncated: expected ", data.size(),
         " bytes of elements, found ", file.gcount(),
         "; save it again with numpy.save");

  if (header.isBigEndian)
    swapBytes(data, header.type.bytes);
  if (header.isFortranOrder)
    data = toRowMajor(data, header);
  if (header.type != getElementType(port))
    data = convert(data, header.type, getElementType(port));
  return data;
}

/// Says which array `error` is about, and returns false.
static bool blame(const std::string &path, const convc_port &port,
                  std::string &error) {
  error = concat("cannot read '", path, "' as '", port.name, "': ", error);
  return false;
}

bool runtime::readNpy(std::istream &file, const std::string &path,
                      const convc_port &port, std::vector<uint8_t> &data,
                      std::string &error, Shape *shape) noexcept {
  return capture(error, [&] { data = readArray(file, port, shape); }) ||
         blame(path, port, error);
}

bool runtime::readNpy(const std::string &path, const convc_port &port,
                      std::vector<uint8_t> &data, std::string &error,
                      Shape *shape) noexcept {
  std::ifstream file;
  return capture(error, [&] { file = openArray(path); })
             ? readNpy(file, path, port, data, error, shape)
             : blame(path, port, error);
}

bool runtime::readNpyShape(const std::string &path, std::vector<int64_t> &shape,
                           std::string &error) noexcept {
  return capture(error, [&] {
    std::ifstream file = openArray(path);
    shape = readHeader(file).shape;
  });
}

bool runtime::readNpyShape(std::istream &file, std::vector<int64_t> &shape,
                           std::string &error) noexcept {
  return capture(error, [&] { shape = readHeader(file).shape; });
}

bool runtime::convertArray(ArrayView &array, const convc_port &port,
                           std::vector<uint8_t> &storage,
                           std::string &error) noexcept {
  return capture(error, [&] {
    ElementType type{array.kind, array.elementBytes};
    checkMatch({type, array.shape}, port);
    if (type != getElementType(port))
      array.data = storage = convert(array.data, type, getElementType(port));
  });
}

bool runtime::writeNpy(const std::string &path, const convc_port &port,
                       std::span<const uint8_t> data,
                       std::string &error) noexcept {
  auto write = [&] {
    std::string header = formatHeader(getElementType(port), getShape(port));
    std::ofstream file(toPath(path), std::ios::binary);
    file << header;
    file.write(reinterpret_cast<const char *>(data.data()), std::ssize(data));
    file.close();
    if (!file)
      fail(CONVC_IO_ERROR, std::generic_category().message(errno));
  };
  if (capture(error, write))
    return true;
  error = concat("cannot write '", path, "': ", error);
  return false;
}
