//===- Epilogue.cpp - Finishes and stores a tile --------------------------===//

#include "convc/Codegen/Epilogue.h"

#include "mlir/IR/IRMapping.h"

using namespace convc;
using namespace convc::codegen;
using namespace mlir;

/// A vector comparison gives a mask as wide as its operands, which cannot
/// select among elements of another width. Nor is its true a constant's.
static bool needsScalars(Block &body) {
  return llvm::any_of(body, [](Operation &op) {
    if (isa<arith::ConstantOp>(op))
      return op.getResult(0).getType().isInteger(1);
    return llvm::any_of(op.getOperandTypes(), [](Type type) {
      return !type.isInteger(1) && type.getIntOrFloatBitWidth() != 32;
    });
  });
}

/// Computes `op` in 32 bits and wraps the result, which a kernel's language
/// would leave wide.
static Value computeByte(KernelBuilder &b, Operation &op,
                         const IRMapping &values) {
  Type word = b.getOpBuilder().getI32Type();
  IRMapping wide;
  for (Value operand : op.getOperands())
    wide.map(operand,
             Value(b.get<arith::ExtSIOp>(word, values.lookup(operand))));
  Value result = b.getOpBuilder().clone(op, wide)->getResult(0);
  result.setType(word);
  return b.get<arith::TruncIOp>(op.getResult(0).getType(), result);
}

Val codegen::evaluateEpilogue(KernelBuilder &b, Region &epilogue,
                              ArrayRef<Val> arguments) {
  if (epilogue.empty())
    return arguments.front();
  Block &body = epilogue.front();
  int64_t width = arguments.front().getWidth();
  if (width > 1 && needsScalars(body)) {
    Vals lanes;
    for (int64_t i = 0; i < width; ++i)
      lanes.push_back(evaluateEpilogue(
          b, epilogue,
          llvm::map_to_vector(arguments, [&](Val v) { return v[i]; })));
    return b.pack(lanes);
  }

  // The scalar operations serve as they are, with wider types.
  IRMapping values;
  for (auto [parameter, argument] :
       llvm::zip_equal(body.getArguments(), arguments))
    values.map(parameter, Value(argument));
  for (Operation &op : body.without_terminator()) {
    if (auto constant = dyn_cast<arith::ConstantOp>(op)) {
      Val scalar = b.get<arith::ConstantOp>(constant.getValue());
      values.map(constant.getResult(), Value(b.splat(scalar, width)));
      continue;
    }
    if (op.getResult(0).getType().isInteger(8) &&
        op.hasTrait<OpTrait::SameOperandsAndResultType>()) {
      values.map(op.getResult(0), computeByte(b, op, values));
      continue;
    }
    Operation *copy = b.getOpBuilder().clone(op, values);
    copy->setLoc(UnknownLoc::get(op.getContext()));
    copy->getResult(0).setType(
        kernel::withWidth(op.getResult(0).getType(), width));
  }
  return {b, values.lookup(body.getTerminator()->getOperand(0))};
}

/// Returns what `epilogue` gives at `fragment`, which is by the positions of
/// the result's tensor. Its operands follow `arguments`.
Val Output::evaluate(const Epilogue &epilogue, const Fragment &fragment,
                     Vals arguments) const {
  Operation *op = epilogue.op;
  for (auto [tensor, view] : epilogue.operands) {
    AffineMap map = graph::getBroadcastMap(op->getContext(), getShape(tensor),
                                           getShape(op->getResult(0)));
    arguments.push_back(
        view ? view->load(applyMap(map, fragment.lanes),
                          graph::getScalarType(getElementType(tensor)))
             : fragment.value);
  }
  return evaluateEpilogue(b, op->getRegion(0), arguments).named("result");
}

void Output::store(ArrayRef<Fragment> fragments) const {
  SmallVector<Fragment, 0> finished, inTensor;
  for (const auto &[lanes, value] : fragments) {
    Fragment &own =
        inTensor.emplace_back(Fragment{applyMap(toResult, lanes), value});
    own.value = evaluate(first, own, {value});
    if (stored)
      llvm::append_range(*stored, own.lanes);
    finished.push_back({lanes, own.value});
  }
  first.result.store(finished);

  for (const Epilogue &map : further) {
    finished = inTensor;
    for (Fragment &fragment : finished)
      fragment.value = evaluate(map, fragment, {});
    map.result.store(finished);
  }
}
