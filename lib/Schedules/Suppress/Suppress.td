//===- Suppress.td - Non-maximum suppression ------------------------------===//

#ifndef CONVC_LIB_SCHEDULES_SUPPRESS_SUPPRESS_TD
#define CONVC_LIB_SCHEDULES_SUPPRESS_SUPPRESS_TD

include "convc/Schedules/Schedule.td"

def Schedule_SuppressAttr : Schedule_UnitAttr<"Suppress", "suppress",
    ["getFeatures", "getOperandLayouts", "emit"]> {
  let summary = "A work-group suppresses the boxes of one row";
  let description = [{
    Each round drops the boxes that overlap the last one taken, and takes the
    best of the rest. A work-item has a bit for each box that it has dropped.
  }];
}

#endif // CONVC_LIB_SCHEDULES_SUPPRESS_SUPPRESS_TD
