//===- Ort.h - ONNX Runtime's API, for a plug-in --------------------------===//

#ifndef CONVC_LIB_ONNXRUNTIME_ORT_H
#define CONVC_LIB_ONNXRUNTIME_ORT_H

// The host hands over its table of functions, so nothing of it is linked.
#define ORT_API_MANUAL_INIT
#include <onnxruntime_cxx_api.h>

namespace convc::ort {

/// The first version with plug-in providers, that of ONNX Runtime 1.23.
constexpr uint32_t kApiVersion = 23;

constexpr const char *kProviderName = "ConvcExecutionProvider";

using Nodes = std::vector<Ort::ConstNode>;

/// Writes to a session's log.
inline void log(const Ort::Logger &logger, OrtLoggingLevel level,
                const std::string &message) {
  logger.LogMessage(level, "convc", 0, kProviderName, message.c_str());
}

} // namespace convc::ort

#endif // CONVC_LIB_ONNXRUNTIME_ORT_H
