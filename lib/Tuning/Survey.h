//===- Survey.h - What a network has to tune ------------------------------===//

#ifndef CONVC_LIB_TUNING_SURVEY_H
#define CONVC_LIB_TUNING_SURVEY_H

#include "Probe.h"

#include "convc/Select/Selector.h"

namespace convc::tuning {

/// The kernels of a network that share a key.
struct Subject {
  KernelCopy kernel;
  std::string key, structure;
  int64_t count = 0;
  /// The schedules that could win, in the cost model's order, and their names.
  std::vector<std::pair<selection::Ranked, StringRef>> candidates;
  /// The database's choice, or null.
  schedule::Schedule known;
};

struct Survey {
  /// The kernels that have a choice of schedules, and the promising fusions.
  std::vector<Subject> subjects;
  std::string networkKey;
  /// The layout that `subjects` assume, and as `Selector` has them, the others.
  graph::Layout layout;
  SmallVector<selection::RankedLayout, 4> layouts;
  int64_t weightBytes = 0;
  /// Whether the kernels are likely to become layers of persistent ones.
  bool sharesLaunches = false;
};

/// Spoils `module`, which is as imported. Its context must outlive the result.
FailureOr<Survey> surveyModel(ModuleOp module, const PipelineOptions &options);

} // namespace convc::tuning

#endif // CONVC_LIB_TUNING_SURVEY_H
