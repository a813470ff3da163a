//===- PlanWriter.h - Writes plan files -----------------------------------===//

#ifndef CONVC_BACKENDS_PLANWRITER_H
#define CONVC_BACKENDS_PLANWRITER_H

#include "convc/Runtime/Introspection.h"
#include "convc/Support/LLVM.h"

namespace convc {

/// Writes the plan of `module`, whose memory must be planned, as Plan.fbs
/// describes it.
LogicalResult writePlan(ModuleOp module, raw_ostream &os);

/// A model as compiled for one set of input shapes.
struct PlanVariant {
  /// Its kernel sets, from the one for the smallest sizes. A static model has
  /// one.
  SmallVector<ModuleOp, 1> sets;
  /// What to embed, if anything, and the name of the device that built it.
  runtime::Binaries binaries;
  std::string device;
};

/// Writes one plan of several variants, which holds equal weights once.
LogicalResult writeVariants(ArrayRef<PlanVariant> variants, raw_ostream &os);

} // namespace convc

#endif // CONVC_BACKENDS_PLANWRITER_H
