//===- Checksum.cpp - The hash that ends a file ---------------------------===//

#include "Checksum.h"

#define XXH_INLINE_ALL
#include <xxhash.h>

#include <cstring>

using namespace convc;

uint64_t runtime::hashBytes(std::string_view bytes, uint64_t seed) {
  return XXH64(bytes.data(), bytes.size(), seed);
}

uint64_t runtime::getStoredChecksum(std::span<const uint8_t> file) {
  uint64_t stored = 0;
  std::memcpy(&stored, file.last(kChecksumBytes).data(), kChecksumBytes);
  return stored;
}

bool runtime::hasValidChecksum(std::span<const uint8_t> file, uint64_t seed) {
  return file.size() >= kChecksumBytes &&
         XXH64(file.data(), file.size() - kChecksumBytes, seed) ==
             getStoredChecksum(file);
}
