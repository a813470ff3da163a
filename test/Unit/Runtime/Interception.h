//===- Interception.h - Watches and breaks the driver ---------------------===//

#ifndef CONVC_TEST_UNIT_RUNTIME_INTERCEPTION_H
#define CONVC_TEST_UNIT_RUNTIME_INTERCEPTION_H

#include "OpenCL/Library.h"

#include <functional>
#include <map>
#include <mutex>
#include <string>

namespace convc::test {

/// This thread's use of `operator new`, outside intercepted calls.
struct Heap {
  size_t allocations = 0;
  ptrdiff_t liveBlocks = 0;
  /// The value of `allocations` at which one throws.
  size_t failAt = SIZE_MAX;
  bool isPaused = false;
};

extern thread_local Heap heap;

/// Stands between the runtime and the real OpenCL library while it lives.
class Interception {
public:
  Interception();
  Interception(const Interception &) = delete;
  Interception &operator=(const Interception &) = delete;
  ~Interception();

  size_t count(std::string_view function) { return calls[function]; }

  /// Makes a clGet...Info function give `value` for `property`.
  template <typename T>
  void answer(std::string_view function, cl_uint property, T value) {
    answers[{function, property}].assign(reinterpret_cast<char *>(&value),
                                         sizeof(value));
  }
  void answer(std::string_view function, cl_uint property, const char *text) {
    answers[{function, property}] = std::string(text) + '\0';
  }

  /// Returns the code that a call is to fail with, or CL_SUCCESS to make it.
  /// It is not asked about releases.
  std::function<cl_int(std::string_view function)> inject;
  /// References taken, less those released.
  ptrdiff_t liveObjects = 0;

private:
  template <auto Entry, typename Result, typename... Arguments>
  void intercept(std::string_view name, Result (*function)(Arguments...));
  template <typename Result, typename... Arguments>
  Result call(std::string_view name, Result (*function)(Arguments...),
              Arguments... arguments);

  runtime::opencl::Library real;
  std::mutex mutex;
  std::map<std::string_view, size_t> calls;
  std::map<std::pair<std::string_view, cl_uint>, std::string> answers;
};

} // namespace convc::test

#endif // CONVC_TEST_UNIT_RUNTIME_INTERCEPTION_H
