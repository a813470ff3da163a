//===- Stage.cpp - One operation's part of a kernel -----------------------===//

#include "convc/Codegen/Stage.h"

using namespace convc;
using namespace convc::codegen;

void Stage::run(const Launch &launch,
                function_ref<void(const KernelBuilder::Ids &)> body) const {
  if (!host)
    return body(b.launch(launch.groups, launch.items, launch.subgroupSize));

  int64_t total = launch.groups * launch.items,
          turns = ceilDiv(total, host->items);
  // An emulated wave has barriers, so spare ones repeat the last group.
  bool mayIdle = !launch.usesWaves || target.matrixUnit != "emulated";
  b.loop(turns, "turn", {}, [&](const Index &turn, const Vals &) {
    Index number = turn * host->items + host->item;
    b.when(mayIdle ? Predicate::less(number, total) : Predicate(), [&] {
      body({b.min(number / launch.items, launch.groups - 1, "part"),
            number % launch.items,
            mayIdle ? Predicate() : Predicate::less(number, total)});
    });
    if (launch.synchronizes && turns > 1)
      b.barrier();
    return Vals();
  });
}
