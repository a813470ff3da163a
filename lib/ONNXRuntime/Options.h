//===- Options.h - A session's options for the provider -------------------===//

#ifndef CONVC_LIB_ONNXRUNTIME_OPTIONS_H
#define CONVC_LIB_ONNXRUNTIME_OPTIONS_H

#include "Ort.h"

#include <map>
#include <optional>

namespace convc::ort {

/// docs/onnxruntime.md describes each.
struct Options {
  /// Throws if one of the provider's own has a bad value.
  explicit Options(Ort::ConstSessionOptions session);

  /// All of them, by name.
  std::map<std::string, std::string> given;
  /// Those for ONNX Runtime itself that a session of a subgraph inherits.
  std::map<std::string, std::string> inherited;

  /// The others, as arguments of `convc compile`.
  std::vector<std::string> flags;
  std::string compiler;
  std::optional<std::string> cacheDir;
  uint64_t cacheBytes = uint64_t{4} << 30;
  uint64_t maxShapes = 16;
  /// Whether this is the provider's own session of a subgraph.
  bool isNested = false;
};

/// The option that sets `isNested`.
constexpr const char *kNestedOption = "nested";

} // namespace convc::ort

#endif // CONVC_LIB_ONNXRUNTIME_OPTIONS_H
