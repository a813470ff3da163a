//===- Epilogue.h - Finishes and stores a tile ----------------------------===//

#ifndef CONVC_CODEGEN_EPILOGUE_H
#define CONVC_CODEGEN_EPILOGUE_H

#include "convc/Codegen/View.h"
#include "convc/Dialect/Graph/IR/Graph.h"

namespace convc::codegen {

/// Returns what a scalar `epilogue` gives for each lane of `arguments`.
Val evaluateEpilogue(KernelBuilder &b, Region &epilogue,
                     ArrayRef<Val> arguments);

/// Where a schedule hands over its results.
class Output {
public:
  /// An operation's epilogue, and where its result goes.
  struct Epilogue {
    Operation *op;
    const View &result;
    /// The tensors that it reads, with their views. The first result has none.
    SmallVector<std::pair<Value, const View *>> operands;
  };

  /// `toResult` maps the schedule's positions, which are those of the first
  /// result's view, to those of its tensor.
  Output(KernelBuilder &builder, Epilogue first, mlir::AffineMap toResult)
      : b(builder), first(std::move(first)), toResult(toResult) {}

  /// Adds a `graph.map` of the first result, and of its shape.
  void addResult(Epilogue map) { further.push_back(std::move(map)); }
  /// Makes each store add its positions in the result's tensor to `positions`.
  void record(std::vector<Coords> &positions) { stored = &positions; }

  const View &getView() const { return first.result; }

  /// Applies the epilogue to `fragments`, and stores those inside the result.
  void store(ArrayRef<Fragment> fragments) const;

private:
  Val evaluate(const Epilogue &epilogue, const Fragment &fragment,
               Vals arguments) const;

  KernelBuilder &b;
  Epilogue first;
  mlir::AffineMap toResult;
  std::vector<Epilogue> further;
  std::vector<Coords> *stored = nullptr;
};

} // namespace convc::codegen

#endif // CONVC_CODEGEN_EPILOGUE_H
