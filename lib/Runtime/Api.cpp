//===- Api.cpp - The functions of convc.h ---------------------------------===//

#include "Boundary.h"
#include "Devices.h"
#include "convc/Runtime/System.h"

#include <exception>

using namespace convc;
using namespace convc::runtime;

static thread_local const char *lastError = "";

convc_status runtime::recordFailure() noexcept {
  // Keeping it alive spares a copy of the message, which could itself fail.
  bool isKept = keepForThread(std::current_exception());
  try {
    if (!isKept)
      throw std::bad_alloc();
    throw;
  } catch (const Error &error) {
    lastError = error.what();
    return error.getStatus();
  } catch (const std::bad_alloc &) {
    lastError = "out of host memory";
    return CONVC_OUT_OF_MEMORY;
  } catch (const std::exception &error) {
    lastError = error.what();
    return CONVC_DEVICE_ERROR;
  }
}

const char *convc_last_error() { return lastError; }

//===----------------------------------------------------------------------===//
// Plans
//===----------------------------------------------------------------------===//

convc_status convc_plan_load_file(const char *path, convc_plan **plan) {
  return createHandle(plan, "plan",
                      [&] { return Plan::mapFile(nonNull(path, "path")); });
}

static std::span<const uint8_t> getBytes(const void *data, size_t bytes) {
  if (bytes != 0)
    nonNull(data, "data");
  return {static_cast<const uint8_t *>(data), bytes};
}

convc_status convc_plan_load_bytes(const void *data, size_t bytes,
                                   convc_plan **plan) {
  return createHandle(plan, "plan",
                      [&] { return Plan::copyBytes(getBytes(data, bytes)); });
}

convc_status convc_plan_load_mapped(const void *data, size_t bytes,
                                    convc_plan **plan) {
  return createHandle(plan, "plan",
                      [&] { return Plan::borrowBytes(getBytes(data, bytes)); });
}

void convc_plan_free(convc_plan *plan) { delete plan; }

size_t convc_plan_variant_count(const convc_plan *plan) {
  return plan ? plan->impl.countVariants() : 0;
}

convc_status convc_plan_variant(const convc_plan *plan, size_t index,
                                convc_plan **variant) {
  return createHandle(variant, "variant", [&] {
    return nonNull(plan, "plan")->impl.getVariant(index);
  });
}

convc_status convc_plan_find_variant(const convc_plan *plan,
                                     const convc_shape *shapes, size_t count,
                                     size_t *index) {
  return guard([&] {
    if (count != 0)
      nonNull(shapes, "shapes");
    *nonNull(index, "index") =
        nonNull(plan, "plan")->impl.findVariant({shapes, count});
  });
}

size_t convc_plan_input_count(const convc_plan *plan) {
  return plan ? plan->impl.getInputs().size() : 0;
}

size_t convc_plan_output_count(const convc_plan *plan) {
  return plan ? plan->impl.getOutputs().size() : 0;
}

size_t convc_plan_dispatch_count(const convc_plan *plan) {
  return plan ? getSchema(plan).dispatches()->size() : 0;
}

const convc_port *convc_plan_input(const convc_plan *plan, size_t index) {
  return index < convc_plan_input_count(plan) ? &plan->impl.getInputs()[index]
                                              : nullptr;
}

const convc_port *convc_plan_output(const convc_plan *plan, size_t index) {
  return index < convc_plan_output_count(plan) ? &plan->impl.getOutputs()[index]
                                               : nullptr;
}

static size_t findPort(std::span<const convc_port> ports, const char *noun,
                       const char *name) {
  std::string_view wanted = nonNull(name, "name");
  for (size_t i = 0; i < ports.size(); ++i)
    if (ports[i].name == wanted)
      return i;
  std::string names;
  for (const convc_port &port : ports)
    names += concat(names.empty() ? "'" : ", '", port.name, "'");
  fail(CONVC_INVALID_ARGUMENT, "there is no ", noun, " '", wanted,
       "': the plan has ", names.empty() ? "none" : names.c_str());
}

convc_status convc_plan_find_input(const convc_plan *plan, const char *name,
                                   size_t *index) {
  return guard([&] {
    *nonNull(index, "index") =
        findPort(nonNull(plan, "plan")->impl.getInputs(), "input", name);
  });
}

convc_status convc_plan_find_output(const convc_plan *plan, const char *name,
                                    size_t *index) {
  return guard([&] {
    *nonNull(index, "index") =
        findPort(nonNull(plan, "plan")->impl.getOutputs(), "output", name);
  });
}

const schema::Plan &runtime::getSchema(const convc_plan *plan) noexcept {
  return plan->impl.getSchema();
}

//===----------------------------------------------------------------------===//
// Devices
//===----------------------------------------------------------------------===//

convc_status convc_device_open(const char *selector, convc_device **device) {
  return createHandle(device, "device", [&] {
    return selectDevice(schema::Backend::OpenCL, selector);
  });
}

convc_status convc_device_open_for(const convc_plan *plan, const char *selector,
                                   convc_device **device) {
  return createHandle(device, "device", [&] {
    return selectDevice(getSchema(nonNull(plan, "plan")).backend(), selector);
  });
}

void convc_device_free(convc_device *device) { delete device; }

const char *convc_device_name(const convc_device *device) {
  return device ? getInfo(device).name.c_str() : "";
}

const DeviceInfo &runtime::getInfo(const convc_device *device) noexcept {
  return device->impl->info;
}

convc_status runtime::findWorkgroupLimit(const convc_plan *plan,
                                         const convc_device *device,
                                         uint64_t &limit) noexcept {
  return guard([&] {
    limit = nonNull(device, "device")
                ->impl->findWorkgroupLimit(nonNull(plan, "plan")->impl);
  });
}

std::vector<DeviceInfo> runtime::listDevices(schema::Backend backend) noexcept {
  std::vector<DeviceInfo> infos;
  guard([&] {
    for (const std::unique_ptr<Device> &device : findDevices(backend))
      infos.push_back(std::move(device->info));
  });
  return infos;
}

//===----------------------------------------------------------------------===//
// Sessions
//===----------------------------------------------------------------------===//

convc_status convc_session_create(const convc_plan *plan,
                                  const convc_device *device,
                                  convc_session **session) {
  return convc_session_create_with(plan, device, nullptr, session);
}

convc_status convc_session_create_with(const convc_plan *plan,
                                       const convc_device *device,
                                       const convc_session_options *options,
                                       convc_session **session) {
  return createHandle(session, "session", [&] {
    return Session(nonNull(plan, "plan")->impl,
                   *nonNull(device, "device")->impl, options);
  });
}

void convc_session_free(convc_session *session) { delete session; }

convc_status convc_session_set_input_shape(convc_session *session, size_t index,
                                           convc_shape shape) {
  return guard([&] {
    if (shape.rank != 0)
      nonNull(shape.extents, "extents");
    nonNull(session, "session")
        ->impl.setInputShape(index, {shape.extents, shape.rank});
  });
}

static convc_status describe(convc_session *session, schema::Space space,
                             size_t index, const convc_port **port) {
  return guard([&] {
    *nonNull(port, "port") = nullptr;
    *port = &nonNull(session, "session")->impl.describe(space, index);
  });
}

convc_status convc_session_input(convc_session *session, size_t index,
                                 const convc_port **port) {
  return describe(session, schema::Space::Input, index, port);
}

convc_status convc_session_output(convc_session *session, size_t index,
                                  const convc_port **port) {
  return describe(session, schema::Space::Output, index, port);
}

convc_status convc_session_write_input(convc_session *session, size_t index,
                                       const void *data, size_t bytes) {
  return guard([&] {
    nonNull(session, "session")->impl.writeInput(index, data, bytes);
  });
}

convc_status convc_session_run(convc_session *session) {
  return guard([&] { nonNull(session, "session")->impl.run(); });
}

convc_status convc_session_read_output(convc_session *session, size_t index,
                                       void *data, size_t bytes) {
  return guard([&] {
    nonNull(session, "session")->impl.readOutput(index, data, bytes);
  });
}

convc_status convc_session_profile(convc_session *session, double *microseconds,
                                   size_t count) {
  return guard([&] {
    if (count != 0)
      nonNull(microseconds, "microseconds");
    nonNull(session, "session")->impl.profile({microseconds, count});
  });
}

const SessionInfo &runtime::getInfo(const convc_session *session) noexcept {
  return session->impl.getExecutor().info;
}

bool runtime::isActive(const convc_session *session, size_t dispatch) noexcept {
  const Sizing *sizing = session->impl.getSizing();
  return !sizing || sizing->isActive(dispatch);
}

convc_status runtime::timeLayers(const convc_session *session,
                                 const schema::Dispatch &merged,
                                 std::vector<double> &microseconds) noexcept {
  return guard([&] {
    const Executor &executor = session->impl.getExecutor();
    uint32_t latest = executor.readClock(merged.clock_offset());
    for (const schema::Dispatch *layer : *merged.layers()) {
      // The clock wraps, and a layer may end before one that it overlaps.
      auto passed = static_cast<int32_t>(
          executor.readClock(layer->clock_offset()) - latest);
      latest += std::max(passed, 0);
      microseconds.push_back(std::max(passed, 0) / 1e3);
    }
  });
}

convc_status runtime::getBinaries(const convc_session *session,
                                  Binaries &binaries) noexcept {
  return guard([&] {
    const Programs &programs = session->impl.getExecutor().getPrograms();
    binaries = {programs.key, programs.save()};
  });
}
