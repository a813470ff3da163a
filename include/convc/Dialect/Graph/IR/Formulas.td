//===- Formulas.td - The elementwise functions ----------------------------===//
//
// These formulas become epilogues. lib/Reference states each one again on
// purpose, so that `convc verify` has something independent to compare with.
//
//===----------------------------------------------------------------------===//

#ifndef CONVC_DIALECT_GRAPH_IR_FORMULAS_TD
#define CONVC_DIALECT_GRAPH_IR_FORMULAS_TD

// `formula` is C++ on the `Scalar`s of Scalar.h.
class Graph_Formula<string cppName, string irKeyword, code cpp> {
  string name = cppName;
  string keyword = irKeyword;
  code formula = cpp;
}

// A function of the float `x`, and of `constant(0)` and so on.
class Graph_Unary<string name, string keyword, code formula, int count = 0>
    : Graph_Formula<name, keyword, formula> {
  int constants = count;
}

// A function of `a` and `b`, which have one type: "floats", "integers" or any.
class Graph_Binary<string name, string keyword, code formula, string only = "">
    : Graph_Formula<name, keyword, formula> {
  string operands = only;
}

// Bytecode holds a function's place in its list, so a new one goes at the end.
defvar Graph_Functions = [
  Graph_Unary<"Abs", "abs", "x.apply<math::AbsFOp>()">,
  Graph_Unary<"Ceil", "ceil", "x.apply<math::CeilOp>()">,
  Graph_Unary<"Clip", "clip", "x.clip(constant(0), constant(1))", 2>,
  Graph_Unary<"Elu", "elu", "x.leak(x.apply<math::ExpM1Op>() * constant(0))", 1>,
  Graph_Unary<"Erf", "erf", "x.apply<math::ErfOp>()">,
  Graph_Unary<"Exp", "exp", "x.apply<math::ExpOp>()">,
  Graph_Unary<"Floor", "floor", "x.apply<math::FloorOp>()">,
  Graph_Unary<"Gelu", "gelu",
      "x * ((x * (1 / std::numbers::sqrt2)).apply<math::ErfOp>() + 1) * 0.5">,
  // (1 + tanh(y)) / 2 is sigmoid(2 y).
  Graph_Unary<"GeluTanh", "gelu_tanh", [{
      x.timesSigmoid(x * (x * x * 0.044715 + 1) * std::sqrt(8 / std::numbers::pi))
  }]>,
  Graph_Unary<"HardSigmoid", "hard_sigmoid",
      "(x * constant(0) + constant(1)).clip(0, 1)", 2>,
  Graph_Unary<"HardSwish", "hard_swish", "x * (x * (1.0 / 6) + 0.5).clip(0, 1)">,
  Graph_Unary<"LeakyRelu", "leaky_relu", "x.leak(x * constant(0))", 1>,
  Graph_Unary<"Linear", "linear", "x * constant(0) + constant(1)", 2>,
  Graph_Unary<"Log", "log", "x.apply<math::LogOp>()">,
  Graph_Unary<"Neg", "neg", "-x">,
  Graph_Unary<"Relu", "relu", "x.max(x.of(0))">,
  Graph_Unary<"Round", "round", "x.apply<math::RoundEvenOp>()">,
  Graph_Unary<"Rsqrt", "rsqrt", "x.apply<math::RsqrtOp>()">,
  Graph_Unary<"Sigmoid", "sigmoid", "x.of(1).timesSigmoid(x)">,
  Graph_Unary<"Silu", "silu", "x.timesSigmoid(x)">,
  // Taking the exponential of -|x| keeps it from overflowing.
  Graph_Unary<"Softplus", "softplus", [{ [&] {
      Scalar small = -x.apply<math::AbsFOp>();
      Scalar rest = small.apply<math::ExpOp>().apply<math::Log1pOp>();
      return x.max(x.of(0)) + rest;
  }() }]>,
  Graph_Unary<"Sqrt", "sqrt", "x.apply<math::SqrtOp>()">,
  Graph_Unary<"Square", "square", "x * x">,
  Graph_Unary<"Tanh", "tanh", "x.apply<math::TanhOp>()">,
  Graph_Unary<"NanToZero", "nan_to_zero", "x.equal(x).choose(x, x.of(0))">,
  Graph_Unary<"Sin", "sin", "x.apply<math::SinOp>()">,
  Graph_Unary<"Cos", "cos", "x.apply<math::CosOp>()">,
  Graph_Unary<"Tan", "tan", "x.apply<math::SinOp>() / x.apply<math::CosOp>()">,
  Graph_Unary<"Asin", "asin", "x.apply<math::Atan2Op>(x.getOtherLeg())">,
  Graph_Unary<"Acos", "acos", "x.getOtherLeg().apply<math::Atan2Op>(x)">,
  Graph_Unary<"Atan", "atan", "x.apply<math::Atan2Op>(x.of(1))">,
  Graph_Unary<"Sinh", "sinh",
      "(x.apply<math::ExpM1Op>() - (-x).apply<math::ExpM1Op>()) * 0.5">,
  Graph_Unary<"Cosh", "cosh",
      "(x.apply<math::ExpOp>() + (-x).apply<math::ExpOp>()) * 0.5">,
  // The quotient is 1 long before the square could overflow.
  Graph_Unary<"Asinh", "asinh", [{ [&] {
      Scalar size = x.apply<math::AbsFOp>(), bounded = size.min(x.of(0x1p30));
      Scalar root = (bounded * bounded + 1).apply<math::SqrtOp>();
      Scalar y = (size + size * (bounded / (root + 1))).apply<math::Log1pOp>();
      return x.less(x.of(0)).choose(-y, y);
  }() }]>,
  Graph_Unary<"Acosh", "acosh", [{
      (x + -1 + (x + -1).apply<math::SqrtOp>() * (x + 1).apply<math::SqrtOp>())
          .apply<math::Log1pOp>()
  }]>,
  Graph_Unary<"Atanh", "atanh",
      "(x.apply<math::Log1pOp>() - (-x).apply<math::Log1pOp>()) * 0.5">,
  // The nearest float with 16 bits fewer. A tie goes to the even one.
  Graph_Unary<"RoundToBfloat", "round_to_bfloat", [{ [&] {
      Scalar bits = x.make<arith::BitcastOp>(builder.getI32Type(), x.value);
      Scalar last = bits.apply<arith::ShRSIOp>(bits.of(16)) & 1;
      Scalar kept = (bits + last + 0x7fff) & ~0xffff;
      Scalar rounded = x.make<arith::BitcastOp>(x.value.getType(), kept.value);
      return x.equal(x).choose(rounded, x);
  }() }]>
];

defvar Graph_Operators = [
  Graph_Binary<"Add", "add", "a + b">,
  Graph_Binary<"Sub", "sub", "a - b">,
  Graph_Binary<"Mul", "mul", "a * b">,
  Graph_Binary<"Div", "div", "a / b.asDivisor()">,
  Graph_Binary<"Max", "max", "a.max(b)">,
  Graph_Binary<"Min", "min", "a.min(b)">,
  Graph_Binary<"Pow", "pow", "a.apply<math::PowFOp>(b)", "floats">,
  Graph_Binary<"PRelu", "prelu", "a.leak(a * b)", "floats">,
  Graph_Binary<"Equal", "equal", "a.oneIf(a.equal(b))">,
  Graph_Binary<"Less", "less", "a.oneIf(a.less(b))">,
  Graph_Binary<"Rem", "rem", [{
      a.isFloat() ? a.apply<arith::RemFOp>(b)
                  : a - a / b.asDivisor() * b.asDivisor()
  }]>,
  Graph_Binary<"Atan2", "atan2", "a.apply<math::Atan2Op>(b)", "floats">,
  Graph_Binary<"And", "and", "a.apply<arith::AndIOp>(b)", "integers">,
  Graph_Binary<"Or", "or", "a.apply<arith::OrIOp>(b)", "integers">,
  Graph_Binary<"Xor", "xor", "a.apply<arith::XOrIOp>(b)", "integers">,
  Graph_Binary<"ShiftLeft", "shift_left", [{
      b.asShift().less(b).choose(a.of(0), a.apply<arith::ShLIOp>(b.asShift()))
  }], "integers">,
  Graph_Binary<"ShiftRight", "shift_right",
      "a.apply<arith::ShRSIOp>(b.asShift())", "integers">
];

// The operators that take only `operands`, as C++.
class Graph_OperatorsOf<string operands> {
  code text = !interleave(!foreach(f,
      !filter(f, Graph_Operators, !eq(f.operands, operands)),
      "Operator::" # f.name), ", ");
}

// The cases of a switch over `enum` that return each formula.
class Graph_Cases<string enum, list<Graph_Formula> formulas> {
  code text = !interleave(!foreach(f, formulas,
      "case " # enum # "::" # f.name # ": return " # f.formula # ";"), "\n");
}

#endif // CONVC_DIALECT_GRAPH_IR_FORMULAS_TD
