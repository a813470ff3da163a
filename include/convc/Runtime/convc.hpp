//===- convc.hpp - The runtime's API for C++17 ----------------------------===//
//
// Each class owns one handle of convc.h, whose rules of ownership and threading
// apply. They move and do not copy. A failure throws convc::Error.
//
//===----------------------------------------------------------------------===//

#ifndef CONVC_RUNTIME_CONVC_HPP
#define CONVC_RUNTIME_CONVC_HPP

#include "convc.h"

#include <iterator>
#include <memory>
#include <stdexcept>
#include <string>
#include <vector>

namespace convc {

class Error : public std::runtime_error {
public:
  Error(convc_status status, const std::string &message)
      : std::runtime_error(message), code(status) {}

  convc_status status() const noexcept { return code; }

private:
  convc_status code;
};

/// Throws this thread's latest failure unless `status` is CONVC_OK.
inline void check(convc_status status) {
  if (status != CONVC_OK)
    throw Error(status, convc_last_error());
}

/// Returns the version of the library in use, as "MAJOR.MINOR.PATCH".
inline const char *version() noexcept { return convc_version(); }

namespace detail {
template <typename Handle, void (*Free)(Handle *)>
class Owner {
public:
  /// Takes over a handle of the C API.
  explicit Owner(Handle *handle) noexcept : handle(handle, Free) {}

  /// Returns the handle, for the C API. It is still owned here.
  Handle *get() const noexcept { return handle.get(); }

private:
  std::unique_ptr<Handle, void (*)(Handle *)> handle;
};

/// Calls a function whose last parameter takes a new handle.
template <typename Handle, typename Create, typename... Arguments>
Handle *create(Create function, Arguments... arguments) {
  Handle *handle = nullptr;
  check(function(arguments..., &handle));
  return handle;
}

template <typename Array>
size_t countBytes(const Array &array) {
  return std::size(array) * sizeof(*std::data(array));
}
} // namespace detail

class Plan : public detail::Owner<convc_plan, convc_plan_free> {
public:
  using Owner::Owner;

  static Plan fromFile(const std::string &path) {
    return make(convc_plan_load_file, path.c_str());
  }
  static Plan fromBytes(const void *data, size_t bytes) {
    return make(convc_plan_load_bytes, data, bytes);
  }
  /// Does not copy: `data` must outlive the plan and its variants.
  static Plan fromMapped(const void *data, size_t bytes) {
    return make(convc_plan_load_mapped, data, bytes);
  }

  size_t inputCount() const { return convc_plan_input_count(get()); }
  size_t outputCount() const { return convc_plan_output_count(get()); }
  size_t dispatchCount() const { return convc_plan_dispatch_count(get()); }
  size_t variantCount() const { return convc_plan_variant_count(get()); }

  const convc_port &input(size_t index) const {
    return require(convc_plan_input(get(), index), "input ", index);
  }
  const convc_port &output(size_t index) const {
    return require(convc_plan_output(get(), index), "output ", index);
  }
  /// Both return the index of the port with that name.
  size_t findInput(const std::string &name) const {
    size_t index = 0;
    check(convc_plan_find_input(get(), name.c_str(), &index));
    return index;
  }
  size_t findOutput(const std::string &name) const {
    size_t index = 0;
    check(convc_plan_find_output(get(), name.c_str(), &index));
    return index;
  }

  Plan variant(size_t index) const {
    return make(convc_plan_variant, get(), index);
  }
  /// Returns the index of the variant whose inputs have `shapes`.
  size_t findVariant(const std::vector<std::vector<int64_t>> &shapes) const {
    std::vector<convc_shape> views;
    views.reserve(shapes.size());
    for (const std::vector<int64_t> &shape : shapes)
      views.push_back({shape.size(), shape.data()});
    size_t index = 0;
    check(convc_plan_find_variant(get(), views.data(), views.size(), &index));
    return index;
  }

private:
  template <typename... Arguments>
  static Plan make(Arguments... arguments) {
    return Plan(detail::create<convc_plan>(arguments...));
  }

  static const convc_port &require(const convc_port *port, const char *noun,
                                   size_t index) {
    if (!port)
      throw Error(CONVC_INVALID_ARGUMENT,
                  "there is no " + (noun + std::to_string(index)));
    return *port;
  }
};

class Device : public detail::Owner<convc_device, convc_device_free> {
public:
  using Owner::Owner;

  /// `selector` is that of convc_device_open.
  static Device open(const char *selector = nullptr) {
    return Device(detail::create<convc_device>(convc_device_open, selector));
  }
  /// Opens a device of the back end that `plan` needs.
  static Device open(const Plan &plan, const char *selector = nullptr) {
    return Device(detail::create<convc_device>(convc_device_open_for,
                                               plan.get(), selector));
  }

  const char *name() const { return convc_device_name(get()); }
};

struct SessionOptions : convc_session_options {
  SessionOptions() : convc_session_options CONVC_SESSION_OPTIONS_INIT {}
};

class Session : public detail::Owner<convc_session, convc_session_free> {
public:
  using Owner::Owner;

  Session(const Plan &plan, const Device &device,
          const SessionOptions &options = {})
      : Owner(detail::create<convc_session>(
            convc_session_create_with, plan.get(), device.get(), &options)) {}

  void setInputShape(size_t index, const std::vector<int64_t> &shape) {
    check(convc_session_set_input_shape(get(), index,
                                        {shape.size(), shape.data()}));
  }
  /// Both return the port with its present shape.
  const convc_port &input(size_t index) {
    return *detail::create<const convc_port>(convc_session_input, get(), index);
  }
  const convc_port &output(size_t index) {
    return *detail::create<const convc_port>(convc_session_output, get(),
                                             index);
  }

  void writeInput(size_t index, const void *data, size_t bytes) {
    check(convc_session_write_input(get(), index, data, bytes));
  }
  /// Takes any contiguous container of the port's size.
  template <typename Array>
  void writeInput(size_t index, const Array &array) {
    writeInput(index, std::data(array), detail::countBytes(array));
  }

  void run() { check(convc_session_run(get())); }

  void readOutput(size_t index, void *data, size_t bytes) {
    check(convc_session_read_output(get(), index, data, bytes));
  }
  template <typename Array>
  void readOutput(size_t index, Array &&array) {
    readOutput(index, std::data(array), detail::countBytes(array));
  }

  /// Runs once, and returns the microseconds of each of the plan's dispatches.
  std::vector<double> profile(const Plan &plan) {
    std::vector<double> times(plan.dispatchCount());
    check(convc_session_profile(get(), times.data(), times.size()));
    return times;
  }
};

} // namespace convc

#endif // CONVC_RUNTIME_CONVC_HPP
