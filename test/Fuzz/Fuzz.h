//===- Fuzz.h - What the fuzzers share ------------------------------------===//

#ifndef CONVC_TEST_FUZZ_FUZZ_H
#define CONVC_TEST_FUZZ_FUZZ_H

#include <cstddef>
#include <cstdint>
#include <span>
#include <string>

// NOLINTBEGIN(readability-identifier-naming): libFuzzer's names.
extern "C" {
/// Each fuzzer defines this.
int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size);
/// libFuzzer's own mutation of bytes. Returns the new size.
size_t LLVMFuzzerMutate(uint8_t *data, size_t size, size_t maxSize);
}
// NOLINTEND(readability-identifier-naming)

namespace convc::fuzz {

/// Makes the input a finding unless `promise` holds.
void expect(bool holds, const char *promise);

/// Returns the path of a file in memory that holds `bytes` until the next call.
std::string writeFile(std::span<const uint8_t> bytes);

} // namespace convc::fuzz

#endif // CONVC_TEST_FUZZ_FUZZ_H
