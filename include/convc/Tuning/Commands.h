//===- Commands.h - What the command line asks of tuning ------------------===//

#ifndef CONVC_TUNING_COMMANDS_H
#define CONVC_TUNING_COMMANDS_H

#include "convc/Driver/Setup.h"

namespace convc::tuning {

// Each prints its own errors.

/// The `ChooseSetups` that follows --tuning-db and --tune.
FailureOr<std::vector<Setup>> chooseSetups(ArrayRef<CompileOptions> variants);

LogicalResult runMerge(ArrayRef<std::string> databases, StringRef output);
LogicalResult runFit(ArrayRef<std::string> databases, StringRef target,
                     StringRef output);
/// Tests the device of `options`, and then tunes on it, each for `tuneSeconds`.
LogicalResult runReport(const CompileOptions &options, StringRef output);

} // namespace convc::tuning

#endif // CONVC_TUNING_COMMANDS_H
