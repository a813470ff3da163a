//===- Partition.h - Which nodes can run together -------------------------===//

#ifndef CONVC_LIB_ONNXRUNTIME_PARTITION_H
#define CONVC_LIB_ONNXRUNTIME_PARTITION_H

#include "Ort.h"

#include <functional>
#include <map>
#include <set>

namespace convc::ort {

/// Returns the node's name, or makes one up if it has none.
std::string getName(Ort::ConstNode node);

/// As in "12 nodes from 'stem' to 'head'".
std::string describe(const Nodes &group);

/// Returns its operator as convc spells it, as in "com.microsoft.Gelu".
std::string getOperator(Ort::ConstNode node);

/// Returns whether a plan could take and give all of the node's tensors, with
/// no loss. Control flow stays with ONNX Runtime, which offers each body as a
/// graph of its own.
bool isCandidate(Ort::ConstNode node);

/// Splits the `isSupported` ones of `nodes` into few groups, such that no path
/// leaves a group and comes back. All lists are in topological order.
std::vector<Nodes>
partition(const Nodes &nodes,
          const std::function<bool(Ort::ConstNode)> &isSupported);

/// How the values of one graph are computed and used.
class Uses {
public:
  explicit Uses(const Nodes &nodes);

  /// Returns the values that `group` gives to other nodes or to the caller.
  std::vector<Ort::ConstValueInfo> getOutputs(const Nodes &group) const;

  /// Returns whether a value follows from shapes and constants alone.
  bool followsFromShapes(const std::string &name) const {
    return fromShapes.contains(name);
  }

private:
  std::map<std::string, size_t> counts;
  std::set<std::string> fromShapes;
};

} // namespace convc::ort

#endif // CONVC_LIB_ONNXRUNTIME_PARTITION_H
