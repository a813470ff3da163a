//===- Storage.h - Bytes that do not change -------------------------------===//

#ifndef CONVC_LIB_RUNTIME_STORAGE_H
#define CONVC_LIB_RUNTIME_STORAGE_H

#include <cstdint>
#include <memory>
#include <span>
#include <string>

namespace convc::runtime {

struct Storage {
  /// Throws an Error whose message is only the reason.
  static Storage mapFile(const std::string &path);
  static Storage copy(std::span<const uint8_t> bytes);

  std::span<const uint8_t> bytes;
  /// Keeps `bytes` alive; null where the application does.
  std::shared_ptr<const void> owner;
};

} // namespace convc::runtime

#endif // CONVC_LIB_RUNTIME_STORAGE_H
