//===- Networks.cpp - The models that convc report runs -------------------===//

#include "Networks.h"

#include "convc/Support/Shape.h"

#include "llvm/Support/FormatVariadic.h"

using namespace convc;
using llvm::formatv;

static int64_t pick(std::mt19937 &random, ArrayRef<int64_t> choices) {
  return choices[random() % choices.size()];
}

static std::string getType(ArrayRef<int64_t> shape, StringRef element = "f32") {
  return formatv("tensor<{0:$[x]}x{1}>",
                 llvm::make_range(shape.begin(), shape.end()), element);
}

namespace {
/// Convolutions, each of the one before, with padding that keeps the size.
class Chain {
public:
  explicit Chain(const Shape &input, StringRef element = "f32")
      : shape(input), element(element), first(getType(input, element)),
        last(first) {}

  /// Adds one with `outputs` channels, or a depthwise one for none.
  Chain &add(int64_t outputs, int64_t size, int64_t stride = 1);
  std::string getText() const {
    return formatv(
        "func.func @main(%x0: {0}) -> {1} {{\n{2}return %x{3} : {1}\n}", first,
        last, body, count);
  }

private:
  Shape shape;
  StringRef element;
  /// The types of the input and of the result so far.
  std::string first, last, body;
  int64_t count = 0;
};
} // namespace

Chain &Chain::add(int64_t outputs, int64_t size, int64_t stride) {
  int64_t groups = outputs ? 1 : shape[1], inputs = shape[1] / groups;
  shape = {shape[0], outputs ? outputs : groups, ceilDiv(shape[2], stride),
           ceilDiv(shape[3], stride)};
  bool isFloat = element == "f32";
  std::string input =
                  std::exchange(last, getType(shape, isFloat ? "f32" : "i32")),
              weights = getType({shape[1], inputs, size, size}, element);
  body += formatv(
      "%w{0} = graph.constant dense<{1}> : {2}\n", count,
      isFloat ? std::to_string(1.0 / static_cast<double>(inputs * size * size))
              : "1",
      weights);
  body +=
      formatv("%x{0} = graph.conv2d %x{1}, %w{1} strides [{2}, {2}] "
              "pads [{3}, {3}, {3}, {3}] groups {4} {5} : ({6}, {7}) -> {8}\n",
              count + 1, count, stride, size / 2, groups,
              isFloat ? "" : "zero_points [3, -2]", input, weights, last);
  ++count;
  return *this;
}

static Shape drawMap(std::mt19937 &random, ArrayRef<int64_t> channels) {
  return {pick(random, {1, 1, 2}), pick(random, channels),
          pick(random, {7, 12, 17}), pick(random, {8, 13, 18})};
}

std::string tuning::drawFloatLayers(std::mt19937 &random) {
  Chain chain(drawMap(random, {3, 8, 19}));
  auto add = [&](ArrayRef<int64_t> outputs, ArrayRef<int64_t> sizes,
                 ArrayRef<int64_t> strides) {
    int64_t channels = pick(random, outputs), size = pick(random, sizes);
    chain.add(channels, size, pick(random, strides));
  };
  add({32, 40}, {1, 3, 5}, {1, 2});
  add({32, 48, 50}, 3, 1);
  add(int64_t{0}, {3, 5}, {1, 2});
  add({10, 64, 72}, 1, 1);
  return chain.getText();
}

std::string tuning::drawIntegerLayer(std::mt19937 &random) {
  Chain chain(drawMap(random, {16, 20, 64}), "i8");
  int64_t outputs = pick(random, {16, 24, 40});
  return chain.add(outputs, pick(random, {1, 3})).getText();
}

std::string tuning::drawAttention(std::mt19937 &random) {
  int64_t queries = pick(random, {17, 64}), keys = pick(random, {33, 80}),
          depth = pick(random, {16, 24, 32});
  return formatv(R"(
func.func @main(%q: {0}, %k: {1}, %v: {2}) -> {0} {{
  %s = graph.matmul %q, %k : ({0}, {1}) -> {3}
  %p = graph.normalize softmax %s axes [2] : ({3}) -> {3}
  %y = graph.matmul %p, %v : ({3}, {2}) -> {0}
  return %y : {0}
})",
                 getType({2, queries, depth}), getType({2, depth, keys}),
                 getType({2, keys, depth}), getType({2, queries, keys}));
}

std::string tuning::getBenchmark() {
  Chain chain({1, 3, 224, 224});
  chain.add(32, 3, 2).add(0, 3, 2).add(64, 1).add(64, 3).add(128, 3, 2);
  return chain.add(256, 1)
      .add(0, 3)
      .add(128, 1)
      .add(256, 3, 2)
      .add(512, 1)
      .getText();
}
