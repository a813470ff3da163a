//===- Library.cpp - EGL and OpenGL ES, loaded at run time ----------------===//

#include "GLES/Library.h"

#include "Error.h"
#include "convc/Runtime/System.h"

using namespace convc::runtime;
using namespace convc::runtime::gles;

static void *openEgl() {
  std::string name = getEnvironment("CONVC_EGL_LIBRARY").value_or(""), reason;
#ifdef __ANDROID__
  const char *usual = "libEGL.so";
#else
  const char *usual = "libEGL.so.1";
#endif
  if (void *handle = openLibrary(name.empty() ? usual : name, reason))
    return handle;
  fail(CONVC_NO_DEVICE, "no EGL library found (", reason,
       "); install your GPU vendor's OpenGL ES driver and the EGL loader (on "
       "Debian or Ubuntu: 'apt install libegl1'), or set CONVC_EGL_LIBRARY to "
       "the library's path");
}

static Library loadLibrary() {
  void *handle = openEgl();
  Library library{};
  // EGL's functions are in the library, and it looks up those of OpenGL ES.
  auto find = [&](const char *symbol) {
    void *function = symbol[0] == 'e' ? findFunction(handle, symbol)
                                      : library.find<void *>(symbol);
    if (!function)
      fail(CONVC_NO_DEVICE, "the EGL library lacks ", symbol,
           ", so it has no OpenGL ES 3.1; update the driver, and check "
           "CONVC_EGL_LIBRARY if it is set");
    return function;
  };
#define RESOLVE(name)                                                          \
  library.name = reinterpret_cast<decltype(library.name)>(find(#name));
  CONVC_EGL_FUNCTIONS(RESOLVE)
  CONVC_GLES_FUNCTIONS(RESOLVE)
#undef RESOLVE
  return library;
}

Library &gles::gl() {
  static Library library = loadLibrary();
  return library;
}

void gles::check(std::string_view action) {
  GLenum code = gl().glGetError();
  if (code == GL_OUT_OF_MEMORY)
    fail(CONVC_OUT_OF_MEMORY, "cannot ", action,
         ": the device is out of memory");
  if (code != GL_NO_ERROR)
    fail(CONVC_DEVICE_ERROR, "cannot ", action, ": OpenGL ES error ", code);
}
