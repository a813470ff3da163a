//===- Attention.cpp - Attention, and rotary embeddings -------------------===//
//
// Each form of attention becomes two matrix products around a softmax, in which
// fusion finds it again. Here a tensor "by heads" is batch x heads x tokens x
// length.
//
//===----------------------------------------------------------------------===//

#include "Operators.h"

using namespace convc;
using namespace convc::graph;
using namespace convc::onnx;

/// Returns batch x tokens x channels by `heads`. A tensor of rank 4 is so
/// already.
static Value splitHeads(Node &n, StringRef name, Value x, StringRef attribute) {
  if (getRank(x) == 4 || !n.expectRank(name, x, 3))
    return x;
  ArrayRef<int64_t> shape = getShape(x);
  int64_t heads = n.getInt(attribute);
  if (heads < 1 || shape[2] % heads != 0) {
    n.refuse("cannot divide {0} of shape {1} into {2} heads", name,
             formatShape(shape), heads);
    return x;
  }
  return n.transpose(
      n.reshape(x, {shape[0], shape[1], heads, shape[2] / heads}),
      {0, 2, 1, 3});
}

static Value joinHeads(Node &n, Value x) {
  if (n.hasFailed())
    return x;
  ArrayRef<int64_t> shape = getShape(x);
  return n.reshape(n.transpose(x, {0, 2, 1, 3}),
                   {shape[0], shape[2], shape[1] * shape[3]});
}

/// Gives each of `heads` the head of `x` that its group shares.
static Value repeatHeads(Node &n, Value x, int64_t heads) {
  Shape shape(getShape(x));
  if (shape[1] == 0 || heads % shape[1] != 0) {
    n.refuse(
        "expected the {0} heads of the queries to be a multiple of the {1} "
        "of the keys and the values",
        heads, shape[1]);
    return x;
  }
  Value repeated =
      n.broadcast(insertAxis(n, x, 2),
                  {shape[0], shape[1], heads / shape[1], shape[2], shape[3]});
  shape[1] = heads;
  return n.reshape(repeated, shape);
}

/// Returns the scaled products of queries and keys that are by heads.
static Value getScores(Node &n, Value queries, Value keys) {
  ArrayRef<int64_t> shape = getShape(queries);
  float scale = n.getFloat("scale", 0);
  Value products =
      n.matmul(queries, transposeMatrices(n, repeatHeads(n, keys, shape[1])));
  return n.mul(products, n.scalar(scale != 0 ? scale : 1 / std::sqrt(shape[3]),
                                  products));
}

/// Returns `count` integers from `first`, along `axis` of the scores.
static Value getPositions(Node &n, int64_t first, int64_t count, int64_t axis) {
  return n.alongAxis(makeIntegerRange(n, first, first + count, 1, n.getI32()),
                     axis, 4);
}

/// Returns `scores`, with minus infinity where `keep` is zero.
static Value mask(Node &n, Value scores, Value keep) {
  n.expectBroadcast("a mask", keep, scores);
  return n.select(n.cast(keep, n.getUInt8()), scores,
                  n.scalar(-HUGE_VAL, scores));
}

/// Masks the keys from `ends` on, which broadcasts to the scores.
static Value maskFrom(Node &n, Value scores, Value ends) {
  if (n.hasFailed())
    return scores;
  Value keys = getPositions(n, 0, getShape(scores)[3], 3);
  return mask(
      n, scores,
      n.binary(Operator::Less, keys, n.cast(ends, getElementType(keys))));
}

/// Masks the keys that come after each query, where `past` keys precede the
/// first.
static Value maskFuture(Node &n, Value scores, int64_t past) {
  return n.hasFailed()
             ? scores
             : maskFrom(n, scores,
                        getPositions(n, past + 1, getShape(scores)[2], 2));
}

static Value addBias(Node &n, Value scores, Value bias) {
  return bias && n.expectBroadcast("a bias", bias, scores) ? n.add(scores, bias)
                                                           : scores;
}

static Value weigh(Node &n, Value scores) {
  return n.normalize(Normalization::Softmax, scores, 3);
}

//===----------------------------------------------------------------------===//
// ONNX's operators
//===----------------------------------------------------------------------===//

static Value importAttention(Node &n) {
  Value queries = splitHeads(n, "Q", n.floatInput(0), "q_num_heads"),
        keys = splitHeads(n, "K", n.floatInput(1), "kv_num_heads"),
        values = splitHeads(n, "V", n.floatInput(2), "kv_num_heads");
  if (n.hasFailed())
    return nullptr;
  int64_t own = getShape(keys)[2];
  if (Value past = n.floatInput(4))
    keys = n.concat({past, keys}, 2);
  if (Value past = n.floatInput(5))
    values = n.concat({past, values}, 2);
  if (n.hasFailed())
    return nullptr;
  n.moreOutputs = {keys, values};

  Value scores = getScores(n, queries, keys);
  Value products = scores;
  Value capped;
  if (float cap = n.getFloat("softcap", 0); cap > 0)
    capped = scores =
        n.mul(n.unary(Function::Tanh, n.mul(scores, n.scalar(1 / cap, scores))),
              n.scalar(cap, scores));
  int64_t count = getShape(keys)[2];
  Value given = n.input(3), lengths = n.input(6);
  if (given) {
    // A mask that is too short hides the remaining keys.
    bool isBias = getElementType(given).isF32();
    if (int64_t rank = getRank(given);
        rank > 0 && getShape(given).back() < count) {
      Shape after(rank);
      after.back() = count - getShape(given).back();
      given = n.pad(given, Shape(rank), after, isBias ? -HUGE_VAL : 0);
    }
    scores = isBias ? addBias(n, scores, given) : mask(n, scores, given);
  }
  if (n.getFlag("is_causal")) {
    if (lengths)
      return n.refuse("is_causal with nonpad_kv_seqlen is not supported");
    scores = maskFuture(n, scores, count - own);
  }
  if (lengths && n.expectShape("nonpad_kv_seqlen", lengths, getShape(keys)[0]))
    scores = maskFrom(n, scores, n.alongAxis(lengths, 0, 4));

  Value weights = weigh(n, scores);
  // A query that sees no key has a result of zeros.
  if (given || lengths)
    weights = n.unary(Function::NanToZero, weights);
  // The fourth output is the scores at some stage. Releases of ONNX differ in
  // which of the middle two has the cap and which the mask.
  std::array stages = {products, capped ? capped : scores, scores, weights};
  n.moreOutputs.push_back(
      stages[n.resolveAxis(n.getInt("qk_matmul_output_mode", 0), 4)]);
  Value result =
      n.matmul(weights, repeatHeads(n, values, getShape(queries)[1]));
  return getRank(n.input()) == 3 ? joinHeads(n, result) : result;
}

static Value importRotaryEmbedding(Node &n) {
  Value x = splitHeads(n, "X", n.floatInput(), "num_heads");
  if (n.hasFailed())
    return nullptr;
  Shape shape(getShape(x));
  int64_t length = shape[3], rotated = n.getInt("rotary_embedding_dim", 0);
  rotated = rotated == 0 ? length : rotated;
  if (rotated < 2 || rotated > length || rotated % 2 != 0)
    return n.refuse(
        "expected to rotate an even number of a head's {0} channels, "
        "found {1}",
        length, rotated);
  int64_t half = rotated / 2;
  auto getTable = [&](size_t index, StringRef name) {
    Value table = n.floatInput(index);
    if (Value positions = n.input(3))
      table = n.gather(table, positions, 0);
    return n.expectShape(name, table, {shape[0], shape[2], half})
               ? insertAxis(n, table, 1)
               : table;
  };
  Value cosines = getTable(1, "cosines"), sines = getTable(2, "sines");

  bool isInterleaved = n.getFlag("interleaved");
  int64_t step = isInterleaved ? 2 : 1;
  Value first = n.slice(x, 3, 0, half, step),
        second = n.slice(x, 3, isInterleaved ? 1 : half, half, step);
  int64_t axis = isInterleaved ? 4 : 3;
  Value real = n.sub(n.mul(first, cosines), n.mul(second, sines)),
        imaginary = n.add(n.mul(first, sines), n.mul(second, cosines));
  if (n.hasFailed())
    return nullptr;
  shape[3] = rotated;
  Value result = n.reshape(
      n.concat({insertAxis(n, real, axis), insertAxis(n, imaginary, axis)},
               axis),
      shape);
  if (rotated < length)
    result = n.concat({result, n.slice(x, 3, rotated, length - rotated)}, 3);
  return getRank(n.input()) == 3 ? joinHeads(n, result) : result;
}

//===----------------------------------------------------------------------===//
// ONNX Runtime's operators
//===----------------------------------------------------------------------===//

static void checkWithoutCache(Node &n) {
  if (n.hasMoreOutputs())
    n.refuse("a cache of keys and values is not supported");
  if (n.getFlag("do_rotary"))
    n.refuse("do_rotary is not supported");
}

/// `padding` is null, or each sample's number of keys, or nonzero for each key
/// that a sample, or one of its queries, may see.
static Value attend(Node &n, ArrayRef<Value> factors, Value padding,
                    Value bias) {
  Value queries = splitHeads(n, "the queries", factors[0], "num_heads"),
        keys = splitHeads(n, "the keys", factors[1], "num_heads"),
        values = splitHeads(n, "the values", factors[2], "num_heads");
  if (n.hasFailed())
    return nullptr;
  Value scores = addBias(n, getScores(n, queries, keys), bias);
  double fill = n.getFloat("mask_filter_value", -10000);
  if (padding) {
    Value none = n.scalar(0, scores);
    ArrayRef<int64_t> shape = getShape(padding);
    if (shape == ArrayRef(getShape(queries)[0])) {
      padding = n.binary(Operator::Less,
                         n.cast(getPositions(n, 0, getShape(keys)[2], 3),
                                getElementType(padding)),
                         n.alongAxis(padding, 0, 4));
    } else if (shape.size() == 2 || shape.size() == 3) {
      padding = n.reshape(
          n.binary(Operator::Less, n.scalar(0, padding), padding),
          {shape[0], 1, shape.size() == 3 ? shape[1] : 1, shape.back()});
    } else {
      return n.refuse("a mask of shape {0} is not supported",
                      formatShape(shape));
    }
    scores = addBias(
        n, scores,
        n.select(n.cast(padding, n.getUInt8()), none, n.scalar(fill, none)));
  }
  if (n.getFlag("unidirectional"))
    scores = maskFuture(n, scores, 0);
  return joinHeads(n, n.matmul(weigh(n, scores), values));
}

static Value importPackedAttention(Node &n) {
  if (n.input(4))
    return n.refuse("a cache of keys and values is not supported");
  if (!n.expectRank("an input", n.floatInput(), 3) ||
      !n.expectRank("weights", n.floatInput(1), 2))
    return nullptr;
  Value all =
      addBias(n, n.matmul(n.floatInput(), n.floatInput(1)), n.floatInput(2));
  Shape lengths = n.getInts("qkv_hidden_sizes");
  if (lengths.empty())
    lengths.assign(3, getShape(n.input(1))[1] / 3);
  SmallVector<Value, 1> factors = split(n, all, 2, 3, toExtents(lengths));
  return n.hasFailed() ? nullptr
                       : attend(n, factors, n.input(3), n.floatInput(5));
}

static Value importMultiHeadAttention(Node &n) {
  if (n.input(6) || n.input(7))
    return n.refuse("a cache of keys and values is not supported");
  if (!n.input(1) || !n.input(2))
    return n.refuse("packed queries, keys and values are not supported");
  SmallVector<Value> factors = {n.floatInput(0), n.floatInput(1),
                                n.floatInput(2)};
  if (Value bias = n.floatInput(3)) {
    Shape lengths;
    for (Value factor : factors)
      if (n.expectRank("a factor with a bias", factor, 3))
        lengths.push_back(getShape(factor)[2]);
    if (!n.expectRank("a bias", bias, 1))
      return nullptr;
    for (auto [factor, part] :
         llvm::zip(factors, split(n, bias, 0, 3, toExtents(lengths))))
      factor = n.add(factor, part);
  }
  return attend(n, factors, n.input(4), n.floatInput(5));
}

ArrayRef<OperatorRow> convc::onnx::getAttentionOperators() {
  static constexpr OperatorRow rows[] = {
      {"Attention", 3, importAttention},
      {"RotaryEmbedding", 3, importRotaryEmbedding},
      {"com.microsoft.Attention", 2, importPackedAttention, checkWithoutCache},
      {"com.microsoft.MultiHeadAttention", 1, importMultiHeadAttention,
       checkWithoutCache},
  };
  return rows;
}
