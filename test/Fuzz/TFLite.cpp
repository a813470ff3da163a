//===- TFLite.cpp - Fuzzes the TFLite importer ----------------------------===//

#include "Model.h"

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size) {
  convc::fuzz::checkImport(convc::importTFLite, {data, size});
  return 0;
}
