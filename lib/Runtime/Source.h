//===- Source.h - A kernel's source ---------------------------------------===//

#ifndef CONVC_LIB_RUNTIME_SOURCE_H
#define CONVC_LIB_RUNTIME_SOURCE_H

#include "convc/Runtime/Plan_generated.h"

#include <string>

namespace convc::runtime {

/// Returns the source of `kernel`, which it inflates if need be.
std::string getSource(const schema::Kernel &kernel);

} // namespace convc::runtime

#endif // CONVC_LIB_RUNTIME_SOURCE_H
