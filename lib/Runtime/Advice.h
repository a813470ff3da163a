//===- Advice.h - How errors about a device's limits end ------------------===//

#ifndef CONVC_LIB_RUNTIME_ADVICE_H
#define CONVC_LIB_RUNTIME_ADVICE_H

#include "Text.h"

namespace convc::runtime {

inline constexpr const char *kRecompile =
    "; recompile the model on this machine with --target native";

/// For a limit that the `field` of a target's profile sets.
template <typename Value>
std::string adviseSetting(const char *field, Value limit) {
  return concat(kRecompile, ", or elsewhere with \"", field, "\": ", limit,
                " in the profile of --target FILE.json");
}

inline constexpr const char *kShrink =
    "; recompile with a smaller --input-shape or with --precision f16, or "
    "choose another device";

} // namespace convc::runtime

#endif // CONVC_LIB_RUNTIME_ADVICE_H
