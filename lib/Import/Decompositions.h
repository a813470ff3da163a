//===- Decompositions.h - Operators made of graph operations --------------===//
//
// Operators that the graph dialect lacks. Each function
// checks its operands, and fails the builder as the builder's own methods do.
// An `axis` is counted from the start, and is in range unless the builder has
// failed. Each section below is one file of Decompositions/.
//
//===----------------------------------------------------------------------===//

#ifndef CONVC_LIB_IMPORT_DECOMPOSITIONS_H
#define CONVC_LIB_IMPORT_DECOMPOSITIONS_H

#include "NodeBuilder.h"

#include <variant>

namespace convc {

//===----------------------------------------------------------------------===//
// Windows
//===----------------------------------------------------------------------===//

/// How a window moves along one axis.
struct WindowAxis {
  int64_t size = 1, stride = 1, dilation = 1, before = 0, after = 0;

  int64_t getSpan() const { return (size - 1) * dilation + 1; }
  /// Returns the position of `tap` of window `index`.
  int64_t locate(int64_t index, int64_t tap) const {
    return index * stride - before + tap * dilation;
  }
  /// Sets the pads that give ceil(length / stride) windows. An odd pad goes at
  /// the end.
  void padSame(int64_t length);
  /// The same for an `axis` of `input`, whose first pad may not vary. With
  /// `oddFirst`, an odd pad goes in front.
  void padSame(NodeBuilder &b, Value input, int64_t axis,
               bool oddFirst = false);
};
/// One for each axis after the channels.
using WindowAxes = SmallVector<WindowAxis, 3>;

/// Returns the window over the last two of `axes`, or over a single row.
graph::Window toWindow(ArrayRef<WindowAxis> axes);

/// Applies `WindowAxis::padSame` along both axes of an NCHW `input`.
graph::Window padSame(NodeBuilder &b, Value input, graph::Window window);

/// Returns the transposed convolution of an NCHW `input`, by `weights` of shape
/// inputs x outputs of a group x rows x columns. The window's size is ignored.
/// Its pads crop the full result, and extend it where they are negative. `bias`
/// may be null.
Value transposedConv2d(NodeBuilder &b, Value input, Value weights, Value bias,
                       graph::Window window, int64_t groups = 1);

/// A transposed convolution along one axis, as an ordinary one with an output
/// channel for each *phase*: a position within a stride.
///
/// Output `q * stride + phase` of the uncropped result is the sum over `t` of
/// `input[q - t] * weights[t * stride + phase]`. This multiplies none of the
/// zeros that upsampling would insert.
struct Phases {
  /// Crops `input`, and pads `weights` to whole strides, along `axis` of each.
  Phases(NodeBuilder &b, const WindowAxis &transposed, int64_t axis,
         Value &input, Value &weights);

  WindowAxis window;
  /// The part of the interleaved phases that is the result.
  int64_t start = 0;
  Extent length;
};

/// Returns `x / (bias + alpha * sum) ^ beta`, where `sum` adds the squares of
/// `size` neighbours along `axis`, of which (size - 1) / 2 come before.
Value normalizeLocalResponse(NodeBuilder &b, Value input, int64_t axis,
                             int64_t size, float bias, float alpha, float beta);

//===----------------------------------------------------------------------===//
// Volumes
//===----------------------------------------------------------------------===//

// These take a channels-first input with one to three spatial axes.

Value convolve(NodeBuilder &b, Value input, Value weights, Value bias,
               ArrayRef<WindowAxis> axes, int64_t groups = 1);
/// The operands are as for `transposedConv2d`.
Value convolveTransposed(NodeBuilder &b, Value input, Value weights, Value bias,
                         ArrayRef<WindowAxis> axes, int64_t groups = 1);
Value pool(NodeBuilder &b, graph::Pooling kind, Value input,
           ArrayRef<WindowAxis> axes, bool ceil = false);

//===----------------------------------------------------------------------===//
// Taps
//===----------------------------------------------------------------------===//

/// Returns the row-major number of the first greatest tap of each window, as an
/// `i64`. `counts` has the number of windows along each of `axes`.
Value findGreatestTaps(NodeBuilder &b, Value input, ArrayRef<WindowAxis> axes,
                       ArrayRef<int64_t> counts);

/// Adds up the taps that fall on each position of a map of `lengths`. After its
/// batch and channels, `taps` has a window's and a tap's axis for each of
/// `axes`.
Value foldTaps(NodeBuilder &b, Value taps, ArrayRef<WindowAxis> axes,
               ArrayRef<int64_t> lengths);

/// Puts each of `maxima` back on the tap of its window whose entry in `names`
/// equals its entry in `indices`, in a map of zeros. `names` broadcasts to the
/// shape that `foldTaps` takes.
Value unpool(NodeBuilder &b, Value maxima, Value indices, Value names,
             ArrayRef<WindowAxis> axes, ArrayRef<int64_t> lengths);

//===----------------------------------------------------------------------===//
// Sampling
//===----------------------------------------------------------------------===//

/// For each position along one axis of a result, its coordinate in the input.
/// A coordinate outside the input is clamped.
struct ResizedAxis {
  int64_t axis;
  std::vector<double> sources;
};

/// Takes the element at the floor of each coordinate.
Value resizeNearest(NodeBuilder &b, Value input, ArrayRef<ResizedAxis> axes);

/// Interpolates between the floats on both sides of each coordinate.
Value resizeLinear(NodeBuilder &b, Value input, ArrayRef<ResizedAxis> axes);

/// The weights of the elements around a coordinate.
struct Filter {
  /// Keys' parameter of a cubic filter. Without it, the filter is linear.
  std::optional<double> cubic;
  /// Whether elements outside the input are left out, instead of clamped.
  bool excludesOutside = false;
};

/// Weighs the floats around each coordinate by `filter`, `stretch` times as
/// wide.
Value resizeFiltered(NodeBuilder &b, Value input, const ResizedAxis &resized,
                     const Filter &filter, double stretch);

/// How an axis continues past its ends. In this order, they put `cb`, `ba`,
/// `aa` or `bc` before the elements `abc`.
enum class Border : uint8_t { Reflect, Symmetric, Edge, Wrap };

/// Pads with the input's own elements. A negative amount crops first.
Value padWithBorder(NodeBuilder &b, Value input, ArrayRef<int64_t> low,
                    ArrayRef<int64_t> high, Border border);

//===----------------------------------------------------------------------===//
// Warps
//===----------------------------------------------------------------------===//

/// How a map is read between and beyond its pixels.
struct Sampler {
  enum Kind : uint8_t { Nearest, Linear, Cubic } kind = Linear;
  /// Without one, the map lies among zeros. It cannot be `Border::Wrap`.
  std::optional<Border> border;
  /// What makes one value of the weighted taps.
  graph::Operator join = graph::Operator::Add;
};

/// Samples a channels-first map at coordinates that the model computes, where
/// a pixel's centre is a whole number. `locate` gives those along each spatial
/// axis, as batch x 1 x any further axes, and the result has the map's channels
/// as well. It is called for every tap and must build them anew, so that each
/// has one reader and all of it is one kernel.
Value warp(NodeBuilder &b, Value input, const Sampler &sampler,
           function_ref<Value(int64_t)> locate);

//===----------------------------------------------------------------------===//
// Indexing
//===----------------------------------------------------------------------===//

// A negative index counts from the end.

/// Returns the whole numbers below `count`, along `axis` of a tensor of `rank`.
Value makeIota(NodeBuilder &b, int64_t count, int64_t axis, int64_t rank,
               Type type);

/// Fails if `indices` are known, and one leaves an axis of `length`.
bool expectIndices(NodeBuilder &b, Value indices, int64_t length);

/// Gathers along `axis`, with indices of its own for each position of the first
/// `batchAxes`, which `indices` starts with too.
Value gatherBatched(NodeBuilder &b, Value input, Value indices, int64_t axis,
                    int64_t batchAxes);

/// Refuses `indices` if they are constant, and their last axis has coordinates
/// outside `lengths`.
bool expectCoordinates(NodeBuilder &b, Value indices,
                       ArrayRef<int64_t> lengths);

/// Where coordinates lead if one is out of range.
enum class Stray : uint8_t { Nearest, PastTheEnd };

/// Returns the row-major offsets in `lengths` that the last axis of `indices`
/// has the coordinates of.
Value linearizeIndices(NodeBuilder &b, Value indices, ArrayRef<int64_t> lengths,
                       Stray stray);

/// Takes the slices that the last axis of `indices` has the coordinates of.
/// They follow the `batchAxes`, as above.
Value gatherSlices(NodeBuilder &b, Value input, Value indices,
                   int64_t batchAxes = 0);

/// Returns a `ui8` that is one where the position along the new `axis`, of
/// `depth`, equals the index. Here a negative index matches nothing.
Value matchPositions(NodeBuilder &b, Value indices, int64_t axis,
                     int64_t depth);

/// Returns `indices`, with `length` added to the negative ones.
Value wrapIndices(NodeBuilder &b, Value indices, int64_t length);
Value wrapIndices(NodeBuilder &b, Value indices, Value length);

/// The same for coordinates along the last axis, if any of `lengths` is ranged.
Value wrapCoordinates(NodeBuilder &b, Value indices, ArrayRef<Extent> lengths);

/// Reverses the first `lengths[i]` steps of each sequence `i`.
Value reverseSequences(NodeBuilder &b, Value input, Value lengths,
                       int64_t timeAxis, int64_t batchAxis);

enum class Extreme : uint8_t { Greatest, Least };

/// Returns the `count` most extreme elements along `axis`, in order, and their
/// positions as `i32`.
std::pair<Value, Value> findTop(NodeBuilder &b, Extreme extreme, Value input,
                                int64_t axis, Extent count);

//===----------------------------------------------------------------------===//
// Scatters
//===----------------------------------------------------------------------===//

// An update replaces its element, and then the last of several wins; or `join`
// combines them, which is `Add`, `Mul`, `Max` or `Min`.

/// Returns `input`, with `update` in the box that begins at `starts`.
Value replaceBox(NodeBuilder &b, Value input, Value update,
                 ArrayRef<int64_t> starts);

/// Returns `input`, with `update` from `starts` on along `axis`. Those
/// broadcast to the other axes. A run that `wraps` goes on at the start of the
/// axis.
Value writeRun(NodeBuilder &b, Value input, Value update, Value starts,
               int64_t axis, bool wraps = false);

/// The inverse of `graph.gather elementwise`. The updates have the shape of the
/// indices, which is no larger than the input's along the other axes.
Value scatterElements(NodeBuilder &b, Value input, Value indices, Value updates,
                      int64_t axis, std::optional<graph::Operator> join);

/// The inverse of `gatherSlices`.
Value scatterSlices(NodeBuilder &b, Value input, Value indices, Value updates,
                    std::optional<graph::Operator> join);

//===----------------------------------------------------------------------===//
// Views
//===----------------------------------------------------------------------===//

/// Reshapes to `shape`, where one length may be -1 to take up what is left.
Value reshapeInferring(NodeBuilder &b, Value input, Extents shape);

/// Drops `axes`, which have length one; or without any, every such axis.
Value squeeze(NodeBuilder &b, Value input, ArrayRef<int64_t> axes);

/// Inserts an axis of length one, which becomes `axis`.
Value insertAxis(NodeBuilder &b, Value input, int64_t axis);

/// Reverses the order of the elements along `axis`.
Value reverseAxis(NodeBuilder &b, Value input, int64_t axis);

/// Pads one axis with zeros. A negative amount crops.
Value padAxis(NodeBuilder &b, Value input, int64_t axis, int64_t before,
              int64_t after);

/// Pads with the scalar `fill`, which the model may compute.
Value padWithValue(NodeBuilder &b, Value input, ArrayRef<int64_t> low,
                   ArrayRef<int64_t> high, Value fill);

/// Pads with `fill` or else with the `border`, by amounts that may be ranged.
Value padTensor(NodeBuilder &b, Value input, ArrayRef<Extent> low,
                ArrayRef<Extent> high, std::variant<Value, Border> fill);

/// Swaps the last two axes, if there are two.
Value transposeMatrices(NodeBuilder &b, Value input);

/// Cuts `input` into `count` parts, whose `lengths` must cover `axis`. Returns
/// no part if it fails.
SmallVector<Value, 1> split(NodeBuilder &b, Value input, int64_t axis,
                            int64_t count, ArrayRef<Extent> lengths);

/// Whether a block's position (ONNX's DCR, and TFLite) or the channel (CRD)
/// varies slowest along the deep tensor's channels.
enum class BlockOrder : uint8_t { BlockFirst, ChannelFirst };

/// Moves channels of an NCHW tensor into blocks of `rows` x `columns`.
Value depthToSpace(NodeBuilder &b, Value input, int64_t rows, int64_t columns,
                   BlockOrder order = BlockOrder::BlockFirst);

/// The inverse of `depthToSpace`.
Value spaceToDepth(NodeBuilder &b, Value input, int64_t rows, int64_t columns,
                   BlockOrder order = BlockOrder::BlockFirst);

/// Repeats the whole input along each axis.
Value tile(NodeBuilder &b, Value input, ArrayRef<Extent> repeats);

//===----------------------------------------------------------------------===//
// Arithmetic
//===----------------------------------------------------------------------===//

/// Returns the first `steps` floats from `start` by `step`, rounded up to a
/// whole number of them. The formats differ in how they divide to find that.
Value makeFloatRange(NodeBuilder &b, double start, double step, double steps);

/// Returns the integers of `type` from `start` by `step`, short of `limit`.
Value makeIntegerRange(NodeBuilder &b, int64_t start, int64_t limit,
                       int64_t step, Type type);

/// Returns `input`, whose bytes are booleans, with one for each that is true.
Value normalizeBooleans(graph::GraphBuilder &b, Value input);

/// Returns the half that is nearest to each element, as an `f32`.
Value roundToHalf(NodeBuilder &b, Value input);

/// Wraps integers into a type of `bits`, which is held in a wider one.
Value wrapBits(NodeBuilder &b, Value x, int bits, bool isSigned);

/// Returns a `ui8` that is one where the comparison `kind` holds.
Value compare(NodeBuilder &b, graph::Operator kind, Value lhs, Value rhs);

/// Likewise for `lhs <= rhs`.
Value compareAtMost(NodeBuilder &b, Value lhs, Value rhs);

/// Returns a `ui8` that is one where `input` is zero.
Value isZero(NodeBuilder &b, Value input);

/// Returns -1, 0 or 1.
Value getSign(NodeBuilder &b, Value input);

/// Returns the quotient rounded down, and the remainder that goes with it.
Value floorDivide(NodeBuilder &b, Value lhs, Value rhs);
Value floorRemainder(NodeBuilder &b, Value lhs, Value rhs);

/// Like `graph.quantize`, to codes of `bits` that the zero point's type holds.
Value quantizeTo(NodeBuilder &b, Value input, Value scale, Value zeroPoint,
                 int64_t bits, bool isSigned);

//===----------------------------------------------------------------------===//
// Reductions
//===----------------------------------------------------------------------===//

// `axes` ascend. These take floats and integers.

Value reduceExtreme(NodeBuilder &b, Extreme extreme, Value input,
                    ArrayRef<int64_t> axes, bool keep);

/// Returns the first position of the extreme along `axis`, as an `i64`.
Value findExtreme(NodeBuilder &b, Extreme extreme, Value input, int64_t axis,
                  bool keep);

/// Returns the running `Sum` or `Product` along `axis`. With `isExclusive`, an
/// element is left out of its own.
Value accumulate(NodeBuilder &b, graph::Reduction kind, Value input,
                 int64_t axis, bool isExclusive, bool isReversed);

/// Like `graph.matmul`, but also of integers.
Value multiplyMatrices(NodeBuilder &b, Value lhs, Value rhs);

/// Returns the logarithm of the softmax of floats.
Value logSoftmax(NodeBuilder &b, Value input, ArrayRef<int64_t> axes);

//===----------------------------------------------------------------------===//
// Selections
//===----------------------------------------------------------------------===//

/// Finds the elements of `mask` that are not zero, by their static offsets.
Kept findKept(NodeBuilder &b, Value mask);

/// Returns their coordinates, as rank x count of `i64`.
Value findNonZero(NodeBuilder &b, Value input);

struct Distinct {
  Value values;
  /// As `i32`: where each value first occurs, which of them each slice is, and
  /// how often each occurs.
  Value firsts, inverse, counts;
};

/// Finds the distinct slices along `axis`, sorted or as they first occur.
Distinct findDistinct(NodeBuilder &b, Value input, int64_t axis, bool isSorted);

/// Returns the batch, the class and the position of each box that
/// `graph.suppress` keeps, as count x 3 of `i64`. `boxes` is batch x length x
/// 4, and `scores` batch x classes x length.
Value suppressBoxes(NodeBuilder &b, Value boxes, Value scores, int64_t most,
                    float overlap);

//===----------------------------------------------------------------------===//
// Ranges
//===----------------------------------------------------------------------===//

// These are in Ranges/. With constant extents, they make the static operation.

/// Returns the same elements at the same positions, under other extents.
Value withExtents(NodeBuilder &b, Value input, ArrayRef<Extent> extents);
/// Returns the whole tensor, in which the elements past its extents count too.
Value withoutExtents(NodeBuilder &b, Value input);
Value reshapeTo(NodeBuilder &b, Value input, ArrayRef<Extent> extents);
Value broadcastTo(NodeBuilder &b, Value input, ArrayRef<Extent> extents);
Value sliceAxis(NodeBuilder &b, Value input, int64_t axis, Extent start,
                Extent count, int64_t step = 1);
Value padRanged(NodeBuilder &b, Value input, int64_t axis, Extent before,
                Extent after, std::variant<double, Border> fill);

/// Removes the padding between `parts`, which are `joined` along `axis`. The
/// other axes have `extents`.
Value closeGaps(NodeBuilder &b, Value joined, int64_t axis,
                ArrayRef<Extent> parts, Extents extents);

/// Returns `indices`, with `length` added to the negative ones. Known indices
/// must lie within its least value.
Value wrapRanged(NodeBuilder &b, Value indices, Extent length);

/// Position `x` of `count` has the coordinate `(x * slope + offset) / divisor`.
struct RangedAxis {
  int64_t axis;
  Extent count, slope, offset, divisor;
};

/// Without a filter, it takes the element at the floor of each coordinate.
Value resizeRanged(NodeBuilder &b, Value input, const RangedAxis &resized,
                   const std::optional<Filter> &filter);

/// Returns the numbers of `type` from `start` by `step`, short of `limit`.
Value makeRange(NodeBuilder &b, Extent start, Extent limit, int64_t step,
                Type type);

/// Returns a vector of `extents`, which has them as its symbols. The default
/// `type` is `i32`.
Value makeVector(NodeBuilder &b, ArrayRef<Extent> extents, Type type = {});

/// Returns the symbols of a tensor that has some, or is a small constant.
std::optional<Symbols> findSymbols(NodeBuilder &b, Value tensor);

//===----------------------------------------------------------------------===//
// Branches
//===----------------------------------------------------------------------===//

/// Returns the truth of `condition`, if that is known at compile time.
std::optional<bool> decide(NodeBuilder &b, Value condition);

/// Returns the outputs of one branch or the other, which must agree in shape
/// unless one is ranged.
SmallVector<Value> selectOutcome(NodeBuilder &b, Value condition,
                                 ArrayRef<Value> then,
                                 ArrayRef<Value> otherwise);

//===----------------------------------------------------------------------===//
// Recurrences
//===----------------------------------------------------------------------===//

/// One recurrent layer, or one for each direction. Each tensor starts with an
/// axis for the layers. The gates are in ONNX's order: update, reset and hidden
/// in a GRU, and input, output, forget and cell in an LSTM.
struct Recurrence {
  graph::Cell cell;
  SmallVector<bool, 2> isReversed;
  /// Each has a row for every unit of every gate.
  Value inputWeights, stateWeights;

  // The rest may be null.

  Value inputBias, stateBias;
  /// The first states, batch x units.
  Value hidden, memory;
  /// The steps of each sequence, without an axis for the layers.
  Value lengths;
  /// What the memory adds to an LSTM's first three gates.
  Value peepholes;
  /// The scales of gates that are standardised before `inputBias` is added.
  Value normScales;
  /// A matrix that makes an LSTM's hidden state of its units.
  Value projection, projectionBias;
  /// Replaces the usual activations. It takes the layer, and 0 for a gate, 1
  /// for the candidate state, or 2 for an LSTM's output.
  std::function<Value(Value, int64_t, int64_t)> activate;

  /// Bounds on magnitudes, if positive.
  float memoryClip = 0, projectionClip = 0;
  /// Whether a GRU resets its state before the product, instead of after it.
  bool resetsFirst = false;
  /// Whether an LSTM's forget gate is one less its input gate.
  bool couplesGates = false;
};

struct RecurrentStates {
  /// Steps x layers x batch x units.
  Value outputs;
  /// The last states, shaped like the first. Only an LSTM has a memory.
  Value hidden, memory;
};

/// Runs `layers` over `input`, which is steps x batch x features.
RecurrentStates recur(NodeBuilder &b, Value input, const Recurrence &layers);

} // namespace convc

#endif // CONVC_LIB_IMPORT_DECOMPOSITIONS_H
