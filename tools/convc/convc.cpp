//===- convc.cpp - The compiler's entry point -----------------------------===//

#include "CommandLine.h"

#include "convc/Driver/Output.h"
#include "convc/Runtime/Process.h"
#include "convc/Runtime/TemporaryFile.h"

#include <malloc.h>

using namespace convc;

/// Ends the process without a signal, and without leaving an unfinished file.
[[noreturn]] static void exitWithError(const char *reason) {
  llvm::errs() << "error: " << reason << '\n';
  runtime::TemporaryFile::removeAll();
  std::_Exit(kFailure);
}

static void handleFatalErrors() {
  runtime::prepareOutput();
  std::set_new_handler([] { exitWithError("out of memory"); });
  llvm::install_bad_alloc_error_handler(
      [](void *, const char *, bool) { exitWithError("out of memory"); });
  llvm::install_fatal_error_handler(
      [](void *, const char *reason, bool) { exitWithError(reason); });
}

int main(int argc, char **argv) {
  handleFatalErrors();
  runtime::TemporaryFile::removeAllOnSignals();
  // Each rewrite of the weights frees what the next one allocates. Keeping that
  // memory saves faulting it in again.
  mallopt(M_MMAP_THRESHOLD, 32 << 20);
  mallopt(M_TRIM_THRESHOLD, 1 << 30);

  ExitStatus status = runCommandLine(argc, argv);
  llvm::raw_fd_ostream &os = getStandardOutput();
  os.flush();
  if (std::error_code error = os.error()) {
    os.clear_error();
    (void)report(llvm::createFileError("standard output", error));
    return kFailure;
  }
  return status;
}
