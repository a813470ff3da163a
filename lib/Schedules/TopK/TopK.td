//===- TopK.td - The greatest elements of each row ------------------------===//

#ifndef CONVC_LIB_SCHEDULES_TOPK_TOPK_TD
#define CONVC_LIB_SCHEDULES_TOPK_TOPK_TD

include "convc/Schedules/Schedule.td"

def Schedule_TopKAttr : Schedule_UnitAttr<"TopK", "top_k",
    ["getFeatures", "getOperandLayouts", "emit"]> {
  let summary = "A work-group selects the greatest elements of a row";
  let description = [{
    It finds the least key that is kept a byte at a time, from histograms in
    local memory, and breaks ties by the position in the same way. It then packs
    the kept ones there, where each counts those ahead of it to learn its place.
    A short row, or one whose kept keys do not fit, goes straight to that step.
  }];
}

#endif // CONVC_LIB_SCHEDULES_TOPK_TOPK_TD
