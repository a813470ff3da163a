//===- Devices.cpp - Listing and selecting devices ------------------------===//

#include "Devices.h"

#include "Error.h"
#include "GLES/Devices.h"
#include "OpenCL/Device.h"
#include "convc/Runtime/System.h"

#include <cctype>
#include <mutex>

using namespace convc;
using namespace convc::runtime;

DeviceList runtime::findDevices(schema::Backend backend) {
  // Drivers initialise on the first query, and not all do so thread-safely.
  static std::mutex mutex;
  std::scoped_lock lock(mutex);

  DeviceList devices;
  if (backend == schema::Backend::GLES)
    gles::appendDevices(devices);
  else
    opencl::appendDevices(devices);
  for (size_t i = 0; i < devices.size(); ++i)
    devices[i]->info.index = i;
  return devices;
}

static std::string toLower(std::string_view text) {
  std::string lower(text);
  for (char &letter : lower)
    letter = static_cast<char>(std::tolower(static_cast<uint8_t>(letter)));
  return lower;
}

static bool matches(const DeviceInfo &info, const std::string &selector) {
  if (selector.empty())
    return true;
  if (selector == "gpu" || selector == "cpu")
    return info.type == selector;
  // A longer number is a model's, as in "4090".
  if (selector.size() <= 2 &&
      selector.find_first_not_of("0123456789") == std::string::npos)
    return info.index == std::stoul(selector);
  return toLower(info.name).find(selector) != std::string::npos ||
         toLower(info.platform).find(selector) != std::string::npos;
}

/// Removes a leading "gles:", or a lone "gles". Returns whether there was one.
static bool consumeGles(std::string_view &selector) {
  constexpr std::string_view kPrefix = "gles:";
  if (!toLower(concat(selector, ":")).starts_with(kPrefix))
    return false;
  selector.remove_prefix(std::min(selector.size(), kPrefix.size()));
  return true;
}

std::unique_ptr<Device> runtime::selectDevice(schema::Backend backend,
                                              const char *given) {
  std::string preset = getEnvironment("CONVC_DEVICE").value_or("");
  std::string_view selector = given ? given : preset.c_str();
  if (consumeGles(selector)) {
    backend = schema::Backend::GLES;
    // Naming only the back end leaves the device to the environment.
    if (selector.empty()) {
      selector = preset;
      consumeGles(selector);
    }
  }
  DeviceList devices = findDevices(backend);

  const DeviceInfo *best = nullptr;
  std::string lower = toLower(selector), choices;
  for (const std::unique_ptr<Device> &device : devices) {
    const DeviceInfo &info = device->info;
    if (matches(info, lower) &&
        (!best || (info.type == "gpu" && best->type != "gpu")))
      best = &info;
    choices += concat("\n  ", info.index, ": ", info.name, " (", info.type,
                      ", ", info.platform, ")");
  }
  if (!best)
    fail(CONVC_NO_DEVICE, "no ", getName(backend), " device matches '",
         selector,
         "'; set --device or CONVC_DEVICE to an index or part of a name:",
         choices);
  return std::move(devices[best->index]);
}
