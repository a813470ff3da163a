//===- Storage.h - Bytes that do not change -------------------------------===//

#ifndef CONVC_LIB_RUNTIME_STORAGE_H
#define CONVC_LIB_RUNTIME_STORAGE_H

#include <cstdint>
#include <memory>
#include <span>
#include <string>
#include <vector>

namespace convc::runtime {

/// The contents of a plan or of a cache entry. Copies share the bytes.
struct Storage {
  /// Throws an Error that gives the reason, but does not name the file.
  static Storage mapFile(const std::string &path);
  static Storage copy(std::span<const uint8_t> bytes) {
    auto copy =
        std::make_shared<std::vector<uint8_t>>(bytes.begin(), bytes.end());
    return {*copy, copy};
  }

  std::span<const uint8_t> bytes;
  /// Keeps `bytes` alive; null where the application does.
  std::shared_ptr<const void> owner;
};

} // namespace convc::runtime

#endif // CONVC_LIB_RUNTIME_STORAGE_H
