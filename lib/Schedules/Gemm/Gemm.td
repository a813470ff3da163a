//===- Gemm.td - Register tiles fed from local memory ---------------------===//

#ifndef CONVC_LIB_SCHEDULES_GEMM_GEMM_TD
#define CONVC_LIB_SCHEDULES_GEMM_GEMM_TD

include "convc/Schedules/Schedule.td"

def Schedule_GemmAttr : Schedule_Attr<"Gemm", "gemm",
    ["getSizes", "getTiling", "getWork", "getOperandLayouts", "emitOp"]> {
  let summary = "Implicit GEMM: register tiles, fed from local memory";
  let description = [{
    The work-group copies `depth` products of both factors to local memory at a
    time. It has buffers for `stages` such steps, and multiplies one while the
    others load. With none, it reads both factors where they are. The `tile`
    has one row, since all the pixels are numbered in one run.

    With a `halo`, a step is some channels of every tap, and its inputs are
    copied once for all the taps. The map is cut into strips of that many
    columns. With `groups`, the stages are filled by bulk copies, and at most
    that many work-groups take the blocks in turn.
  }];
  let parameters = !con(Schedule_Tiling, (ins Graph_Count<"2">:$stages,
                                              Graph_Count<"0">:$halo,
                                              Graph_Count<"0">:$groups));
  let assemblyFormat = "`<` struct(params) `>`";
  let builders = [AttrBuilder<(ins "const Tiling &":$tiling,
                                   "const Staging &":$staging), [{
    return $_get($_ctxt, tiling.tile, tiling.workgroup, tiling.depth,
                 tiling.launches, tiling.core, tiling.half, staging.stages,
                 staging.halo, staging.groups);
  }]>];
  let genVerifyDecl = 1;
  let extraDeclarations = [{
    Staging getStaging() const { return {getStages(), getHalo(), getGroups()}; }
  }];
}

#endif // CONVC_LIB_SCHEDULES_GEMM_GEMM_TD
