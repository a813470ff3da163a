//===- Session.cpp - A plan made ready on a device ------------------------===//

#include "Session.h"

#include "Boundary.h"
#include "convc/Runtime/System.h"

#include <algorithm>
#include <cstdlib>
#include <cstring>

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

  for (const convc_port &port : plan.getInputs())
    inputs.push_back({port.name, port.bytes});
  for (const convc_port &port : plan.getOutputs())
    outputs.push_back({port.name, port.bytes});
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

Session::Port &Session::getPortForCopy(Space space, size_t index,
                                       const void *data, size_t bytes) {
  Port &port = getPort(space, index);
  if (bytes != port.bytes)
    fail(CONVC_INVALID_ARGUMENT, getNoun(space), " '", port.name, "' takes ",
         port.bytes, " bytes, not ", bytes);
  if (bytes != 0)
    nonNull(data, "data");
  return port;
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
    fail(CONVC_INVALID_ARGUMENT, "output '", port.name,
         "' has no value; call convc_session_run first");
  if (bytes != 0)
    executor->readOutput(index, data, bytes);
}

void Session::requireInputs() const {
  for (const Port &port : inputs)
    if (!port.hasValue)
      fail(CONVC_INVALID_ARGUMENT, "input '", port.name,
           "' has no value; call convc_session_write_input first");
}

void Session::markOutputs(bool hasValue) {
  for (Port &port : outputs)
    port.hasValue = hasValue;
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
