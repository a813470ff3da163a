//===- Provider.cpp - Which nodes of a session convc takes ----------------===//

#include "Provider.h"

#include <algorithm>

using namespace convc;
using namespace convc::ort;

Provider::Provider(Ort::ConstSessionOptions session, Ort::Logger logger)
    : options(session), logger(logger) {
  try {
    context.emplace(options, logger);
    context->compiler.findUnsupported({});
  } catch (const Refusal &) {
    throw;
  } catch (const std::exception &error) {
    if (!context && options.given.contains("device"))
      throw;
    warn("the model", error.what());
    context.reset();
  }
}

void Provider::warn(const std::string &nodes, const std::string &reason) const {
  log(logger, ORT_LOGGING_LEVEL_WARNING,
      "the CPU runs " + nodes + ": " + reason);
}

static size_t getLeastId(const Nodes &group) {
  return std::ranges::min(group, {}, &Ort::ConstNode::GetId).GetId();
}

void Provider::claimAmong(
    const Nodes &nodes, const std::function<bool(Ort::ConstNode)> &isSupported,
    Ort::ConstGraph graph, const Uses &uses, std::vector<Nodes> &groups) {
  for (const Nodes &group : partition(nodes, isSupported)) {
    std::set<size_t> refused;
    try {
      auto subgraph =
          std::make_unique<Subgraph>(*context, Model(graph, group, uses));
      subgraph->prepare();
      claimed[getLeastId(group)] = std::move(subgraph);
      groups.push_back(group);
    } catch (const Refusal &refusal) {
      for (Ort::ConstNode node : group)
        if (refusal.namesNode(getName(node)))
          refused.insert(node.GetId());
      warn(refused.empty() ? describe(group) : "what convc refuses",
           refusal.what());
    } catch (const std::exception &error) {
      warn(describe(group), error.what());
    }
    auto isLeft = [&](Ort::ConstNode node) {
      return !refused.contains(node.GetId());
    };
    if (!refused.empty())
      claimAmong(group, isLeft, graph, uses, groups);
  }
}

/// ONNX Runtime may yet expand a function that holds a graph, as SequenceMap
/// does, and then rejects any fused node in it.
static bool isWithinFunction(Ort::ConstGraph graph) {
  Ort::ConstNode parent = graph.GetParentNode();
  if (!parent)
    return false;
  std::string kind = getOperator(parent);
  return kind != "If" && kind != "Loop" && kind != "Scan";
}

std::vector<Nodes> Provider::claim(Ort::ConstGraph graph) {
  claimed.clear();
  if (!context || isWithinFunction(graph))
    return {};
  Nodes nodes = graph.GetNodes();
  std::set<std::string> operators;
  for (Ort::ConstNode node : nodes)
    operators.insert(getOperator(node));

  std::vector<Nodes> groups;
  try {
    std::set<std::string> unsupported =
        context->compiler.findUnsupported(operators);
    auto isSupported = [&](Ort::ConstNode node) {
      return !unsupported.contains(getOperator(node)) && isCandidate(node);
    };
    claimAmong(nodes, isSupported, graph, Uses(nodes), groups);
  } catch (const std::exception &error) {
    warn("the rest of the model", error.what());
  }
  return groups;
}

std::unique_ptr<Subgraph> Provider::take(const Nodes &group) {
  return std::move(claimed.at(getLeastId(group)));
}
