//===- Device.cpp - OpenGL ES devices -------------------------------------===//

#include "GLES/Device.h"

#include "Error.h"
#include "GLES/Executor.h"
#include "GLES/Requirements.h"

#include <algorithm>
#include <array>

using namespace convc;
using namespace convc::runtime;
using gles::gl;

static std::string getString(GLenum name) {
  const GLubyte *text = gl().glGetString(name);
  return text ? reinterpret_cast<const char *>(text) : "";
}

static int64_t getInteger(GLenum name) {
  GLint64 value = 0;
  gl().glGetInteger64v(name, &value);
  return value;
}

/// Returns the x axis of a limit that has three.
static GLint getFirst(GLenum name) {
  GLint value = 0;
  gl().glGetIntegeri_v(name, 0, &value);
  return value;
}

gles::Device::Device() : current(Current::get()) {
  info.backend = schema::Backend::GLES;
  // NVIDIA appends the bus and the host's instruction set, after slashes.
  info.name = getString(GL_RENDERER);
  info.vendor = getString(GL_VENDOR);
  if (info.vendor.starts_with("NVIDIA"))
    info.name = info.name.substr(0, info.name.find('/'));
  info.platform = info.version = info.driver = getString(GL_VERSION);
  if (!info.version.starts_with("OpenGL ES ") || info.version < "OpenGL ES 3.1")
    fail(CONVC_NO_DEVICE, "'", info.name, "' has only ", info.version);

  info.type = "gpu";
  for (const char *software : {"llvmpipe", "softpipe", "SwiftShader"})
    if (info.name.find(software) != std::string::npos)
      info.type = "cpu";
  info.extensions = splitWords(getString(GL_EXTENSIONS));
  info.maxWorkgroupSize =
      std::min<int64_t>(getInteger(GL_MAX_COMPUTE_WORK_GROUP_INVOCATIONS),
                        getFirst(GL_MAX_COMPUTE_WORK_GROUP_SIZE));
  info.localMemoryBytes = getInteger(GL_MAX_COMPUTE_SHARED_MEMORY_SIZE);
  info.maxStorageBlocks =
      std::min(getInteger(GL_MAX_COMPUTE_SHADER_STORAGE_BLOCKS),
               getInteger(GL_MAX_SHADER_STORAGE_BUFFER_BINDINGS));
  // Some drivers sign-extend a size of 2 GiB or more.
  int64_t blockBytes = getInteger(GL_MAX_SHADER_STORAGE_BLOCK_SIZE);
  info.maxBlockBytes = blockBytes > 0 ? blockBytes : INT32_MAX;
  // A CPU's timers see only what it rasterises. A driver may also list the
  // extension, and count with no bits at all.
  if (info.type == "gpu" && supports("GL_EXT_disjoint_timer_query"))
    if (auto query = gl().find<PFNGLGETQUERYIVEXTPROC>("glGetQueryivEXT"))
      query(GL_TIME_ELAPSED_EXT, GL_QUERY_COUNTER_BITS_EXT, &timerBits);
  maxGroups = getFirst(GL_MAX_COMPUTE_WORK_GROUP_COUNT);
  storageAlignment = std::max<size_t>(
      getInteger(GL_SHADER_STORAGE_BUFFER_OFFSET_ALIGNMENT), kBufferAlignment);
  uniformAlignment = std::max<size_t>(
      getInteger(GL_UNIFORM_BUFFER_OFFSET_ALIGNMENT), kBufferAlignment);
}

bool gles::Device::supports(std::string_view feature) const {
  if (feature == "opengl_es_3_1" || feature == kRangesFeature)
    return true;
  // llvmpipe silently leaves an invocation's loops after 65535 iterations in
  // all.
  if (feature == "long_loops")
    return !info.name.starts_with("llvmpipe");
  return std::ranges::find(info.extensions, feature) != info.extensions.end();
}

std::unique_ptr<Executor>
gles::Device::createExecutor(const Plan &plan,
                             const convc_session_options &options,
                             const runtime::Executor *sibling) const {
  checkRequirements(plan, *this);
  return std::make_unique<Executor>(plan, *this, options,
                                    getSibling<Executor>(sibling, *this));
}

/// Returns a display for each device, where EGL can list them. Those need no
/// window system, and neither does the default display of a phone.
static std::vector<EGLDisplay> listDisplays() {
  const char *extensions = gl().eglQueryString(EGL_NO_DISPLAY, EGL_EXTENSIONS);
  std::vector<EGLDisplay> displays;
  if (extensions &&
      std::string_view(extensions).find("EGL_EXT_platform_device") !=
          std::string::npos) {
    std::array<EGLDeviceEXT, 32> devices{};
    EGLint count = 0;
    gl().find<PFNEGLQUERYDEVICESEXTPROC>("eglQueryDevicesEXT")(
        devices.size(), devices.data(), &count);
    for (EGLDeviceEXT device : std::span(devices).first(count))
      displays.push_back(gl().find<PFNEGLGETPLATFORMDISPLAYEXTPROC>(
          "eglGetPlatformDisplayEXT")(EGL_PLATFORM_DEVICE_EXT, device,
                                      nullptr));
  }
  if (displays.empty())
    displays.push_back(gl().eglGetDisplay(EGL_DEFAULT_DISPLAY));
  return displays;
}

void gles::appendDevices(DeviceList &devices) {
  std::string reason = "EGL has no display that starts";
  // A display is never terminated, since the application may have it too.
  for (EGLDisplay display : listDisplays()) {
    if (!gl().eglInitialize(display, nullptr, nullptr))
      continue;
    try {
      Context context(display, nullptr);
      Context::Scope scope(context);
      devices.push_back(std::make_unique<Device>());
    } catch (const Error &error) {
      reason = error.what();
    }
  }
  if (devices.empty())
    fail(CONVC_NO_DEVICE, "no OpenGL ES 3.1 device found (", reason,
         "); install your GPU vendor's driver, or Mesa to run on the CPU (on "
         "Debian or Ubuntu: 'apt install libegl-mesa0 libgl1-mesa-dri')");
}
