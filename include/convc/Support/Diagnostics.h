//===- Diagnostics.h - Messages for users ---------------------------------===//

#ifndef CONVC_SUPPORT_DIAGNOSTICS_H
#define CONVC_SUPPORT_DIAGNOSTICS_H

#include "convc/Support/LLVM.h"

#include "llvm/Support/FormatVariadic.h"

#include <string>

namespace convc {

/// Returns an error whose message is `llvm::formatv(format, values...)`.
template <typename... Ts>
llvm::Error makeError(const char *format, Ts &&...values) {
  return llvm::createStringError(
      llvm::formatv(format, std::forward<Ts>(values)...).str());
}

/// Emits `error`, if it is one, at `location`.
LogicalResult emitIfError(Location location, llvm::Error error);

/// Returns `text`, which comes from a model, in quotes and on one line.
std::string quote(StringRef text);

/// Returns the location of a model's node: "node 'name' (Operator)".
Location getNodeLocation(MLIRContext *context, StringRef name, StringRef op);
/// Returns the name in such a location, or nothing if it is of another kind.
std::optional<StringRef> getNodeName(Location location);

/// Describes the place in a model or an MLIR file that `location` names. The
/// result is one line, and is empty for an unknown location.
std::string describeLocation(Location location);

/// Prints "severity: file: place: message" and the notes. Operations are left
/// out: they mean nothing to someone who brought a model.
void printDiagnostic(mlir::Diagnostic &diagnostic, StringRef file,
                     raw_ostream &os);

} // namespace convc

#endif // CONVC_SUPPORT_DIAGNOSTICS_H
