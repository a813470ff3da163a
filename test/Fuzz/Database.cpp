//===- Database.cpp - Fuzzes the reader of tuning databases ---------------===//

#include "Fuzz.h"

#include "convc/Tuning/Database.h"

using namespace convc;

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size) {
  llvm::consumeError(
      tuning::Database::read(fuzz::writeFile({data, size})).takeError());
  return 0;
}
