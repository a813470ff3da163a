//===- System.h - What the runtime asks of the system ---------------------===//
//
// For convc's own use. With Process.h and Storage::mapFile, this is all that
// differs between POSIX and Windows; lib/Runtime/System has a folder for each.
// Every string is in UTF-8 on Windows, and in the system's own bytes elsewhere.
//
//===----------------------------------------------------------------------===//

#ifndef CONVC_RUNTIME_SYSTEM_H
#define CONVC_RUNTIME_SYSTEM_H

#include <exception>
#include <filesystem>
#include <optional>
#include <string>
#include <string_view>
#include <system_error>

namespace convc::runtime {

inline std::filesystem::path toPath(std::string_view text) {
  return std::u8string(text.begin(), text.end());
}

inline std::string toString(const std::filesystem::path &path) {
  std::u8string text = path.u8string();
  return {text.begin(), text.end()};
}

/// Returns nothing for a variable that is not set.
std::optional<std::string> getEnvironment(const char *name);

/// Returns the folder for this user's caches, or an empty string.
std::string getUserCacheFolder();

enum class Readers { Owner, Default };

/// Writes a file that does not exist yet, and leaves none if that fails.
std::error_code createFile(const std::string &path, std::string_view bytes,
                           Readers readers);

/// Ignores any failure. A signal handler may call it.
void removeFile(const std::string &path);

/// Loads a shared library for good. The empty name stands for what the process
/// has loaded. On failure, returns null and sets `reason`.
void *openLibrary(const std::string &name, std::string &reason);

/// Returns null if `library` lacks the function.
void *findFunction(void *library, const char *name);

/// Keeps `error` alive until this thread ends or calls again. Returns false if
/// there is no memory for that.
bool keepForThread(std::exception_ptr error) noexcept;

} // namespace convc::runtime

#endif // CONVC_RUNTIME_SYSTEM_H
