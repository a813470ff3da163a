//===- Provenance.h - Where a layer came from, and why --------------------===//
//
// Every rewrite gives its new operations the location of the old one, so a
// location carries these notes from a pass to the plan, for `convc inspect`.
//
//===----------------------------------------------------------------------===//

#ifndef CONVC_SUPPORT_PROVENANCE_H
#define CONVC_SUPPORT_PROVENANCE_H

#include "convc/Support/LLVM.h"

#include <string>

namespace convc {

/// Notes a sentence on why `op` is computed as it is.
void addReason(Operation *op, const Twine &reason);

/// Returns the notes of `addReason`, oldest first.
SmallVector<StringRef> getReasons(Location location);

/// Returns the location that `addReason` wrapped.
Location dropReasons(Location location);

/// Returns the first of `places`, joined by the others.
Location joinLocations(ArrayRef<Location> places);
/// The inverse, without any reasons.
SmallVector<Location> splitLocations(Location location);

/// Returns the location of `op`, joined by those of the operations in its
/// region for which `isPart` holds, and of all that they contain.
Location getLayerLocation(Operation *op,
                          function_ref<bool(Operation *)> isPart);

/// Describes the places that `getLayerLocation` joined to the operation's own.
SmallVector<std::string> describeFused(Location location);

} // namespace convc

#endif // CONVC_SUPPORT_PROVENANCE_H
