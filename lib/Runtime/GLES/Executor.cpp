//===- Executor.cpp - Runs a plan through OpenGL ES -----------------------===//

#include "GLES/Executor.h"

#include "BinaryCache.h"
#include "Error.h"
#include "Flushes.h"
#include "convc/Runtime/Clock.h"

#include <algorithm>
#include <cmath>
#include <cstring>

using namespace convc;
using namespace convc::runtime;

/// Waits for the commands so far. After glFinish, NVIDIA's driver would take up
/// to four times as long to accept the next run's.
static void waitForDevice() {
  constexpr GLuint64 kSecond = 1'000'000'000;
  GLsync fence = gles::gl().glFenceSync(GL_SYNC_GPU_COMMANDS_COMPLETE, 0);
  while (gles::gl().glClientWaitSync(fence, GL_SYNC_FLUSH_COMMANDS_BIT,
                                     kSecond) == GL_TIMEOUT_EXPIRED)
    continue;
  gles::gl().glDeleteSync(fence);
}

//===----------------------------------------------------------------------===//
// Preparation
//===----------------------------------------------------------------------===//

gles::Executor::Buffer::Buffer(size_t bytes, const void *contents,
                               GLenum usage) {
  // The room after its end lets a range of whole units be bound.
  gl().glGenBuffers(1, &name);
  gl().glBindBuffer(GL_COPY_WRITE_BUFFER, name);
  gl().glBufferData(GL_COPY_WRITE_BUFFER,
                    static_cast<GLsizeiptr>(bytes + kBufferAlignment), nullptr,
                    usage);
  if (contents)
    gl().glBufferSubData(GL_COPY_WRITE_BUFFER, 0,
                         static_cast<GLsizeiptr>(bytes), contents);
}

gles::Executor::Executor(const Plan &plan, const Device &device,
                         const convc_session_options &options,
                         const Executor *sibling)
    : layout(plan, device),
      adopted(device.isAdopted ? device.current.context : nullptr),
      flushes(chooseFlushes(plan.getSchema(), device.info)),
      timerBits(device.timerBits) {
  Clock::time_point start = Clock::now();
  context = adopted ? std::make_shared<Context>(device.current)
                    : std::make_shared<Context>(device.current.display,
                                                sibling ? sibling->context.get()
                                                        : nullptr);
  Context::Scope scope(*context);
  info.contextMs = getMsSince(start);
  try {
    prepare(plan, device, options, sibling);
  } catch (...) {
    destroy();
    throw;
  }
}

void gles::Executor::prepare(const Plan &plan, const Device &device,
                             const convc_session_options &options,
                             const Executor *sibling) {
  const schema::Plan &schema = plan.getSchema();
  weights = sibling
                ? sibling->weights
                : std::make_shared<Buffer>(schema.weight_buffer_bytes(),
                                           plan.getWeights(), GL_STATIC_DRAW);
  // A driver may move a buffer that the host reads out of the device's memory,
  // so outputs are copied to one that holds nothing else.
  tensors =
      std::make_shared<Buffer>(layout.tensorBytes, nullptr, GL_STATIC_DRAW);
  readback = std::make_shared<Buffer>(layout.largestOutputBytes, nullptr,
                                      GL_STREAM_READ);
  uniforms = std::make_shared<Buffer>(layout.uniforms.size() * sizeof(int32_t),
                                      layout.uniforms.data(), GL_STATIC_DRAW);
  check(concat("allocate ", schema.weight_buffer_bytes() + layout.tensorBytes,
               " bytes"));

  programs = std::make_shared<Programs>(schema, device, options, context);
  if (sibling && sibling->programs->key == programs->key) {
    programs = sibling->programs;
    info.kernelsFrom = "shared";
  } else {
    info.kernelsFrom = buildPrograms(*programs, schema, options);
  }
  // Only finished objects are safe to use from another context.
  gl().glFinish();
}

void gles::Executor::destroy() {
  gl().glFinish();
  gl().glUseProgram(0);
  programs.reset();
  weights = tensors = uniforms = readback = nullptr;
}

gles::Executor::~Executor() {
  try {
    Context::Scope scope(*context);
    destroy();
  } catch (const std::exception &) {
    // The names mean other objects in whatever context is current instead.
    if (programs.use_count() == 1)
      programs->abandon();
    for (const auto *buffer : {&weights, &tensors, &uniforms, &readback})
      if (buffer->use_count() == 1)
        (*buffer)->name = 0;
  }
  context->releaseOwn();
}

bool gles::Executor::isOn(const Device &device) const {
  return device.current.display == context->getDisplay() &&
         (!device.isAdopted || device.current.context == adopted);
}

//===----------------------------------------------------------------------===//
// Ports
//===----------------------------------------------------------------------===//

void gles::Executor::writeInput(size_t index, const void *data, size_t bytes) {
  Context::Scope scope(*context);
  gl().glBindBuffer(GL_COPY_WRITE_BUFFER, tensors->name);
  gl().glBufferSubData(GL_COPY_WRITE_BUFFER,
                       static_cast<GLintptr>(layout.inputs[index]),
                       static_cast<GLsizeiptr>(bytes), data);
  check("write an input");
}

void gles::Executor::readOutput(size_t index, void *data, size_t bytes) {
  Context::Scope scope(*context);
  auto size = static_cast<GLsizeiptr>(bytes);
  gl().glBindBuffer(GL_COPY_READ_BUFFER, tensors->name);
  gl().glBindBuffer(GL_COPY_WRITE_BUFFER, readback->name);
  gl().glCopyBufferSubData(GL_COPY_READ_BUFFER, GL_COPY_WRITE_BUFFER,
                           static_cast<GLintptr>(layout.outputs[index]), 0,
                           size);
  const void *mapped =
      gl().glMapBufferRange(GL_COPY_WRITE_BUFFER, 0, size, GL_MAP_READ_BIT);
  if (mapped)
    std::memcpy(data, mapped, bytes);
  bool isIntact = mapped && gl().glUnmapBuffer(GL_COPY_WRITE_BUFFER);
  check("read an output");
  if (!isIntact)
    fail(CONVC_DEVICE_ERROR, "cannot read an output: the driver lost it");
}

//===----------------------------------------------------------------------===//
// Running
//===----------------------------------------------------------------------===//

void gles::Executor::setGroups(std::span<const uint32_t> groups) {
  for (size_t i = 0; i < groups.size(); ++i)
    layout.launches[i].groups = groups[i];
}

void gles::Executor::issue(const Launch &launch) const {
  // The last is followed by reads of any kind.
  bool isLast = &launch == &layout.launches.back();
  if (launch.groups == 0) {
    if (isLast)
      gl().glMemoryBarrier(GL_ALL_BARRIER_BITS);
    return;
  }
  auto bind = [](GLenum target, GLuint binding, const Buffer &buffer,
                 size_t offset, size_t bytes) {
    gl().glBindBufferRange(target, binding, buffer.name,
                           static_cast<GLintptr>(offset),
                           static_cast<GLsizeiptr>(bytes));
  };
  gl().glUseProgram(programs->get(launch.kernel));
  for (GLuint i = 0; i < launch.ranges.size(); ++i)
    if (auto [begin, end, isWeights] = launch.ranges[i]; begin < end)
      bind(GL_SHADER_STORAGE_BUFFER, i, isWeights ? *weights : *tensors, begin,
           end - begin);
  for (uint32_t left = launch.groups; auto [groups, offset] : launch.parts) {
    groups = std::min(groups, left);
    left -= groups;
    if (groups == 0)
      break;
    bind(GL_UNIFORM_BUFFER, 0, *uniforms, offset, launch.uniformBytes);
    gl().glDispatchCompute(groups, 1, 1);
  }
  gl().glMemoryBarrier(isLast ? GL_ALL_BARRIER_BITS
                              : GL_SHADER_STORAGE_BARRIER_BIT);
}

void gles::Executor::flushAfter(size_t index) const {
  if (flushes[index] && layout.launches[index].groups > 0)
    gl().glFlush();
}

void gles::Executor::issueAll() const {
  // The application's shaders may have written the inputs.
  gl().glMemoryBarrier(GL_SHADER_STORAGE_BARRIER_BIT);
  for (size_t i = 0; i < layout.launches.size(); ++i) {
    issue(layout.launches[i]);
    flushAfter(i);
  }
}

void gles::Executor::enqueue() {
  Context::Scope scope(*context);
  issueAll();
  check("submit the run");
}

void gles::Executor::run() {
  Context::Scope scope(*context);
  issueAll();
  waitForDevice();
  check("finish the run");
}

/// Returns false if something disturbed the device's clock, or if a time may
/// have overflowed its counter.
bool gles::Executor::timeOnDevice(std::span<double> microseconds) {
  std::vector<GLuint> queries(microseconds.size());
  auto count = static_cast<GLsizei>(queries.size());
  // Reading the flag clears it.
  GLint64 isDisjoint = 0;
  gl().glGetInteger64v(GL_GPU_DISJOINT_EXT, &isDisjoint);
  gl().glGenQueries(count, queries.data());
  Clock::time_point start = Clock::now();
  for (size_t i = 0; i < queries.size(); ++i) {
    gl().glBeginQuery(GL_TIME_ELAPSED_EXT, queries[i]);
    issue(layout.launches[i]);
    gl().glEndQuery(GL_TIME_ELAPSED_EXT);
    flushAfter(i);
  }
  gl().glFinish();
  // A result that overflows is undefined. They are read as 32 bits.
  bool fits =
      1e6 * getMsSince(start) < std::ldexp(1.0, std::min(timerBits, 32));
  for (size_t i = 0; i < queries.size(); ++i) {
    GLuint nanoseconds = 0;
    gl().glGetQueryObjectuiv(queries[i], GL_QUERY_RESULT, &nanoseconds);
    microseconds[i] = nanoseconds / 1e3;
  }
  gl().glDeleteQueries(count, queries.data());
  gl().glGetInteger64v(GL_GPU_DISJOINT_EXT, &isDisjoint);
  return fits && !isDisjoint;
}

void gles::Executor::profile(std::span<double> microseconds) {
  Context::Scope scope(*context);
  gl().glMemoryBarrier(GL_SHADER_STORAGE_BARRIER_BIT);
  gl().glFinish();
  if (timerBits == 0 || !timeOnDevice(microseconds))
    for (size_t i = 0; i < microseconds.size(); ++i) {
      Clock::time_point start = Clock::now();
      issue(layout.launches[i]);
      gl().glFinish();
      microseconds[i] = 1e3 * getMsSince(start);
    }
  for (size_t i = 0; i < microseconds.size(); ++i)
    if (layout.launches[i].groups == 0)
      microseconds[i] = 0;
  check("finish the run");
}
