//===- Provenance.cpp - Where a layer came from, and why ------------------===//
//
// A reason is the string metadata of a fused location around one other. A
// layer is a fused location with unit metadata, whose first part is its own.
//
//===----------------------------------------------------------------------===//

#include "convc/Support/Provenance.h"

#include "convc/Support/Diagnostics.h"

#include "llvm/ADT/SetVector.h"

using namespace convc;
using namespace mlir;

using ReasonLoc = FusedLocWith<StringAttr>;
using LayerLoc = FusedLocWith<UnitAttr>;

void convc::addReason(Operation *op, const Twine &reason) {
  MLIRContext *context = op->getContext();
  op->setLoc(
      FusedLoc::get(context, op->getLoc(), StringAttr::get(context, reason)));
}

SmallVector<StringRef> convc::getReasons(Location location) {
  SmallVector<StringRef> reasons;
  location->walk([&](Location part) {
    if (auto reason = dyn_cast<ReasonLoc>(part))
      reasons.insert(reasons.begin(), reason.getMetadata());
    return WalkResult::advance();
  });
  return reasons;
}

Location convc::dropReasons(Location location) {
  while (auto reason = dyn_cast<ReasonLoc>(location))
    location = reason.getLocations().front();
  return location;
}

Location convc::joinLocations(ArrayRef<Location> places) {
  MLIRContext *context = places.front().getContext();
  return places.size() == 1
             ? places.front()
             : FusedLoc::get(context, places, UnitAttr::get(context));
}

SmallVector<Location> convc::splitLocations(Location location) {
  auto layer = dyn_cast<LayerLoc>(location);
  return llvm::map_to_vector(layer ? layer.getLocations() : ArrayRef(location),
                             dropReasons);
}

Location convc::getLayerLocation(Operation *op,
                                 function_ref<bool(Operation *)> isPart) {
  // A node that another layer computes may end in a view, which this one reads.
  llvm::DenseSet<Location> skipped = {UnknownLoc::get(op->getContext()),
                                      dropReasons(op->getLoc())};
  llvm::DenseSet<Location> elsewhere;
  for (Value operand : op->getOperands())
    if (Operation *producer = operand.getDefiningOp())
      elsewhere.insert(dropReasons(producer->getLoc()));

  llvm::SetVector<Location> places;
  places.insert(op->getLoc());
  for (Operation &part : op->getRegion(0).front().without_terminator())
    if (isPart(&part))
      part.walk<WalkOrder::PreOrder>([&](Operation *inner) {
        if (Location place = inner->getLoc();
            !skipped.contains(place) &&
            (part.getNumRegions() > 0 || !elsewhere.contains(place)))
          places.insert(place);
      });
  if (auto merged = dyn_cast<LayerLoc>(dropReasons(op->getLoc())))
    places.insert_range(merged.getLocations().drop_front());
  return joinLocations(places.getArrayRef());
}

SmallVector<std::string> convc::describeFused(Location location) {
  auto layer = dyn_cast<LayerLoc>(location);
  if (!layer)
    return {};
  return llvm::map_to_vector(layer.getLocations().drop_front(),
                             describeLocation);
}
