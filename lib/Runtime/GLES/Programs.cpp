//===- Programs.cpp - Building a plan's shaders ---------------------------===//
//
// A saved binary is the driver's number for its format, and then its bytes.
//
//===----------------------------------------------------------------------===//

#include "GLES/Programs.h"

#include "Advice.h"
#include "BinaryCache.h"
#include "Error.h"
#include "Source.h"

#include <array>
#include <cstring>

using namespace convc;
using namespace convc::runtime;
using gles::gl;

gles::Programs::Programs(const schema::Plan &plan, const Device &device,
                         const convc_session_options &options,
                         std::shared_ptr<Context> context)
    : context(std::move(context)), deviceName(device.info.name) {
  key = getBinaryKey(plan, device.info, "");
  // The greatest number leaves the choice to the driver.
  if (device.supports("GL_KHR_parallel_shader_compile"))
    threads = options.build_threads != 0 ? options.build_threads : UINT32_MAX;
}

void gles::Programs::clear() {
  for (GLuint program : programs)
    gl().glDeleteProgram(program);
  for (GLuint shader : shaders)
    gl().glDeleteShader(shader);
  abandon();
}

static GLint query(GLuint program, GLenum property) {
  GLint value = 0;
  gl().glGetProgramiv(program, property, &value);
  return value;
}

void gles::Programs::requireLinked(const schema::Plan &plan) const {
  for (size_t i = 0; i < programs.size(); ++i) {
    if (query(programs[i], GL_LINK_STATUS))
      continue;
    std::array<char, 2048> compiling{}, linking{};
    if (!shaders.empty())
      gl().glGetShaderInfoLog(shaders[i], compiling.size(), nullptr,
                              compiling.data());
    gl().glGetProgramInfoLog(programs[i], linking.size(), nullptr,
                             linking.data());
    fail(CONVC_DEVICE_ERROR, "'", deviceName, "' cannot build kernel '",
         plan.kernels()->Get(i)->name()->c_str(), "', compiled for target '",
         plan.target()->c_str(), "'", kRecompile, ". The driver's log:\n",
         compiling.data(), linking.data());
  }
}

void gles::Programs::compile(const schema::Plan &plan) {
  clear();
  // A binary that the driver refused may have left an error.
  gl().glGetError();
  if (threads != 0)
    gl().find<PFNGLMAXSHADERCOMPILERTHREADSKHRPROC>(
        "glMaxShaderCompilerThreadsKHR")(threads);
  // Nothing is asked until all have started, so that they may build at once.
  for (const schema::Kernel *kernel : *plan.kernels()) {
    GLuint shader = shaders.emplace_back() =
        gl().glCreateShader(GL_COMPUTE_SHADER);
    std::string source = getSource(*kernel);
    std::array texts = {plan.preamble()->c_str(), source.c_str()};
    gl().glShaderSource(shader, texts.size(), texts.data(), nullptr);
    gl().glCompileShader(shader);
  }
  for (GLuint shader : shaders) {
    GLuint program = programs.emplace_back() = gl().glCreateProgram();
    gl().glProgramParameteri(program, GL_PROGRAM_BINARY_RETRIEVABLE_HINT,
                             GL_TRUE);
    gl().glAttachShader(program, shader);
    gl().glLinkProgram(program);
  }
  requireLinked(plan);
  check("build the shaders");
}

void gles::Programs::load(const schema::Plan &plan,
                          std::span<const std::string_view> binaries) {
  clear();
  for (std::string_view binary : binaries) {
    GLenum format = 0;
    if (binaries.size() != plan.kernels()->size() ||
        binary.size() <= sizeof(format))
      fail(CONVC_DEVICE_ERROR, "the binaries are not the kernels'");
    std::memcpy(&format, binary.data(), sizeof(format));
    binary.remove_prefix(sizeof(format));
    GLuint program = programs.emplace_back() = gl().glCreateProgram();
    gl().glProgramBinary(program, format, binary.data(),
                         static_cast<GLsizei>(binary.size()));
  }
  requireLinked(plan);
}

std::vector<std::string> gles::Programs::save() const {
  Context::Scope scope(*context);
  std::vector<std::string> binaries;
  for (GLuint program : programs) {
    GLint bytes = query(program, GL_PROGRAM_BINARY_LENGTH);
    if (bytes <= 0)
      fail(CONVC_UNSUPPORTED, "the driver gives no binaries");
    GLenum format = 0;
    std::string &binary = binaries.emplace_back(sizeof(format) + bytes, '\0');
    gl().glGetProgramBinary(program, bytes, nullptr, &format,
                            binary.data() + sizeof(format));
    check("fetch a shader's binary");
    std::memcpy(binary.data(), &format, sizeof(format));
  }
  return binaries;
}
