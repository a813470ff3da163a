//===- OldGlibc.cpp - What glibc 2.17 lacks -------------------------------===//
//
// Debian 12's headers and its LLVM archives use these three. With them,
// utils/build-wheel.sh can link against a far older C library.
//
//===----------------------------------------------------------------------===//

#include <pthread.h>

#include <chrono>
#include <cstdint>
#include <random>

// NOLINTBEGIN(readability-identifier-naming)

extern "C" {

/// False is always safe.
char __libc_single_threaded = 0;

uint32_t arc4random() noexcept { return std::random_device()(); }

/// libstdc++ checks its own clock again, in case the system's is set meanwhile.
int pthread_cond_clockwait(pthread_cond_t *condition, pthread_mutex_t *mutex,
                           clockid_t clock, const timespec *deadline) {
  using namespace std::chrono;
  auto since = [](timespec time) {
    return seconds(time.tv_sec) + nanoseconds(time.tv_nsec);
  };
  timespec now{};
  clock_gettime(clock, &now);
  nanoseconds end =
      system_clock::now().time_since_epoch() + (since(*deadline) - since(now));
  timespec wallTime = {end / 1s, (end % 1s).count()};
  return pthread_cond_timedwait(condition, mutex, &wallTime);
}
}

// NOLINTEND(readability-identifier-naming)
