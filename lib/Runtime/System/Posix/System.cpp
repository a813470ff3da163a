//===- System.cpp - Files and libraries on POSIX --------------------------===//

#include "convc/Runtime/System.h"

#include "Error.h"
#include "Storage.h"

#include <dlfcn.h>
#include <fcntl.h>
#include <sys/mman.h>
#include <sys/stat.h>
#include <unistd.h>

#include <cerrno>
#include <cstdlib>
#include <system_error>

using namespace convc;
using namespace convc::runtime;

std::optional<std::string> runtime::getEnvironment(const char *name) {
  if (const char *value = std::getenv(name))
    return value;
  return std::nullopt;
}

std::string runtime::getUserCacheFolder() {
  for (auto [variable, below] :
       {std::pair("XDG_CACHE_HOME", ""), {"HOME", "/.cache"}})
    if (const char *base = std::getenv(variable); base && *base == '/')
      return concat(base, below);
  return "";
}

std::error_code runtime::createFile(const std::string &path,
                                    std::string_view bytes, Readers readers) {
  int descriptor = open(path.c_str(), O_WRONLY | O_CREAT | O_EXCL | O_CLOEXEC,
                        readers == Readers::Owner ? 0600 : 0666);
  if (descriptor < 0)
    return {errno, std::generic_category()};
  while (!bytes.empty()) {
    ssize_t count = write(descriptor, bytes.data(), bytes.size());
    if (count <= 0)
      break;
    bytes.remove_prefix(count);
  }
  if (close(descriptor) == 0 && bytes.empty())
    return {};
  std::error_code error(errno, std::generic_category());
  removeFile(path);
  return error;
}

void runtime::removeFile(const std::string &path) { unlink(path.c_str()); }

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

static const char *takeLoaderError() {
  const char *error = dlerror();
  return error ? error : "the loader gives no reason";
}

void *runtime::openLibrary(const std::string &name, std::string &reason) {
  constexpr int kFlags = RTLD_NOW | RTLD_LOCAL;
  if (void *library = dlopen(name.empty() ? nullptr : name.c_str(), kFlags))
    return library;
  reason = takeLoaderError();

  // Android keeps vendors' libraries in a linker namespace of their own, sphal,
  // which a process may reach only through this function.
  void *support = dlopen("libvndksupport.so", kFlags);
  auto *openInSphal = reinterpret_cast<void *(*)(const char *, int)>(
      dlsym(support ? support : RTLD_DEFAULT, "android_load_sphal_library"));
  if (!openInSphal)
    return nullptr;
  dlerror(); // Forgets any failure above.
  void *library = openInSphal(name.c_str(), kFlags);
  if (!library)
    reason += concat("; in the vendor's namespace: ", takeLoaderError());
  return library;
}

void *runtime::findFunction(void *library, const char *name) {
  return dlsym(library, name);
}

bool runtime::keepForThread(std::exception_ptr error) noexcept {
  static thread_local std::exception_ptr kept;
  kept = std::move(error);
  return true;
}
