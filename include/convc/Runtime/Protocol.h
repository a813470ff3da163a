//===- Protocol.h - How the tuner talks to a worker -----------------------===//
//
// A worker is `convc-run --serve`. It writes its greeting, a line that may
// follow any other text, and then answers each message on its standard input
// with one on its standard output. A message is a `Header` and its payload.
//
// The worker includes this file, so it uses nothing of LLVM.
//
//===----------------------------------------------------------------------===//

#ifndef CONVC_RUNTIME_PROTOCOL_H
#define CONVC_RUNTIME_PROTOCOL_H

#include <array>
#include <bit>
#include <cmath>
#include <cstdint>
#include <cstring>
#include <span>
#include <string>
#include <string_view>

namespace convc::protocol {

static_assert(std::endian::native == std::endian::little,
              "numbers travel as they are in memory");

/// The greeting is these two and a newline.
constexpr std::string_view kGreeting = "convc-worker ", kVersion = "1";

/// Each request is described as "its payload -> that of its reply".
enum class Kind : uint32_t {
  /// A device's selector -> its description, in JSON.
  Open,
  /// A plan -> nothing. Builds it, and fills its inputs by `fillPattern`.
  /// Integers of 32 and 64 bits stay zero.
  Load,
  /// `Repeats` -> the microseconds of each dispatch, as doubles.
  Profile,
  /// `Repeats` -> the microseconds of a whole run, as a double.
  Time,
  /// An output's number, as a uint64_t -> its `Sketch`.
  Sketch,
  /// The replies: what the request asked for, or a message.
  Done,
  Failed,
  /// A plan -> what `findWorkgroupLimit` gives, as a uint64_t. It goes only to
  /// a worker whose device has "kernel_limits", since older ones lack it.
  Limit
};

struct Header {
  Kind kind;
  /// A worker that takes longer ends itself, since the tuner cannot kill one
  /// on another machine.
  uint32_t seconds;
  /// The length of the payload.
  uint64_t bytes;
};

/// After one run to warm up, as many as fit both limits, but at least one.
struct Repeats {
  uint32_t runs, milliseconds;
};

/// Returns the bytes of `value`.
template <typename T>
std::string encode(const T &value) {
  return {reinterpret_cast<const char *>(&value), sizeof(T)};
}

/// Returns false if `bytes` is not a `T`.
template <typename T>
bool decode(std::string_view bytes, T &value) {
  if (bytes.size() == sizeof(T))
    std::memcpy(&value, bytes.data(), bytes.size());
  return bytes.size() == sizeof(T);
}

/// Returns 32 bits that look unrelated to `value`.
inline uint32_t scramble(uint64_t value) {
  value = (value + 1) * 0x9E3779B97F4A7C15;
  return ((value ^ (value >> 29)) * 0xBF58476D1CE4E5B9) >> 32;
}

/// Fills `data` with noise that both sides can make, so that none travels:
/// floats from -1 to 1 if `isFloat`, or else bytes that are finite as halves.
inline void fillPattern(std::span<char> data, bool isFloat, uint64_t seed) {
  seed <<= 40;
  if (!isFloat) {
    for (char &byte : data)
      byte = static_cast<char>(scramble(seed++) & 0xBF);
    return;
  }
  for (size_t i = 0; i + sizeof(float) <= data.size(); i += sizeof(float)) {
    float value = static_cast<float>(scramble(seed++)) * 0x1p-31F - 1;
    std::memcpy(&data[i], &value, sizeof(float));
  }
}

/// A count sketch. Every element contributes, and the distance between two
/// sketches is close to that between their tensors.
using Sketch = std::array<double, 256>;

inline void addSketch(Sketch &sum, const Sketch &term) {
  for (size_t i = 0; i < sum.size(); ++i)
    sum[i] += term[i];
}

/// Returns the sketch of the finite ones among the `count` numbers that
/// `getElement` gives.
template <typename GetElement>
Sketch makeSketch(size_t count, GetElement getElement) {
  Sketch sketch = {};
  for (size_t i = 0; i < count; ++i) {
    uint32_t bits = scramble(~i);
    if (double element = getElement(i); std::isfinite(element))
      sketch[(bits >> 1) % sketch.size()] += (bits % 2 * 2.0 - 1) * element;
  }
  return sketch;
}

} // namespace convc::protocol

#endif // CONVC_RUNTIME_PROTOCOL_H
