//===- PlanChecks.cpp - Checking a plan, once -----------------------------===//

#include "PlanChecks.h"

#include "Checksum.h"
#include "Error.h"

#include <algorithm>
#include <array>
#include <limits>
#include <optional>
#include <utility>

using namespace convc;
using namespace convc::runtime;

/// Kernels hold offsets and work-item numbers in a `uint`.
static constexpr uint64_t kMaxIndex = std::numeric_limits<uint32_t>::max();

/// Returns whether [offset, offset + bytes) lies in [0, size).
static bool isInside(uint64_t offset, uint64_t bytes, uint64_t size) {
  return offset <= size && bytes <= size - offset;
}

//===----------------------------------------------------------------------===//
// Structure
//===----------------------------------------------------------------------===//

static const schema::Plan &checkStructure(std::span<const uint8_t> file,
                                          const std::string &name) {
  auto refuse = [&](const auto &...parts) {
    fail(CONVC_INVALID_PLAN, name, " ", parts...);
  };
  const char *replace = "; copy it again, or recompile the model";
  const char *compile = "; make a plan with 'convc compile MODEL -o PLAN'";

  if (file.empty())
    refuse("is empty", compile);
  if (file.size() < kChecksumBytes)
    refuse("is too short to be a plan", compile);
  if (!schema::PlanBufferHasIdentifier(file.data()))
    refuse("is not a convc plan; if it is a model (.onnx, .tflite or .mlir), "
           "compile it first with 'convc compile MODEL -o PLAN'");

  // The verifier is safe on any bytes. It goes before the checksum because the
  // tables can tell a newer or a shortened file from a damaged one.
  flatbuffers::Verifier verifier(
      file.data(),
      std::min<size_t>(file.size(), FLATBUFFERS_MAX_BUFFER_SIZE - 1));
  if (!schema::VerifyPlanBuffer(verifier))
    refuse(hasValidChecksum(file)
               ? "is malformed: its tables do not follow the plan schema"
               : "is truncated or damaged: its tables cannot be read",
           replace);

  const schema::Plan &plan = *schema::GetPlan(file.data());
  if (plan.format_version() > kFormatVersion)
    refuse("has format version ", plan.format_version(),
           ", newer than this runtime's version ", kFormatVersion,
           "; update the runtime, or recompile with the convc that came with "
           "it");

  uint64_t covered = file.size() - kChecksumBytes;
  if (!isInside(plan.weights_offset(), plan.weight_bytes(), covered))
    refuse("is truncated: its ", file.size(), " bytes cannot hold ",
           plan.weight_bytes(), " bytes of weights at offset ",
           plan.weights_offset(), " and a checksum", replace);
  if (!hasValidChecksum(file))
    refuse("is damaged: its checksum does not match", replace);
  if (plan.weights_offset() + plan.weight_bytes() != covered)
    refuse("is malformed: it has bytes after its weights", replace);
  return plan;
}

//===----------------------------------------------------------------------===//
// Meaning
//===----------------------------------------------------------------------===//

namespace {
/// Checks that every number in well-formed tables refers to something real.
class MeaningChecker {
public:
  MeaningChecker(const schema::Plan &plan, const std::string &name,
                 std::string place = "")
      : plan(plan), name(name), place(std::move(place)) {}

  void checkAll() {
    checkHeader();
    checkEach("input", *plan.inputs());
    checkEach("output", *plan.outputs());
    checkEach("kernel", *plan.kernels());
    checkEach("image", *plan.images());
    checkEach("dispatch", *plan.dispatches());
    if (plan.sizes())
      checkSizes(*plan.sizes());
    if (plan.variants())
      checkEach("variant", *plan.variants(), /*first=*/1);
  }

private:
  template <typename... Parts>
  void require(bool condition, const Parts &...parts) const {
    if (!condition)
      fail(CONVC_INVALID_PLAN, name, " is inconsistent: ", place, parts...,
           "; recompile the model");
  }

  template <typename Table>
  void checkEach(const char *noun,
                 const flatbuffers::Vector<flatbuffers::Offset<Table>> &list,
                 size_t first = 0) {
    std::string outer = place;
    for (flatbuffers::uoffset_t i = 0; i < list.size(); ++i) {
      place = concat(outer, noun, " ", first + i, ": ");
      check(*list[i]);
    }
    place = outer;
  }

  void checkIndex(const char *noun, int64_t index, int64_t count) const {
    require(index >= 0 && index < count, "there is no ", noun, " ", index);
  }

  void checkType(schema::DataType type) const {
    require(getElementBytes(type) != 0, "unknown data type ",
            static_cast<int>(type));
  }

  void checkHeader() const {
    require(plan.format_version() != 0, "it has no format version");
    require(plan.backend() <= schema::Backend::MAX, "unknown back end ",
            static_cast<int>(plan.backend()));
    require(plan.backend() == schema::Backend::OpenCL ||
                plan.images()->size() == 0,
            "a shader has no images");
    require(plan.weights_offset() != 0 &&
                plan.weights_offset() % kWeightsAlignment == 0,
            "its weights start at ", plan.weights_offset(),
            ", not at a positive multiple of ", kWeightsAlignment);
    require(plan.weight_buffer_bytes() <= plan.weight_bytes(),
            "its weight buffer is larger than its weights");
  }

  void check(const schema::Plan &variant) const {
    require(countVariants(variant) == 1, "it has variants of its own");
    require(variant.weights_offset() == plan.weights_offset() &&
                variant.weight_bytes() == plan.weight_bytes() &&
                variant.weight_buffer_bytes() == plan.weight_buffer_bytes(),
            "its weights are not the file's");
    require(countInputs(variant) == countInputs(plan) &&
                countOutputs(variant) == countOutputs(plan),
            "its inputs and outputs are not the model's");
    MeaningChecker(variant, name, place).checkAll();
  }

  void check(const schema::Port &port) const {
    checkType(port.type());
    // The verifier aligns only a vector's length, to four bytes.
    auto address = reinterpret_cast<uintptr_t>(port.shape()->Data());
    require(port.shape()->size() == 0 || address % sizeof(int64_t) == 0,
            "its shape is not aligned");
    for (int64_t extent : *port.shape())
      require(extent >= 0, "a dimension is negative");
    size_t bytes = getPortBytes(port);
    require(bytes != SIZE_MAX &&
                bytes / getElementBytes(port.type()) <= kMaxIndex,
            "it has too many elements");
    if (!port.dimensions())
      return;
    require(plan.sizes() && port.dimensions()->size() == port.shape()->size(),
            "its dimensions are not those of its axes");
    for (size_t axis = 0; int32_t number : *port.dimensions()) {
      const auto &all = *plan.sizes()->dimensions();
      checkIndex("dimension", std::max(number, 0), all.size());
      int64_t length = port.shape()->Get(axis++);
      require(number < 0 || all[number]->max() == length,
              "its shape is not its largest");
    }
  }

  void checkSizes(const schema::Sizes &sizes) {
    require(plan.inputs()->size() >= 2 && plan.outputs()->size() >= 1,
            "it lacks the runtime's ports");
    for (const schema::Dimension *own : *sizes.dimensions())
      require(own->min() > 0 && own->min() <= own->max() && own->step() > 0,
              "a dimension has no lengths");
    checkEach("kernel set", *sizes.sets());
    require(sizes.sets()->size() > 0 &&
                dispatchesInSets == plan.dispatches()->size(),
            "its kernel sets do not hold its dispatches");
  }

  void check(const schema::KernelSet &set) {
    size_t inputs = countInputs(plan), outputs = countOutputs(plan), axes = 0;
    auto getBytes = [](const auto *ports, size_t i) {
      return getPortBytes(*ports->Get(i));
    };
    for (int64_t earlier = 0; const schema::Extent *own : *set.extents()) {
      checkIndex("operation", static_cast<int32_t>(own->operation()),
                 static_cast<int32_t>(schema::Operation::MAX) + 1);
      if (own->operation() == schema::Operation::Length)
        checkIndex("dimension", own->lhs(), plan.sizes()->dimensions()->size());
      if (own->operation() == schema::Operation::Count)
        checkIndex("count", own->lhs(),
                   getBytes(plan.outputs(), outputs) / sizeof(int32_t));
      if (own->operation() >= schema::Operation::Add)
        for (int32_t operand : {own->lhs(), own->rhs()})
          checkIndex("earlier extent", operand, earlier);
      ++earlier;
    }
    for (const auto *list : {set.shapes(), set.values(), set.masks()})
      for (int32_t extent : *list)
        checkIndex("extent", extent, set.extents()->size());
    for (size_t i = 0; i < outputs; ++i)
      axes += plan.outputs()->Get(i)->shape()->size();
    uint64_t maskBytes = 0;
    for (int32_t length : *set.mask_lengths())
      maskBytes += length < 0 ? kMaxIndex * sizeof(int64_t) + 1 : length;
    require(set.bounds()->size() == plan.sizes()->dimensions()->size() &&
                set.shapes()->size() == axes &&
                set.masks()->size() == set.mask_lengths()->size() &&
                set.values()->size() <=
                    getBytes(plan.inputs(), inputs) / sizeof(int32_t) &&
                maskBytes <= getBytes(plan.inputs(), inputs + 1),
            "its lists do not fit the ports");
    for (uint32_t i = 0; i < set.dispatches(); ++i) {
      checkIndex("dispatch", dispatchesInSets, plan.dispatches()->size());
      if (const schema::Limit *limit =
              plan.dispatches()->Get(dispatchesInSets++)->limit()) {
        checkIndex("extent", limit->extent(), set.extents()->size());
        require(limit->stride() > 0, "a limit has no stride");
      }
    }
  }

  void check(const schema::Kernel &kernel) const {
    require(kernel.workgroup_size() != 0, "its work-group is empty");
    // No zlib stream inflates by more.
    constexpr uint64_t kMaxRatio = 1032;
    const auto *deflated = kernel.deflated();
    require(!deflated ||
                kernel.source_bytes() <=
                    std::min<uint64_t>(kMaxRatio * deflated->size(), INT32_MAX),
            "its source is longer than its stream can hold");
  }

  void check(const schema::Image &image) const {
    using enum schema::DataType;
    require(image.type() == F32 || image.type() == F16 || image.type() == I32,
            "an image cannot hold ", getDataTypeName(image.type()));
    size_t bytes = getImageBytes(image);
    require(bytes != 0 && bytes != SIZE_MAX, "its size is ", image.width(), "x",
            image.height());
    require(image.data_offset() == -1 ||
                isInside(image.data_offset(), bytes, plan.weight_bytes()),
            "its data lies outside the weights");
  }

  void check(const schema::Dispatch &dispatch) {
    checkIndex("kernel", dispatch.kernel(), plan.kernels()->size());
    uint64_t items = uint64_t{dispatch.groups()} *
                     plan.kernels()->Get(dispatch.kernel())->workgroup_size();
    require(items != 0 && items <= kMaxIndex, "it launches ", items,
            " work-items");
    checkEach("argument", *dispatch.arguments());
    if (plan.backend() == schema::Backend::GLES)
      checkBindings(dispatch);
    if (dispatch.layers())
      checkEach("layer", *dispatch.layers());
    require((!dispatch.layers() && dispatch.clock_offset() == 0) ||
                isInside(dispatch.clock_offset(), sizeof(uint32_t),
                         plan.arena_bytes()),
            "its clock lies outside the arena");
  }

  void checkBindings(const schema::Dispatch &dispatch) const {
    std::array<std::optional<bool>, 256> holdsWeights;
    for (const schema::Argument *argument : *dispatch.arguments()) {
      if (argument->space() == schema::Space::Integer)
        continue;
      checkIndex("binding", argument->binding(),
                 plan.kernels()->Get(dispatch.kernel())->storage_blocks());
      bool isWeights = argument->space() == schema::Space::Weights;
      std::optional<bool> &earlier = holdsWeights[argument->binding()];
      require(!earlier || *earlier == isWeights,
              "one binding has both weights and tensors");
      earlier = isWeights;
    }
  }

  void check(const schema::Argument &argument) const {
    auto checkPort = [&](const char *noun, const auto &ports) {
      checkIndex(noun, argument.index(), ports.size());
      checkBuffer(argument, noun, getPortBytes(*ports[argument.index()]));
    };
    require(!argument.is_constant() ||
                (argument.space() == schema::Space::Weights &&
                 !argument.is_offset_only()),
            "only whole weights can be in constant memory");
    switch (argument.space()) {
    case schema::Space::Arena:
      return checkBuffer(argument, "arena", plan.arena_bytes());
    case schema::Space::Weights:
      return checkBuffer(argument, "weights", plan.weight_buffer_bytes());
    case schema::Space::Input:
      return checkPort("input", *plan.inputs());
    case schema::Space::Output:
      return checkPort("output", *plan.outputs());
    case schema::Space::Image:
      return checkIndex("image", argument.index(), plan.images()->size());
    case schema::Space::Integer:
      return;
    }
    require(false, "unknown space ", static_cast<int>(argument.space()));
  }

  void checkBuffer(const schema::Argument &argument, const char *space,
                   uint64_t spaceBytes) const {
    checkType(argument.type());
    uint64_t offset = argument.offset();
    require(isInside(offset, argument.bytes(), spaceBytes), argument.bytes(),
            " bytes at offset ", offset, " lie outside the ", space, " of ",
            spaceBytes, " bytes");
    require(offset % kBufferAlignment == 0, "offset ", offset,
            " is not a multiple of ", kBufferAlignment);
    require((offset + argument.bytes()) / getElementBytes(argument.type()) <=
                kMaxIndex,
            "its elements lie beyond a 32-bit index");
  }

  const schema::Plan &plan;
  const std::string &name;
  /// The table in hand, as in "dispatch 3: argument 1: ".
  std::string place;
  size_t dispatchesInSets = 0;
};
} // namespace

const schema::Plan &runtime::checkPlan(std::span<const uint8_t> file,
                                       const std::string &name) {
  const schema::Plan &plan = checkStructure(file, name);
  MeaningChecker(plan, name).checkAll();
  return plan;
}
