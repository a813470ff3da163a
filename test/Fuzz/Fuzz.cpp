//===- Fuzz.cpp - What the fuzzers share ----------------------------------===//

#include "Fuzz.h"

#include <sanitizer/asan_interface.h>
#include <sanitizer/common_interface_defs.h>
#include <sys/mman.h>
#include <unistd.h>

#include <cstdlib>

using namespace convc;

/// LLVM's allocators are inline, and poison their slabs where they are
/// instrumented. Its prebuilt libraries then use those without unpoisoning
/// them.
const char *__asan_default_options() { return "allow_user_poisoning=0"; }

void fuzz::expect(bool holds, const char *promise) {
  if (holds)
    return;
  // This reaches the log even where the fuzzer has closed standard error.
  __sanitizer_report_error_summary(promise);
  std::abort();
}

std::string fuzz::writeFile(std::span<const uint8_t> bytes) {
  static const int file = memfd_create("input", 0);
  expect(ftruncate(file, 0) == 0 &&
             pwrite(file, bytes.data(), bytes.size(), 0) == std::ssize(bytes),
         "the input can be written to a file");
  return "/proc/self/fd/" + std::to_string(file);
}
