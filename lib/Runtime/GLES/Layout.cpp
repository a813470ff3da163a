//===- Layout.cpp - Where a plan lies in a device's buffers ---------------===//

#include "GLES/Layout.h"

#include "Error.h"

#include <algorithm>
#include <utility>

using namespace convc;
using namespace convc::runtime;
using namespace convc::runtime::gles;
using schema::Space;

static constexpr size_t kWordBytes = sizeof(int32_t);

static size_t roundUp(size_t bytes, size_t step) {
  return (bytes + step - 1) / step * step;
}

static void checkKernels(const schema::Plan &plan, const DeviceInfo &device) {
  for (const schema::Kernel *kernel : *plan.kernels()) {
    auto require = [&](int64_t needed, const char *what, int64_t limit) {
      if (needed > limit)
        fail(CONVC_UNSUPPORTED, "kernel '", kernel->name()->c_str(), "' needs ",
             needed, what, ", but '", device.name, "' allows ", limit,
             "; recompile the model on this machine with --target native, or "
             "anywhere with --target generic-gles");
    };
    require(kernel->workgroup_size(), " items in a work-group",
            device.maxWorkgroupSize);
    require(kernel->local_bytes(), " bytes of local memory",
            device.localMemoryBytes);
    require(kernel->storage_blocks(), " storage blocks",
            device.maxStorageBlocks);
  }
}

static void requireBytes(uint64_t bytes, const char *what, uint64_t limit,
                         const DeviceInfo &device) {
  if (bytes > limit)
    fail(CONVC_UNSUPPORTED, "the plan needs ", bytes, " bytes in one ", what,
         ", but '", device.name, "' allows ", limit,
         "; recompile with a smaller --input-shape or with --precision f16, or "
         "choose another device");
}

Layout::Layout(const Plan &plan, const Device &device) {
  const schema::Plan &schema = plan.getSchema();
  for (const flatbuffers::String *feature : *schema.features())
    if (!device.supports(feature->c_str()))
      fail(CONVC_UNSUPPORTED, "the plan needs ", feature->c_str(), ", which '",
           device.info.name, "' lacks; choose another device");
  checkKernels(schema, device.info);

  // A tensor's rows start on lines of the cache, as in a buffer of its own.
  size_t alignment = std::max<size_t>(device.storageAlignment, 256);
  auto place = [&](uint64_t bytes) {
    requireBytes(bytes, "buffer", PTRDIFF_MAX / 2 - tensorBytes, device.info);
    return std::exchange(tensorBytes, roundUp(tensorBytes + bytes, alignment));
  };
  place(schema.arena_bytes());
  for (const convc_port &port : plan.getInputs())
    inputs.push_back(place(port.bytes));
  for (const convc_port &port : plan.getOutputs()) {
    outputs.push_back(place(port.bytes));
    largestOutputBytes = std::max(largestOutputBytes, port.bytes);
  }
  for (const schema::Dispatch *dispatch : *schema.dispatches())
    addLaunch(*dispatch, device);
}

size_t Layout::locate(const schema::Argument &argument) const {
  if (argument.space() == Space::Input)
    return inputs[argument.index()] + argument.offset();
  if (argument.space() == Space::Output)
    return outputs[argument.index()] + argument.offset();
  return argument.offset();
}

void Layout::addLaunch(const schema::Dispatch &dispatch, const Device &device) {
  Launch &launch = launches.emplace_back(Launch{dispatch.kernel()});
  for (const schema::Argument *argument : *dispatch.arguments()) {
    if (argument->space() == Space::Integer)
      continue;
    if (argument->binding() >= launch.ranges.size())
      launch.ranges.resize(argument->binding() + 1);
    auto &[begin, end, isWeights] = launch.ranges[argument->binding()];
    size_t offset = locate(*argument);
    begin = std::min(begin, offset - offset % device.storageAlignment);
    // A shader reads whole units, also at the end of a tensor.
    end = std::max(end, roundUp(offset + argument->bytes(), kBufferAlignment));
    isWeights = argument->space() == Space::Weights;
    requireBytes(end - begin, "storage block", device.info.maxBlockBytes,
                 device.info);
  }

  launch.uniformBytes = roundUp((1 + dispatch.arguments()->size()) * kWordBytes,
                                device.uniformAlignment);
  for (uint64_t first = 0; first < dispatch.groups();
       first += device.maxGroups) {
    size_t start = uniforms.size();
    launch.parts.push_back(
        {std::min<uint32_t>(dispatch.groups() - first, device.maxGroups),
         start * kWordBytes});
    uniforms.push_back(static_cast<int32_t>(first));
    for (const schema::Argument *argument : *dispatch.arguments())
      uniforms.push_back(argument->space() == Space::Integer
                             ? argument->index()
                             : static_cast<int32_t>(
                                   (locate(*argument) -
                                    launch.ranges[argument->binding()].begin) /
                                   kWordBytes));
    uniforms.resize(start + launch.uniformBytes / kWordBytes);
  }
}
