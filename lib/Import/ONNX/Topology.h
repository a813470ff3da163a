//===- Topology.h - Which nodes to import, and when -----------------------===//

#ifndef CONVC_LIB_IMPORT_ONNX_TOPOLOGY_H
#define CONVC_LIB_IMPORT_ONNX_TOPOLOGY_H

#include "Tensor.h"

#include "llvm/ADT/StringSet.h"

namespace convc::onnx {

/// Returns the name of `node`'s operator, as the tables spell it.
std::string getOperatorName(const NodeProto &node);

/// Returns the name of `node`. One without a name goes by its first output.
StringRef getName(const NodeProto &node);

/// Returns the location that errors about `node` name.
Location getLocation(const NodeProto &node, MLIRContext *context);

/// Returns the names of the outputs of `graph`.
SmallVector<std::string> getOutputNames(const GraphProto &graph);

/// Returns the tensors that `graph` reads from the graphs around it.
llvm::StringSet<> findCaptured(const GraphProto &graph);

/// Returns whether a node, an input or an initialiser of `graph` gives
/// `tensor`.
bool defines(const GraphProto &graph, StringRef tensor);

/// Makes `tensors` the first inputs of `graph`, of the type and shape that it
/// declares for them, or else of floats. Nothing else then gives them.
void cutAbove(GraphProto &graph, ArrayRef<std::string> tensors);

/// Drops the inputs of `graph`, but for the first `kept`, that neither `nodes`
/// nor `outputs` read.
void dropUnreadInputs(GraphProto &graph, int kept, ArrayRef<NodeProto *> nodes,
                      ArrayRef<std::string> outputs);

/// How the nodes of a graph depend on each other.
class Topology {
public:
  /// `outer` is what `graph` captures. What its own nested graphs capture is
  /// appended to the inputs of their nodes.
  Topology(GraphProto &graph, MLIRContext *context,
           const llvm::StringSet<> &outer = {});

  /// Returns the nodes that `outputs` need, each after those that it reads, and
  /// otherwise in the order of the file.
  FailureOr<SmallVector<NodeProto *>> sort(ArrayRef<std::string> outputs) const;

private:
  /// Also reports tensors that are defined twice, or not at all.
  FailureOr<llvm::DenseSet<NodeProto *>>
  findNeeded(ArrayRef<std::string> outputs) const;

  GraphProto &graph;
  MLIRContext *context;
  llvm::StringMap<NodeProto *> producers;
  /// The tensors that no node gives: inputs, initialisers and captured ones.
  llvm::StringSet<> sources;
};

} // namespace convc::onnx

#endif // CONVC_LIB_IMPORT_ONNX_TOPOLOGY_H
