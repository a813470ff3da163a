//===- System.cpp - Files and libraries on Windows ------------------------===//

#include "convc/Runtime/System.h"

#include "Error.h"
#include "Storage.h"

#include <windows.h>

#include <array>

using namespace convc;
using namespace convc::runtime;

/// Describes the thread's latest failure. std::system_category would use the
/// ANSI code page.
static std::string describeLastError() {
  DWORD code = GetLastError();
  std::array<wchar_t, 512> buffer{};
  FormatMessageW(FORMAT_MESSAGE_FROM_SYSTEM | FORMAT_MESSAGE_IGNORE_INSERTS,
                 nullptr, code, 0, buffer.data(), buffer.size(), nullptr);
  std::string text = toString(buffer.data());
  text.erase(text.find_last_not_of(". \r\n") + 1);
  return concat(text, " (error ", code, ")");
}

std::optional<std::string> runtime::getEnvironment(const char *name) {
  std::filesystem::path wideName = toPath(name);
  DWORD size = GetEnvironmentVariableW(wideName.c_str(), nullptr, 0);
  if (size == 0)
    return std::nullopt;
  std::wstring value(size, L'\0');
  GetEnvironmentVariableW(wideName.c_str(), value.data(), size);
  return toString(value.c_str());
}

std::string runtime::getUserCacheFolder() {
  return getEnvironment("LOCALAPPDATA").value_or("");
}

/// A file takes its readers from its folder.
std::error_code runtime::createFile(const std::string &path,
                                    std::string_view bytes, Readers) {
  HANDLE file = CreateFileW(toPath(path).c_str(), GENERIC_WRITE, 0, nullptr,
                            CREATE_NEW, FILE_ATTRIBUTE_NORMAL, nullptr);
  if (file == INVALID_HANDLE_VALUE)
    return {static_cast<int>(GetLastError()), std::system_category()};
  DWORD count = 0;
  WriteFile(file, bytes.data(), bytes.size(), &count, nullptr);
  if (CloseHandle(file) && count == bytes.size())
    return {};
  removeFile(path);
  return make_error_code(std::errc::io_error);
}

void runtime::removeFile(const std::string &path) {
  DeleteFileW(toPath(path).c_str());
}

/// Takes over a handle, or throws if the call that gave it failed.
static auto own(HANDLE handle) {
  if (!handle || handle == INVALID_HANDLE_VALUE)
    fail(CONVC_IO_ERROR, describeLastError());
  return std::unique_ptr<void, decltype(&CloseHandle)>(handle, CloseHandle);
}

Storage Storage::mapFile(const std::string &path) {
  if (std::error_code error; is_directory(toPath(path), error))
    fail(CONVC_IO_ERROR, "it is a folder");
  auto file =
      own(CreateFileW(toPath(path).c_str(), GENERIC_READ,
                      FILE_SHARE_READ | FILE_SHARE_WRITE | FILE_SHARE_DELETE,
                      nullptr, OPEN_EXISTING, FILE_ATTRIBUTE_NORMAL, nullptr));
  LARGE_INTEGER size{};
  if (GetFileType(file.get()) != FILE_TYPE_DISK ||
      !GetFileSizeEx(file.get(), &size))
    fail(CONVC_IO_ERROR, "it is not a regular file");

  // An empty file cannot be mapped.
  if (size.QuadPart == 0)
    return {};

  auto mapping = own(
      CreateFileMappingW(file.get(), nullptr, PAGE_READONLY, 0, 0, nullptr));
  void *address = MapViewOfFile(mapping.get(), FILE_MAP_READ, 0, 0, 0);
  if (!address)
    fail(CONVC_IO_ERROR, describeLastError());
  return {{static_cast<const uint8_t *>(address),
           static_cast<size_t>(size.QuadPart)},
          {address, UnmapViewOfFile}};
}

void *runtime::openLibrary(const std::string &name, std::string &reason) {
  if (name.empty())
    return GetModuleHandleW(nullptr);
  // A bare name is not looked for in the working folder, where anyone may have
  // put a library.
  std::filesystem::path path = toPath(name);
  DWORD flags = LOAD_LIBRARY_SEARCH_DEFAULT_DIRS;
  if (path.has_parent_path()) {
    path = absolute(path);
    flags |= LOAD_LIBRARY_SEARCH_DLL_LOAD_DIR;
  }
  HMODULE library = LoadLibraryExW(path.c_str(), nullptr, flags);
  if (!library)
    reason = describeLastError();
  return library;
}

void *runtime::findFunction(void *library, const char *name) {
  return reinterpret_cast<void *>(
      GetProcAddress(static_cast<HMODULE>(library), name));
}

namespace {
/// Each thread's exception. MinGW frees the memory of a `thread_local` before
/// it runs the destructor.
struct ExceptionSlot {
  static void WINAPI release(void *error) {
    delete static_cast<std::exception_ptr *>(error);
  }
  ~ExceptionSlot() { FlsFree(index); }

  DWORD index = FlsAlloc(release);
};
} // namespace

bool runtime::keepForThread(std::exception_ptr error) noexcept {
  static ExceptionSlot slot;
  void *earlier = FlsGetValue(slot.index);
  auto *kept = new (std::nothrow) std::exception_ptr(std::move(error));
  bool isKept = kept && FlsSetValue(slot.index, kept);
  ExceptionSlot::release(isKept ? earlier : kept);
  return isKept;
}
