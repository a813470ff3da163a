//===- Diagnostics.cpp - Messages for users -------------------------------===//

#include "convc/Support/Diagnostics.h"

#include "convc/Support/Provenance.h"

#include "llvm/ADT/StringExtras.h"

using namespace convc;
using namespace mlir;

LogicalResult convc::emitIfError(Location location, llvm::Error error) {
  if (!error)
    return success();
  return emitError(location, toString(std::move(error)));
}

Location convc::getNodeLocation(MLIRContext *context, StringRef name,
                                StringRef op) {
  return NameLoc::get(
      StringAttr::get(context, "node '" + name + "' (" + op + ")"));
}

std::optional<StringRef> convc::getNodeName(Location location) {
  auto named = location->findInstanceOf<NameLoc>();
  if (!named)
    return std::nullopt;
  // An .mlir model may name its operations too.
  StringRef text = named.getName();
  return text.consume_front("node '") ? text.rsplit("' (").first : text;
}

/// Keeps a name on one line and away from the terminal's controls.
static std::string escapeControls(StringRef text) {
  std::string escaped;
  for (char c : text)
    escaped += llvm::isASCII(c) && !llvm::isPrint(c)
                   ? "\\" + llvm::toHex(StringRef(&c, 1))
                   : std::string(1, c);
  return escaped;
}

std::string convc::quote(StringRef text) {
  return "'" + escapeControls(text) + "'";
}

std::string convc::describeLocation(Location location) {
  std::string text;
  llvm::raw_string_ostream os(text);
  if (auto name = location->findInstanceOf<NameLoc>())
    os << escapeControls(name.getName());
  else if (auto place = location->findInstanceOf<FileLineColLoc>())
    os << "line " << place.getLine() << ", column " << place.getColumn();
  return text;
}

static StringRef getLabel(DiagnosticSeverity severity) {
  switch (severity) {
  case DiagnosticSeverity::Error:
    return "error";
  case DiagnosticSeverity::Warning:
    return "warning";
  case DiagnosticSeverity::Remark:
    return "remark";
  case DiagnosticSeverity::Note:
    return "note";
  }
  llvm_unreachable("unknown severity");
}

void convc::printDiagnostic(Diagnostic &diagnostic, StringRef file,
                            raw_ostream &os) {
  Location location = dropReasons(diagnostic.getLocation());
  os << getLabel(diagnostic.getSeverity()) << ": " << file;
  if (auto place = dyn_cast<FileLineColLoc>(location))
    os << ':' << place.getLine() << ':' << place.getColumn();
  else if (!isa<UnknownLoc>(location))
    os << ": " << describeLocation(location);
  os << ": " << diagnostic << '\n';
  for (Diagnostic &note : diagnostic.getNotes())
    os << "note: " << note << '\n';
}
