//===- PlanMemory.cpp - Places memories by liveness -----------------------===//

#include "convc/Dialect/Plan/Transforms/Passes.h"
#include "convc/Support/Arena.h"

#include "llvm/ADT/MapVector.h"

namespace convc::plan {
#define GEN_PASS_DEF_PLANMEMORYPASS
#include "convc/Dialect/Plan/Transforms/Passes.h.inc"
} // namespace convc::plan

using namespace convc;
using namespace convc::plan;
using namespace mlir;

namespace {
/// A memory, and the first and last dispatches that use it.
struct Lifetime {
  AllocOp op;
  size_t first, last;
  /// Of a buffer.
  int64_t bytes = 0;
};
} // namespace

/// Returns the lifetimes in the order in which they begin.
static SmallVector<Lifetime> findLifetimes(ProgramOp program) {
  llvm::MapVector<Operation *, Lifetime> lifetimes;
  for (auto [time, dispatch] : llvm::enumerate(program.getOps<DispatchOp>()))
    for (Value memory : dispatch.getMemories())
      if (auto alloc = memory.getDefiningOp<AllocOp>())
        lifetimes.try_emplace(alloc, Lifetime{alloc, time, time})
            .first->second.last = time;
  for (Lifetime &lifetime : llvm::make_second_range(lifetimes))
    if (lifetime.op.getPersistent())
      lifetime = {lifetime.op, 0, SIZE_MAX};
  return llvm::to_vector(llvm::make_second_range(lifetimes));
}

/// Returns the size of the arena.
static int64_t placeBuffers(SmallVector<Lifetime> buffers) {
  llvm::stable_sort(buffers, [](const Lifetime &a, const Lifetime &b) {
    return a.bytes > b.bytes;
  });
  Arena arena(kAlignment);
  for (Lifetime &buffer : buffers)
    buffer.op.setPlace(arena.allocate(buffer.bytes, buffer.first, buffer.last));
  return arena.getSize();
}

/// Numbers `images`, which are in the order in which they begin.
static void placeImages(ArrayRef<Lifetime> images) {
  SmallVector<Lifetime> pool; // The latest tenant of each image.
  for (Lifetime image : images) {
    auto *vacant = llvm::find_if(pool, [&](Lifetime &tenant) {
      return tenant.op.getType() == image.op.getType() &&
             tenant.last < image.first;
    });
    image.op.setPlace(vacant - pool.begin());
    if (vacant == pool.end())
      pool.push_back(image);
    else
      *vacant = image;
  }
}

namespace {
struct PlanMemoryPass : plan::impl::PlanMemoryPassBase<PlanMemoryPass> {
  void runOnOperation() override {
    SmallVector<Lifetime> buffers, images;
    for (Lifetime lifetime : findLifetimes(getOperation())) {
      auto type = dyn_cast<kernel::BufferType>(lifetime.op.getType());
      if (type)
        lifetime.bytes = roundUp(type.getBytes(), kAlignment);
      (type ? buffers : images).push_back(lifetime);
    }
    getOperation().setArenaBytes(placeBuffers(std::move(buffers)));
    placeImages(images);
  }
};
} // namespace
