//===- Recurrences.cpp - Recurrent layers on the host ---------------------===//

#include "Operations.h"

using namespace convc;
using namespace convc::graph;
using namespace convc::reference;

/// Advances one unit's `states`.
static void step(RecurOp op, ArrayRef<double> gates,
                 MutableArrayRef<double> states) {
  auto sigmoid = [&](size_t i) { return 1 / (1 + std::exp(-gates[i])); };
  switch (op.getCell()) {
  case Cell::Tanh:
    states[0] = std::tanh(gates[0]);
    break;
  case Cell::Relu:
    states[0] = std::fmax(gates[0], 0.0);
    break;
  case Cell::Gru:
    states[0] = (1 - sigmoid(0)) * std::tanh(gates[3] + sigmoid(1) * gates[2]) +
                sigmoid(0) * states[0];
    break;
  case Cell::Lstm:
    states[1] = sigmoid(2) * states[1] + sigmoid(0) * std::tanh(gates[3]);
    if (double clip = op.getClip().convertToFloat(); clip > 0)
      states[1] = std::clamp(states[1], -clip, clip);
    states[0] = sigmoid(1) * std::tanh(states[1]);
    break;
  }
}

void reference::recur(RecurOp op, Operands in, const HostTensor &result) {
  ArrayRef<int64_t> shape = in[0].getShape();
  int64_t batch = shape[2], units = shape[3], rowLength = units * shape[4];
  int64_t held = result.getShape().back(), read = 0, written = 0;
  auto states = llvm::map_to_vector(llvm::seq(in[2].size()),
                                    [&](int64_t i) { return in[2].get(i); });
  forEachPosition(shape.take_front(3), [&](ArrayRef<int64_t> at) {
    MutableArrayRef<double> own = MutableArrayRef(states).slice(
        (at[1] * batch + at[2]) * units * held, units * held);
    SmallVector<double> gates(rowLength);
    for (int64_t i : llvm::seq(rowLength)) {
      gates[i] = in[0].get(read++);
      for (int64_t k : llvm::seq(units))
        gates[i] +=
            own[k * held] * in[1].get((at[1] * units + k) * rowLength + i);
    }
    for (int64_t unit : llvm::seq(units))
      step(op, ArrayRef(gates).slice(unit * shape[4], shape[4]),
           own.slice(unit * held, held));
    for (double state : own)
      result.set(written++, state);
  });
}
