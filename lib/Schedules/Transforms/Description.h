//===- Description.h - What a kernel tells its readers --------------------===//

#ifndef CONVC_LIB_SCHEDULES_TRANSFORMS_DESCRIPTION_H
#define CONVC_LIB_SCHEDULES_TRANSFORMS_DESCRIPTION_H

#include "convc/Schedules/Schedule.h"

namespace convc::schedule {

/// What the source and `convc inspect` say of a kernel. None of it changes what
/// the kernel does.
struct Description {
  /// The start of the function's name, and the `algo` of its dispatches.
  std::string stem, algorithm;
  /// The lines that head its source.
  mlir::ArrayAttr summary;
  /// The model's nodes that it computes, and the reasons for its schedule.
  Location location;
  graph::Precision precision;
  int64_t flops = 0;
  /// An estimate, for one work-item.
  int64_t registers = 0;
};

Description describeKernel(graph::KernelOp kernel, const Scheduled &scheduled);

} // namespace convc::schedule

#endif // CONVC_LIB_SCHEDULES_TRANSFORMS_DESCRIPTION_H
