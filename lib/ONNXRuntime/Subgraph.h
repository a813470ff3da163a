//===- Subgraph.h - Nodes that the provider runs as one -------------------===//

#ifndef CONVC_LIB_ONNXRUNTIME_SUBGRAPH_H
#define CONVC_LIB_ONNXRUNTIME_SUBGRAPH_H

#include "Compiler.h"
#include "Model.h"

#include <mutex>
#include <variant>

namespace convc::ort {

/// What the subgraphs of one session share.
struct Context {
  /// Throws a convc::Error if there is no device.
  Context(const Options &options, Ort::Logger logger);

  const Options &options;
  Ort::Logger logger;
  Device device;
  Compiler compiler;
  /// A driver's threads do not survive a fork, so a child would wait for ever.
  int process;
};

class Subgraph {
public:
  Subgraph(const Context &context, Model model)
      : context(context), model(std::move(model)) {}

  /// Compiles for the declared shapes, unless they are open. Throws what the
  /// compiler or the runtime does.
  void prepare();

  /// Finds the ports among those of the node that stands for the subgraph.
  void connect(Ort::ConstNode fused);

  /// Compiles for shapes that are new. Threads take turns.
  void run(Ort::KernelContext kernel);

private:
  struct Compiled {
    Plan plan;
    Session session;
  };
  /// A plan for some shapes, or else a session of ONNX Runtime.
  using Variant = std::variant<Compiled, std::shared_ptr<Ort::Session>>;

  Bindings getBindings(Ort::KernelContext kernel) const;
  Compiled compile(const Bindings &bindings) const;
  Variant specialize(const Bindings &bindings);
  std::shared_ptr<Ort::Session> getCpuSession();
  std::shared_ptr<Ort::Session> openSession(const std::string &declarations,
                                            bool usesProvider) const;
  void run(Compiled &compiled, const Bindings &bindings,
           Ort::KernelContext kernel) const;
  void run(Ort::Session &session, Ort::KernelContext kernel) const;

  const Context &context;
  Model model;
  /// The place of each of the model's ports in the fused node.
  std::vector<size_t> inputIndices, outputIndices;

  std::mutex mutex;
  std::map<Bindings, Variant> variants;
  /// Takes any shapes. Null until it is needed.
  std::shared_ptr<Ort::Session> cpuSession;
  bool hasMetLimit = false;
};

} // namespace convc::ort

#endif // CONVC_LIB_ONNXRUNTIME_SUBGRAPH_H
