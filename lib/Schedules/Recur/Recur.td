//===- Recur.td - All the steps of a recurrent layer ----------------------===//

#ifndef CONVC_LIB_SCHEDULES_RECUR_RECUR_TD
#define CONVC_LIB_SCHEDULES_RECUR_RECUR_TD

include "convc/Schedules/Schedule.td"

def Schedule_RecurAttr : Schedule_UnitAttr<"Recur", "recur",
    ["getFeatures", "getOperandLayouts", "emit"]> {
  let summary = "A work-group runs every step of one sequence";
  let description = [{
    The first state stays in local memory. A team of work-items shares the sums
    of each unit's gates, and holds its states in registers.
  }];
}

#endif // CONVC_LIB_SCHEDULES_RECUR_RECUR_TD
