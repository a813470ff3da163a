//===- Session.cpp - A plan made ready on a device ------------------------===//

#include "Session.h"

#include "Boundary.h"
#include "convc/Runtime/System.h"

#include <algorithm>
#include <cstdlib>
#include <cstring>
#include <utility>

using namespace convc;
using namespace convc::runtime;
using schema::Space;

/// Returns the options in this version's layout. An older caller's struct is
/// shorter, and a newer one's is longer but may set no field that is unknown.
static convc_session_options readOptions(const convc_session_options *given) {
  convc_session_options options = CONVC_SESSION_OPTIONS_INIT;
  if (!given)
    return options;

  constexpr size_t kMaxStructSize = 4096;
  if (given->struct_size < sizeof(given->struct_size) ||
      given->struct_size > kMaxStructSize)
    fail(CONVC_INVALID_ARGUMENT, "the options' struct_size is ",
         given->struct_size, "; start from CONVC_SESSION_OPTIONS_INIT");
  std::string_view bytes(reinterpret_cast<const char *>(given),
                         given->struct_size);
  if (bytes.find_first_not_of('\0', sizeof(options)) != std::string_view::npos)
    fail(CONVC_UNSUPPORTED,
         "an option is set that this runtime does not know; update it");
  std::memcpy(&options, given, std::min(bytes.size(), sizeof(options)));
  if (options.replay > CONVC_REPLAY_ALWAYS)
    fail(CONVC_INVALID_ARGUMENT, "the option 'replay' is ", options.replay,
         ", which is no convc_replay");
  return options;
}

Session::Session(const Plan &plan, const Device &device,
                 const convc_session_options *given)
    : checksum(plan.getChecksum()),
      dispatches(plan.getSchema().dispatches()->size()) {
  convc_session_options options = readOptions(given);
  if (std::optional<std::string> text = getEnvironment("CONVC_BUILD_THREADS");
      text && options.build_threads == 0)
    options.build_threads =
        std::max(std::strtoul(text->c_str(), nullptr, 10), 1UL);
  if (schema::Backend needed = plan.getSchema().backend();
      needed != device.info.backend)
    fail(CONVC_UNSUPPORTED, "the plan was compiled for ", getName(needed),
         ", but '", device.info.name, "' was opened through ",
         getName(device.info.backend),
         needed == schema::Backend::GLES
             ? "; open the device with convc_device_open_for"
             : "; remove 'gles' from the device's selector or CONVC_DEVICE",
         ", or recompile with another --backend");
  const Session *sibling = options.share ? &options.share->impl : nullptr;
  if (sibling && sibling->checksum != checksum)
    fail(CONVC_INVALID_ARGUMENT, "the session to share is of another plan");

  const schema::Plan &tables = plan.getSchema();
  for (size_t i = 0; i < countInputs(tables); ++i)
    inputs.emplace_back(*tables.inputs()->Get(i), tables);
  for (size_t i = 0; i < countOutputs(tables); ++i)
    outputs.emplace_back(*tables.outputs()->Get(i), tables);
  if (tables.sizes()) {
    sizing = std::make_unique<Sizing>(tables);
    counts.resize(plan.getAllOutputs().back().bytes / sizeof(int32_t));
    hasNewShapes = true;
  }
  executor = device.createExecutor(plan, options,
                                   sibling ? sibling->executor.get() : nullptr);
}

static const char *getNoun(Space space) {
  return space == Space::Input ? "input" : "output";
}

Session::Port &Session::getPort(Space space, size_t index) {
  std::vector<Port> &ports = space == Space::Input ? inputs : outputs;
  if (index >= ports.size())
    fail(CONVC_INVALID_ARGUMENT, "there is no ", getNoun(space), " ", index,
         ": the plan has ", ports.size());
  return ports[index];
}

//===----------------------------------------------------------------------===//
// Shapes
//===----------------------------------------------------------------------===//

void Session::setInputShape(size_t index, std::span<const int64_t> shape) {
  Port &port = getPort(Space::Input, index);
  if (!takesShape(port.getLargest(), shape))
    fail(CONVC_INVALID_ARGUMENT, "input '", port.getName(), "' takes ",
         formatShapes(port.getLargest()), ", not ", formatShape(shape));
  if (takesShape(port.getPresent(), shape))
    return;
  for (size_t axis = 0; axis < shape.size(); ++axis)
    port.resize(axis, shape[axis]);
  port.hasValue = port.isBound;
  markOutputs(false);
  hasNewShapes = true;
}

void Session::findLengths() {
  for (size_t number = 0; number < sizing->lengths.size(); ++number) {
    const Port *first = nullptr;
    int64_t &length = sizing->lengths[number];
    for (const Port &port : inputs)
      for (const int64_t *own = port.getPresent().shape;
           int32_t dimension : port.getDimensions()) {
        if (std::cmp_equal(dimension, number)) {
          if (first && *own != length)
            fail(CONVC_INVALID_ARGUMENT, "the dimension '",
                 sizing->names[number], "' is ", length, " in input '",
                 first->getName(), "', but ", *own, " in input '",
                 port.getName(), "'");
          first = &port;
          length = *own;
        }
        ++own;
      }
  }
}

/// Without `areCounted`, a length that depends on data is the largest.
void Session::shapeOutputs(bool areCounted) {
  for (size_t all = 0; Port &port : outputs)
    for (size_t axis = 0; axis < port.getPresent().rank; ++axis, ++all) {
      int64_t largest = port.getLargest().shape[axis],
              count = sizing->findCount(all);
      int64_t length = count < 0    ? sizing->getExtent(all)
                       : areCounted ? counts[count]
                                    : largest;
      port.resize(axis, std::clamp<int64_t>(length, 0, largest));
    }
}

void Session::applyShapes() {
  if (!hasNewShapes)
    return;
  findLengths();
  sizing->update();
  shapeOutputs(/*areCounted=*/false);
  for (Space space : {Space::Input, Space::Output})
    for (size_t i = 0;
         const Port &port : space == Space::Input ? inputs : outputs)
      executor->setUsedBytes(space, i++, port.getPresent().bytes);
  executor->setGroups(sizing->groups);
  if (!sizing->values.empty())
    executor->enqueueInput(inputs.size(),
                           std::as_bytes(std::span(sizing->values)));
  if (!sizing->masks.empty())
    executor->enqueueInput(inputs.size() + 1,
                           std::as_bytes(std::span(sizing->masks)));
  hasNewShapes = false;
}

const convc_port &Session::describe(Space space, size_t index) {
  const Port &port = getPort(space, index);
  if (space == Space::Output)
    applyShapes();
  if (space == Space::Output && hasNewCounts) {
    executor->readOutput(outputs.size(), counts.data(),
                         counts.size() * sizeof(int32_t));
    shapeOutputs(/*areCounted=*/true);
    hasNewCounts = false;
  }
  return port.getPresent();
}

//===----------------------------------------------------------------------===//
// Runs
//===----------------------------------------------------------------------===//

Session::Port &Session::getPortForCopy(Space space, size_t index,
                                       const void *data, size_t bytes) {
  const convc_port &port = describe(space, index);
  if (bytes != port.bytes)
    fail(CONVC_INVALID_ARGUMENT, getNoun(space), " '", port.name, "' takes ",
         port.bytes, " bytes, not ", bytes,
         sizing ? concat(", at its present shape of ", formatShapes(port))
                : "");
  if (bytes != 0)
    nonNull(data, "data");
  return getPort(space, index);
}

void Session::writeInput(size_t index, const void *data, size_t bytes) {
  Port &port = getPortForCopy(Space::Input, index, data, bytes);
  port.hasValue = false;
  if (bytes != 0)
    executor->writeInput(index, data, bytes);
  port.hasValue = true;
}

void Session::readOutput(size_t index, void *data, size_t bytes) {
  Port &port = getPortForCopy(Space::Output, index, data, bytes);
  if (!port.hasValue)
    fail(CONVC_INVALID_ARGUMENT, "output '", port.getName(),
         "' has no value; call convc_session_run first");
  if (bytes != 0)
    executor->readOutput(index, data, bytes);
}

void Session::prepareRun() {
  applyShapes();
  for (const Port &port : inputs)
    if (!port.hasValue)
      fail(CONVC_INVALID_ARGUMENT, "input '", port.getName(),
           "' has no value; call convc_session_write_input first");
  markOutputs(false);
}

void Session::markOutputs(bool hasValue) {
  for (Port &port : outputs)
    port.hasValue = hasValue;
  hasNewCounts = hasValue && !counts.empty();
}

void Session::run() {
  execute([&] { executor->run(); });
}

void Session::profile(std::span<double> microseconds) {
  if (microseconds.size() != dispatches)
    fail(CONVC_INVALID_ARGUMENT, "the plan has ", dispatches,
         " dispatches, not ", microseconds.size());
  execute([&] { executor->profile(microseconds); });
}
