//===- Model.h - Fuzzes an importer ---------------------------------------===//

#ifndef CONVC_TEST_FUZZ_MODEL_H
#define CONVC_TEST_FUZZ_MODEL_H

#include "Fuzz.h"

#include "convc/Import/Import.h"

namespace convc::fuzz {

/// Expects `import` to turn `bytes` into a valid graph, or to say why not.
void checkImport(decltype(&importONNX) import, ArrayRef<uint8_t> bytes);

} // namespace convc::fuzz

#endif // CONVC_TEST_FUZZ_MODEL_H
