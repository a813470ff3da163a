//===- Attention.td - Attention with an online softmax --------------------===//

#ifndef CONVC_LIB_SCHEDULES_ATTENTION_ATTENTION_TD
#define CONVC_LIB_SCHEDULES_ATTENTION_ATTENTION_TD

include "convc/Schedules/Schedule.td"

def Schedule_AttentionAttr : Schedule_Attr<"Attention", "attention",
    ["getSizes", "getFeatures", "getOperandLayouts", "emit"]> {
  let summary = "Two contractions and the softmax between them, in one pass";
  let description = [{
    A work-group computes the results of some `queries` of one head. It takes
    some `keys` at a time, and rescales its sums whenever a row's maximum rises,
    so that no score reaches global memory. A team of work-items shares `tile`
    of the queries. The `core` is `fma`, `matrix` or `warpgroup`.
  }];
  let parameters = (ins "int64_t":$queries, "int64_t":$keys, "int64_t":$tile,
      DefaultValuedParameter<"::convc::graph::Core",
                             "::convc::graph::Core::Fma">:$core);
  let assemblyFormat = "`<` struct(params) `>`";
  let genVerifyDecl = 1;
  let extraDeclarations = [{
    bool isMatrix() const { return getCore() != ::convc::graph::Core::Fma; }
    bool isWarpgroup() const {
      return getCore() == ::convc::graph::Core::Warpgroup;
    }
    /// Returns the columns of a product, with those that the core pads it by.
    int64_t pad(int64_t columns) const {
      return roundUp(columns, isWarpgroup() ? 32 : 16);
    }
    /// Returns the work-items of a team, and of a work-group.
    int64_t getMembers(const ::convc::Target &target) const {
      return isMatrix() ? target.matrixSums.countLanes('n') : getKeys() / 4;
    }
    int64_t getItems(const ::convc::Target &target) const {
      return getQueries() / getTile() * getMembers(target);
    }
  }];
}

#endif // CONVC_LIB_SCHEDULES_ATTENTION_ATTENTION_TD
