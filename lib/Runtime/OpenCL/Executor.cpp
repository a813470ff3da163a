//===- Executor.cpp - Runs a plan through OpenCL --------------------------===//

#include "OpenCL/Executor.h"

#include "BinaryCache.h"
#include "Error.h"
#include "Flushes.h"
#include "OpenCL/Requirements.h"
#include "OpenCL/SelfTests.h"
#include "convc/Runtime/Clock.h"

#include <future>

using namespace convc;
using namespace convc::runtime;
using schema::Space;

//===----------------------------------------------------------------------===//
// Preparation
//===----------------------------------------------------------------------===//

opencl::Executor::Executor(const Plan &plan, const Device &device,
                           const convc_session_options &options,
                           const Executor *sibling)
    : deviceId(device.id),
      flushes(chooseFlushes(plan.getSchema(), device.info)) {
  checkRequirements(plan, device);
  createQueue(device, sibling);
  buildAndAllocate(plan, device, options, sibling);

  const schema::Plan &schema = plan.getSchema();
  checkKernels(schema, *programs, device);
  if (schema.kernels()->size() > 0)
    runSelfTests(schema, *programs, device, context.get(), queue.get());
  for (const schema::Dispatch *dispatch : *schema.dispatches())
    launches.emplace_back(programs->createKernel(schema, dispatch->kernel()),
                          *schema.kernels()->Get(dispatch->kernel()), *dispatch,
                          *memory);
  // The extents and the masks, either of which may take the other's room.
  if (schema.sizes()) {
    size_t own = countInputs(schema);
    size_t bytes = std::max(plan.getAllInputs()[own].bytes,
                            plan.getAllInputs()[own + 1].bytes);
    uploads.reserve(bytes);
    uploads.reserve(bytes);
  }

  if (options.replay != CONVC_REPLAY_NEVER && !launches.empty())
    commandBuffer = CommandBuffer::create(device);
  if (options.replay == CONVC_REPLAY_IF_FASTER)
    trial.emplace();
}

opencl::Executor::~Executor() {
  // Wait for the kernels before their memory goes, even after an error.
  profilingQueue.reset();
  cl().clFinish(queue.get());
}

void opencl::Executor::createQueue(const Device &device,
                                   const Executor *sibling) {
  Clock::time_point start = Clock::now();
  context = sibling ? retain(sibling->context.get()) : device.getContext();
  queue = device.queue ? retain(device.queue)
                       : create("create a queue", cl().clCreateCommandQueue,
                                context.get(), deviceId, 0);
  info.contextMs = getMsSince(start);
}

void opencl::Executor::buildAndAllocate(const Plan &plan, const Device &device,
                                        const convc_session_options &options,
                                        const Executor *sibling) {
  auto own = std::make_shared<Programs>(plan.getSchema(), device, context.get(),
                                        options);
  bool isShared = sibling && sibling->programs->key == own->key;
  programs = isShared ? sibling->programs : own;

  // Where the driver builds in parallel, it does so while memory is filled.
  std::launch policy = std::launch::deferred;
  if (own->isParallel() && !isShared)
    policy |= std::launch::async;
  std::future<const char *> origin = std::async(policy, [&] {
    return isShared ? "shared" : buildPrograms(*own, plan.getSchema(), options);
  });
  memory.emplace(plan, context.get(), queue.get(),
                 sibling ? &*sibling->memory : nullptr);
  check(cl().clFinish(queue.get()), "fill device memory");
  info.kernelsFrom = origin.get();
}

bool opencl::Executor::isOn(const Device &device) const {
  return device.id == deviceId &&
         (!device.context || device.context == context);
}

//===----------------------------------------------------------------------===//
// Ports
//===----------------------------------------------------------------------===//

void opencl::Executor::writeInput(size_t index, const void *data,
                                  size_t bytes) {
  check(cl().clEnqueueWriteBuffer(queue.get(),
                                  memory->getVisible(Space::Input, index),
                                  CL_TRUE, 0, bytes, data, 0, nullptr, nullptr),
        "write an input");
}

void opencl::Executor::readOutput(size_t index, void *data, size_t bytes) {
  check(cl().clEnqueueReadBuffer(queue.get(),
                                 memory->getVisible(Space::Output, index),
                                 CL_TRUE, 0, bytes, data, 0, nullptr, nullptr),
        "read an output");
}

void opencl::Executor::bind(Space space, size_t index, cl_mem buffer) {
  if (buffer == memory->getVisible(space, index))
    return;
  memory->bind(space, index, buffer);
  hasNewPorts = true;
  if (commandBuffer)
    commandBuffer->clear();
}

void opencl::Executor::setGroups(std::span<const uint32_t> groups) {
  for (size_t i = 0; i < groups.size(); ++i)
    launches[i].globalSize = groups[i] * launches[i].localSize;
  hasNewGroups = true;
  if (commandBuffer)
    commandBuffer->clear();
}

void opencl::Executor::updatePorts() {
  if (hasNewPorts)
    for (Launch &launch : launches)
      launch.updatePorts(*memory);
  hasNewPorts = false;
}

//===----------------------------------------------------------------------===//
// Running
//===----------------------------------------------------------------------===//

void opencl::Executor::launchAll(cl_command_queue into,
                                 std::span<Owned<cl_event>> events) {
  memory->checkStaged();
  updatePorts();
  hasNewGroups = false;
  memory->stage(Space::Input, into);
  for (size_t i = 0; i < launches.size(); ++i) {
    if (launches[i].globalSize == 0)
      continue;
    cl_event event = nullptr;
    launches[i].enqueue(into, events.empty() ? nullptr : &event);
    if (event)
      events[i].reset(event);
    if (flushes[i])
      check(cl().clFlush(into), "submit the run");
  }
  memory->stage(Space::Output, into);
}

void opencl::Executor::run() {
  Clock::time_point start = Clock::now();
  // An application that binds or resizes before every run would only ever pay
  // to record.
  bool canReplay =
      commandBuffer && !hasNewPorts && !hasNewGroups && !memory->isStaged();
  bool shouldReplay = canReplay && (!trial || trial->shouldReplay());
  info.replayed = shouldReplay && commandBuffer->enqueue(queue.get(), launches);
  if (!info.replayed)
    launchAll(queue.get());
  check(cl().clFinish(queue.get()), "finish the run");
  if (canReplay && trial)
    trial->record(getMsSince(start));
}

void opencl::Executor::enqueue(std::span<const cl_event> waitList,
                               cl_event *done) {
  if (!waitList.empty())
    check(cl().clEnqueueBarrierWithWaitList(queue.get(), waitList.size(),
                                            waitList.data(), nullptr),
          "wait for the events");
  launchAll(queue.get());
  cl_event marker = nullptr;
  if (done)
    check(cl().clEnqueueMarkerWithWaitList(queue.get(), 0, nullptr, &marker),
          "create the run's event");
  Owned<cl_event> owner(marker);
  check(cl().clFlush(queue.get()), "submit the run");
  if (done)
    *done = owner.release();
}

void opencl::Executor::profile(std::span<double> microseconds) {
  if (!profilingQueue)
    profilingQueue =
        create("create a profiling queue", cl().clCreateCommandQueue,
               context.get(), deviceId, CL_QUEUE_PROFILING_ENABLE);
  check(cl().clFinish(queue.get()), "finish earlier commands");

  std::vector<Owned<cl_event>> events(launches.size());
  launchAll(profilingQueue.get(), events);
  check(cl().clFinish(profilingQueue.get()), "finish the run");

  for (size_t i = 0; i < events.size(); ++i) {
    auto getTime = [&](cl_profiling_info moment) {
      return events[i] ? query<cl_ulong>(cl().clGetEventProfilingInfo,
                                         events[i].get(), moment)
                       : 0;
    };
    cl_ulong nanoseconds =
        getTime(CL_PROFILING_COMMAND_END) - getTime(CL_PROFILING_COMMAND_START);
    microseconds[i] = static_cast<double>(nanoseconds) / 1e3;
  }
}

uint32_t opencl::Executor::readClock(uint64_t offset) const {
  uint32_t time = 0;
  check(cl().clEnqueueReadBuffer(queue.get(), memory->get(Space::Arena, 0),
                                 CL_TRUE, offset, sizeof(time), &time, 0,
                                 nullptr, nullptr),
        "read a layer's time");
  return time;
}
