//===- Storage.cpp - Bytes that do not change -----------------------------===//

#include "Storage.h"

#include "Error.h"

#include <fcntl.h>
#include <sys/mman.h>
#include <sys/stat.h>
#include <unistd.h>

#include <cerrno>
#include <system_error>
#include <vector>

using namespace convc::runtime;

namespace {
struct OpenFile {
  // Without O_NONBLOCK, opening a pipe would wait for a writer.
  explicit OpenFile(const std::string &path)
      : descriptor(open(path.c_str(), O_RDONLY | O_CLOEXEC | O_NONBLOCK)) {}
  OpenFile(const OpenFile &) = delete;
  OpenFile &operator=(const OpenFile &) = delete;
  ~OpenFile() {
    if (descriptor >= 0)
      close(descriptor);
  }

  int descriptor;
};
} // namespace

Storage Storage::mapFile(const std::string &path) {
  OpenFile file(path);
  struct stat status{};
  if (file.descriptor < 0 || fstat(file.descriptor, &status) != 0)
    fail(CONVC_IO_ERROR, std::generic_category().message(errno));
  if (!S_ISREG(status.st_mode))
    fail(CONVC_IO_ERROR, S_ISDIR(status.st_mode) ? "it is a folder"
                                                 : "it is not a regular file");

  // An empty file cannot be mapped.
  auto size = static_cast<size_t>(status.st_size);
  if (size == 0)
    return {};

  void *address =
      mmap(nullptr, size, PROT_READ, MAP_PRIVATE, file.descriptor, 0);
  if (address == MAP_FAILED)
    fail(CONVC_IO_ERROR, std::generic_category().message(errno));
  return {{static_cast<const uint8_t *>(address), size},
          {address, [size](void *start) { munmap(start, size); }}};
}

Storage Storage::copy(std::span<const uint8_t> bytes) {
  auto copy =
      std::make_shared<std::vector<uint8_t>>(bytes.begin(), bytes.end());
  return {*copy, copy};
}
