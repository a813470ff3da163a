//===- Interception.cpp - Watches and breaks the driver -------------------===//

#include "Interception.h"

#include <cstdlib>
#include <cstring>
#include <utility>

using namespace convc::test;
using convc::runtime::opencl::cl;
using convc::runtime::opencl::Library;

thread_local Heap convc::test::heap;

void *operator new(size_t bytes) {
  if (!heap.isPaused && heap.allocations++ == heap.failAt)
    throw std::bad_alloc();
  void *memory = std::malloc(std::max<size_t>(bytes, 1));
  if (!memory)
    throw std::bad_alloc();
  heap.liveBlocks += !heap.isPaused;
  return memory;
}

void operator delete(void *memory) noexcept {
  heap.liveBlocks -= memory && !heap.isPaused;
  std::free(memory);
}

void operator delete(void *memory, size_t) noexcept { operator delete(memory); }

namespace {
struct HeapPause {
  ~HeapPause() { heap.isPaused = wasPaused; }
  bool wasPaused = std::exchange(heap.isPaused, true);
};
} // namespace

/// Returns an argument counted from the end, where 1 is the last.
template <size_t N, typename... Arguments>
static auto fromEnd(Arguments... arguments) {
  return std::get<sizeof...(arguments) - N>(std::tuple(arguments...));
}

template <typename Result, typename... Arguments>
Result Interception::call(std::string_view name,
                          Result (*function)(Arguments...),
                          Arguments... arguments) {
  HeapPause pause;
  std::scoped_lock lock(mutex);
  ++calls[name];
  auto last = fromEnd<1>(arguments...);
  using Last = decltype(last);

  bool isRelease = name.starts_with("clRelease");
  if (cl_int code = inject && !isRelease ? inject(name) : CL_SUCCESS) {
    if constexpr (std::is_same_v<Last, cl_int *>)
      *last = code;
    if constexpr (std::is_pointer_v<Result>)
      return nullptr;
    else
      return code;
  }

  if constexpr (std::is_same_v<Last, size_t *>) {
    auto found = answers.find({name, fromEnd<4>(arguments...)});
    if (found != answers.end()) {
      if (void *value = fromEnd<2>(arguments...))
        std::memcpy(value, found->second.data(), found->second.size());
      if (last)
        *last = found->second.size();
      return CL_SUCCESS;
    }
  }

  Result result = function(arguments...);
  if constexpr (std::is_same_v<Last, cl_int *>)
    liveObjects += result != nullptr;
  else if constexpr (std::is_same_v<Last, cl_event *>)
    liveObjects += last && result == CL_SUCCESS;
  liveObjects += name.starts_with("clRetain") - isRelease;
  return result;
}

/// `Entry` gives each function statics of its own.
template <auto Entry, typename Result, typename... Arguments>
void Interception::intercept(std::string_view name, Result (*)(Arguments...)) {
  static Interception *self;
  static std::string_view ownName;
  self = this;
  ownName = name;
  cl().*Entry = [](Arguments... arguments) {
    return self->call(ownName, self->real.*Entry, arguments...);
  };
}

Interception::Interception() : real(cl()) {
#define INTERCEPT(name) intercept<&Library::name>(#name, real.name);
  CONVC_OPENCL_FUNCTIONS(INTERCEPT)
#undef INTERCEPT
}

Interception::~Interception() { cl() = real; }
