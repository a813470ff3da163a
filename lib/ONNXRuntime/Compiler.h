//===- Compiler.h - Plans from the cache, or from convc -------------------===//
//
// The compiler is a child process. Its crash or its lack of memory then costs
// the host nothing, and no second LLVM meets that of an OpenCL driver.
//
//===----------------------------------------------------------------------===//

#ifndef CONVC_LIB_ONNXRUNTIME_COMPILER_H
#define CONVC_LIB_ONNXRUNTIME_COMPILER_H

#include "Options.h"
#include "convc/Runtime/CacheFolder.h"
#include "convc/Runtime/convc.hpp"

#include <set>

namespace convc::ort {

/// The compiler's errors.
struct Refusal : std::runtime_error {
  using std::runtime_error::runtime_error;

  /// Returns whether one of them is about that node.
  bool namesNode(const std::string &name) const;
};

/// Any number of threads may share one.
class Compiler {
public:
  Compiler(const Options &options, const Device &device, Ort::Logger logger);

  /// Returns the plan of the ONNX file that is `body` and then `rest`. Throws a
  /// Refusal, or another exception if the compiler gave no answer.
  Plan compile(std::string_view body, std::string_view rest = {}) const;

  /// Returns the `operators` that the compiler lacks. A Refusal is then about
  /// the options.
  std::set<std::string> findUnsupported(std::set<std::string> operators) const;

private:
  uint64_t getKey(std::string_view body, std::string_view rest) const;
  Plan run(std::string_view body, std::string_view rest, uint64_t key) const;

  const Options &options;
  const Device &device;
  Ort::Logger logger;
  runtime::CacheFolder plans, refusals;
};

} // namespace convc::ort

#endif // CONVC_LIB_ONNXRUNTIME_COMPILER_H
