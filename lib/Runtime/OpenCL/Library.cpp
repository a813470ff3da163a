//===- Library.cpp - OpenCL, loaded at run time ---------------------------===//

#include "OpenCL/Library.h"

#include "Error.h"
#include "convc/Runtime/System.h"

#include <cerrno>
#include <cstring>
#include <optional>

using namespace convc::runtime;
using namespace convc::runtime::opencl;

#if defined(_WIN32)
static constexpr const char *kLibraryNames[] = {"OpenCL.dll"};
#elif defined(__APPLE__)
static constexpr const char *kLibraryNames[] = {
    "/System/Library/Frameworks/OpenCL.framework/OpenCL"};
#else
#ifdef __LP64__
#define LIB "lib64"
#else
#define LIB "lib"
#endif

/// The ICD loader, then where vendors put a driver that has no loader.
static constexpr const char *kLibraryNames[] = {
    "libOpenCL.so.1",
    "libOpenCL.so",
    "libOpenCL-pixel.so",
    "libOpenCL-car.so",
    "libGLES_mali.so",
    "libmali.so",
    "libPVROCL.so",
    "/vendor/" LIB "/libOpenCL.so",
    "/vendor/" LIB "/egl/libGLES_mali.so",
    "/vendor/" LIB "/libPVROCL.so",
    "/system/vendor/" LIB "/libOpenCL.so",
    "/system/vendor/" LIB "/egl/libGLES_mali.so",
    "/system/" LIB "/libOpenCL.so"};
#endif

template <typename Function>
static Function *findSymbol(void *handle, const char *name) {
  return reinterpret_cast<Function *>(findFunction(handle, name));
}

/// Opens a library, and looks up every function. On failure, sets `reason`.
static std::optional<Library> tryLibrary(const std::string &name,
                                         std::string &reason) {
  void *handle = openLibrary(name, reason);
  if (!handle)
    return std::nullopt;
  // A Pixel's library has to be switched on, and then hands out its functions.
  if (auto *enable = findSymbol<void()>(handle, "enableOpenCL"))
    enable();
  auto *load = findSymbol<void *(const char *)>(handle, "loadOpenCLPointer");

  Library library{};
  const char *missing = nullptr;
  auto find = [&](const char *symbol) {
    void *function = load ? load(symbol) : findFunction(handle, symbol);
    if (!function && !missing)
      missing = symbol;
    return function;
  };
#define RESOLVE(name)                                                          \
  library.name = reinterpret_cast<decltype(library.name)>(find(#name));
  CONVC_OPENCL_FUNCTIONS(RESOLVE)
#undef RESOLVE
  if (!missing)
    return library;
  reason = concat("it lacks ", missing, ", so it is not OpenCL 1.2");
  return std::nullopt;
}

static Library loadLibrary() {
  std::string reason;
  if (std::string name = getEnvironment("CONVC_OPENCL_LIBRARY").value_or("");
      !name.empty()) {
    if (std::optional<Library> library = tryLibrary(name, reason))
      return *library;
    fail(CONVC_NO_DEVICE, "cannot load the OpenCL library '", name,
         "' that CONVC_OPENCL_LIBRARY names: ", reason);
  }

  // An application's objects belong to the library that it links, and a tool
  // such as Oclgrind preloads its own.
  if (std::optional<Library> library = tryLibrary("", reason))
    return *library;

  // A loader may be installed beside a driver that it does not know.
  std::optional<Library> withoutPlatforms;
  std::string attempts, faults;
  for (const char *name : kLibraryNames) {
    if (std::optional<Library> library = tryLibrary(name, reason)) {
      cl_uint platforms = 0;
      if (library->clGetPlatformIDs(0, nullptr, &platforms) == CL_SUCCESS &&
          platforms != 0)
        return *library;
      if (!withoutPlatforms)
        withoutPlatforms = library;
      continue;
    }
    // The C library's message may itself start with the name.
    std::string label = concat(name, ": ");
    bool isAbsent =
        reason.starts_with(label) && reason.ends_with(std::strerror(ENOENT));
    if (!reason.starts_with(label))
      reason.insert(0, label);
    attempts += "\n  " + reason;
    if (!isAbsent)
      faults += ". Cannot load " + reason;
  }
  if (withoutPlatforms) {
    withoutPlatforms->faults = faults;
    return *withoutPlatforms;
  }
  fail(CONVC_NO_DEVICE,
       "no OpenCL library found; install your GPU vendor's OpenCL driver and "
       "the ICD loader (on Debian or Ubuntu: 'apt install "
       "ocl-icd-libopencl1'), or set CONVC_OPENCL_LIBRARY to the driver's "
       "path. An Android application must name libOpenCL.so, "
       "libOpenCL-pixel.so and libvndksupport.so in <uses-native-library>. The "
       "libraries that were tried:",
       attempts);
}

Library &opencl::cl() {
  static Library library = loadLibrary();
  return library;
}
