//===- Provider.h - Which nodes of a session convc takes ------------------===//

#ifndef CONVC_LIB_ONNXRUNTIME_PROVIDER_H
#define CONVC_LIB_ONNXRUNTIME_PROVIDER_H

#include "Subgraph.h"

namespace convc::ort {

/// The provider of one session.
class Provider {
public:
  /// Throws if an option is bad. With no device, it claims nothing.
  Provider(Ort::ConstSessionOptions session, Ort::Logger logger);

  /// Returns the largest groups of nodes that convc compiles, as far as the
  /// declared shapes tell.
  std::vector<Nodes> claim(Ort::ConstGraph graph);

  /// Hands over the subgraph of a group that the latest `claim` returned.
  std::unique_ptr<Subgraph> take(const Nodes &group);

private:
  void claimAmong(const Nodes &nodes,
                  const std::function<bool(Ort::ConstNode)> &isSupported,
                  Ort::ConstGraph graph, const Uses &uses,
                  std::vector<Nodes> &groups);
  void warn(const std::string &nodes, const std::string &reason) const;

  Options options;
  Ort::Logger logger;
  std::optional<Context> context;
  /// By the least id of their nodes.
  std::map<size_t, std::unique_ptr<Subgraph>> claimed;
};

} // namespace convc::ort

#endif // CONVC_LIB_ONNXRUNTIME_PROVIDER_H
