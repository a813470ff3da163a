//===- Layout.cpp - Where a plan lies in a device's buffers ---------------===//

#include "GLES/Layout.h"

#include "GLES/Requirements.h"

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

Layout::Layout(const Plan &plan, const Device &device) {
  const schema::Plan &schema = plan.getSchema();
  auto place = [&](uint64_t bytes) {
    requireBytes(bytes, "buffer", PTRDIFF_MAX / 2 - tensorBytes, device);
    return std::exchange(tensorBytes,
                         roundUp(tensorBytes + bytes, kBlockAlignment));
  };
  place(schema.arena_bytes());
  for (const convc_port &port : plan.getAllInputs())
    inputs.push_back(place(port.bytes));
  for (const convc_port &port : plan.getAllOutputs()) {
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
  Launch &launch =
      launches.emplace_back(Launch{dispatch.kernel(), dispatch.groups()});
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
                 device);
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
