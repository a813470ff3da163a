//===- Stage.h - One operation's part of a kernel -------------------------===//

#ifndef CONVC_CODEGEN_STAGE_H
#define CONVC_CODEGEN_STAGE_H

#include "convc/Codegen/Epilogue.h"
#include "convc/Target/Target.h"

namespace convc::codegen {

/// What a schedule works with. It reads `input`, and hands the results in `box`
/// to `output`.
struct Stage {
  KernelBuilder &b;
  const Target &target;
  const View &input;
  const Output &output;
  Cuboid box;

  /// The work-group of a kernel of several stages.
  struct Host {
    Index item;
    int64_t items;
  };
  std::optional<Host> host;

  struct Launch {
    int64_t groups, items;
    /// Whether the work-items of a group meet at barriers.
    bool synchronizes = false;
    /// Whether those of a wave use the matrix unit.
    bool usesWaves = false;
    int64_t subgroupSize = 1;
  };
  /// Runs `body` in each work-item of `launch`. In a host, the groups take
  /// turns.
  void run(const Launch &launch,
           function_ref<void(const KernelBuilder::Ids &)> body) const;
};

} // namespace convc::codegen

#endif // CONVC_CODEGEN_STAGE_H
