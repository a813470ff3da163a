//===- Checksum.h - The hash that ends a file -----------------------------===//

#ifndef CONVC_LIB_RUNTIME_CHECKSUM_H
#define CONVC_LIB_RUNTIME_CHECKSUM_H

#include <cstdint>
#include <span>
#include <string_view>

namespace convc::runtime {

inline constexpr size_t kChecksumBytes = sizeof(uint64_t);

/// Returns the XXH64 of `bytes`.
uint64_t hashBytes(std::string_view bytes, uint64_t seed);

/// Returns the last bytes of `file`, which must be long enough to have them.
uint64_t getStoredChecksum(std::span<const uint8_t> file);

/// Returns whether `file` ends in the hash of all that comes before.
bool hasValidChecksum(std::span<const uint8_t> file, uint64_t seed = 0);

} // namespace convc::runtime

#endif // CONVC_LIB_RUNTIME_CHECKSUM_H
