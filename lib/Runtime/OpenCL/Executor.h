//===- Executor.h - Runs a plan through OpenCL ----------------------------===//

#ifndef CONVC_LIB_RUNTIME_OPENCL_EXECUTOR_H
#define CONVC_LIB_RUNTIME_OPENCL_EXECUTOR_H

#include "OpenCL/CommandBuffer.h"
#include "OpenCL/Programs.h"
#include "OpenCL/ReplayTrial.h"
#include "OpenCL/Uploads.h"

#include <optional>

namespace convc::runtime::opencl {

class Executor final : public runtime::Executor {
public:
  /// `sibling` may be null. Only its constant parts are read, since another
  /// thread may be running it.
  Executor(const Plan &plan, const Device &device,
           const convc_session_options &options, const Executor *sibling);
  ~Executor() override;

  void writeInput(size_t index, const void *data, size_t bytes) override;
  void enqueueInput(size_t index, std::span<const std::byte> bytes) override {
    uploads.enqueue(queue.get(), memory->get(schema::Space::Input, index),
                    bytes);
  }
  void readOutput(size_t index, void *data, size_t bytes) override;
  void setGroups(std::span<const uint32_t> groups) override;
  void setUsedBytes(schema::Space space, size_t index, size_t bytes) override {
    memory->setUsedBytes(space, index, bytes);
  }
  void run() override;
  void profile(std::span<double> microseconds) override;
  uint32_t readClock(uint64_t offset) const override;
  const Programs &getPrograms() const override { return *programs; }

  /// Returns whether a session of `device` can share this one's objects.
  bool isOn(const Device &device) const;
  cl_context getContext() const { return context.get(); }
  cl_command_queue getQueue() const { return queue.get(); }

  /// See `Memory::bind`.
  void bind(schema::Space space, size_t index, cl_mem buffer);
  /// Submits a run. `done` may be null.
  void enqueue(std::span<const cl_event> waitList, cl_event *done);

private:
  void createQueue(const Device &device, const Executor *sibling);
  /// Makes the programs and the memory, at once where the driver allows it.
  void buildAndAllocate(const Plan &plan, const Device &device,
                        const convc_session_options &options,
                        const Executor *sibling);
  void updatePorts();
  /// `events` is empty, or receives one for each launch that has work-groups.
  void launchAll(cl_command_queue into, std::span<Owned<cl_event>> events = {});

  cl_device_id deviceId;
  /// Whether a flush follows each launch.
  std::vector<bool> flushes;
  Owned<cl_context> context;
  /// Profiling slows a queue down, so it gets its own, on first use.
  Owned<cl_command_queue> queue, profilingQueue;
  std::shared_ptr<const Programs> programs;
  std::optional<Memory> memory;
  Uploads uploads;
  std::vector<Launch> launches;
  /// Whether a port has been bound since the launches last got theirs.
  bool hasNewPorts = false;
  /// Whether they have other work-groups than in the latest run.
  bool hasNewGroups = false;

  /// Null if runs never replay a recording.
  std::unique_ptr<CommandBuffer> commandBuffer;
  /// Decides whether they do. Absent unless the choice was left to timing.
  std::optional<ReplayTrial> trial;
};

} // namespace convc::runtime::opencl

#endif // CONVC_LIB_RUNTIME_OPENCL_EXECUTOR_H
