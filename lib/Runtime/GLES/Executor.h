//===- Executor.h - Runs a plan through OpenGL ES -------------------------===//

#ifndef CONVC_LIB_RUNTIME_GLES_EXECUTOR_H
#define CONVC_LIB_RUNTIME_GLES_EXECUTOR_H

#include "GLES/Layout.h"
#include "GLES/Programs.h"

namespace convc::runtime::gles {

/// Holds a plan's buffers and programs, in a context of its own or the
/// application's.
class Executor final : public runtime::Executor {
public:
  Executor(const Plan &plan, const Device &device,
           const convc_session_options &options, const Executor *sibling);
  Executor(const Executor &) = delete;
  Executor &operator=(const Executor &) = delete;
  ~Executor() override;

  void writeInput(size_t index, const void *data, size_t bytes) override;
  void readOutput(size_t index, void *data, size_t bytes) override;
  void setGroups(std::span<const uint32_t> groups) override;
  void run() override;
  void profile(std::span<double> microseconds) override;
  const runtime::Programs &getPrograms() const override { return *programs; }

  /// Issues a run without waiting.
  void enqueue();
  /// Returns whether a session on `device` can share its objects.
  bool isOn(const Device &device) const;
  const Context &getContext() const { return *context; }
  const Layout &getLayout() const { return layout; }
  /// Returns the buffer that holds the arena and the ports.
  GLuint getTensors() const { return tensors->name; }

private:
  /// Is made and destroyed while a context is current.
  struct Buffer {
    Buffer(size_t bytes, const void *contents, GLenum usage);
    Buffer(const Buffer &) = delete;
    Buffer &operator=(const Buffer &) = delete;
    ~Buffer() { gl().glDeleteBuffers(1, &name); }

    GLuint name = 0;
  };

  void prepare(const Plan &plan, const Device &device,
               const convc_session_options &options, const Executor *sibling);
  void destroy();
  void issue(const Launch &launch) const;
  void flushAfter(size_t index) const;
  void issueAll() const;
  bool timeOnDevice(std::span<double> microseconds);

  Layout layout;
  /// The application's context, or null.
  EGLContext adopted;
  /// Whether a flush follows each launch.
  std::vector<bool> flushes;
  int timerBits;
  std::shared_ptr<Context> context;
  std::shared_ptr<Programs> programs;
  std::shared_ptr<Buffer> weights, tensors, uniforms, readback;
};

} // namespace convc::runtime::gles

#endif // CONVC_LIB_RUNTIME_GLES_EXECUTOR_H
