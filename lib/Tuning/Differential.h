//===- Differential.h - Holds drawn kernels against the host --------------===//

#ifndef CONVC_LIB_TUNING_DIFFERENTIAL_H
#define CONVC_LIB_TUNING_DIFFERENTIAL_H

#include "convc/Target/Target.h"
#include "convc/Tuning/Worker.h"

namespace convc::tuning {

struct Findings {
  /// How many kernels were right, by their algorithm and precision.
  std::map<std::string, int64_t> passed;
  /// The others, each with what repeats it.
  llvm::json::Array failed;
};

/// Runs kernels of drawn shapes and schedules through `runner`: one of each
/// kind, and then more until `deadline`.
FailureOr<Findings> testDevice(const Target &target, const Runner &runner,
                               double deadline);

} // namespace convc::tuning

#endif // CONVC_LIB_TUNING_DIFFERENTIAL_H
