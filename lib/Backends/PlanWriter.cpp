//===- PlanWriter.cpp - Writes plan files ---------------------------------===//

#include "convc/Backends/PlanWriter.h"

#include "SizeTables.h"
#include "WeightSection.h"

#include "convc/Backends/Backend.h"
#include "convc/Dialect/Plan/IR/Plan.h"
#include "convc/Runtime/PlanFormat.h"
#include "convc/Support/Diagnostics.h"
#include "convc/Support/Provenance.h"

#include "llvm/ADT/StringExtras.h"
#include "llvm/Support/Compression.h"

#include <deque>

using namespace convc;
using namespace mlir;
using flatbuffers::Offset;
using flatbuffers::Vector;
using schema::DataType;
using schema::Space;

static_assert(plan::kAlignment % runtime::kBlockAlignment == 0);

static DataType getDataType(Type type) {
  if (isa<FloatType>(type))
    return type.isF16() ? DataType::F16 : DataType::F32;
  if (type.isInteger(8))
    return type.isUnsignedInteger() ? DataType::U8 : DataType::I8;
  return type.isInteger(64) ? DataType::I64 : DataType::I32;
}

namespace {
struct KernelSet {
  plan::ProgramOp program;
  /// Absent in a static model.
  std::optional<graph::Sizes> sizes;
};

/// Adds one variant to a file. Its public functions are steps, in order, and
/// `writeVariants` takes all variants through one step before the next.
class PlanWriter {
public:
  PlanWriter(const PlanVariant &variant, std::vector<KernelSet> sets,
             Target target, flatbuffers::FlatBufferBuilder &builder,
             WeightSection &weights)
      : variant(variant), sets(std::move(sets)), target(std::move(target)),
        builder(builder), weights(weights) {}

  template <typename MemoryType>
  void placeWeights();
  LogicalResult addContents();
  Offset<schema::Plan>
  addTable(int64_t weightsOffset, int64_t bufferBytes,
           Offset<Vector<Offset<schema::Plan>>> variants = 0);

private:
  template <typename Op>
  Offset<Vector<Offset<schema::Port>>> addPorts(Space space);
  int64_t addImage(kernel::ImageType type, int64_t dataOffset);
  void placeScratch();
  LogicalResult addKernels(plan::ProgramOp program);
  LogicalResult addDispatches(plan::ProgramOp program);
  Offset<schema::Argument> addArgument(Value memory, bool isWritten,
                                       int64_t binding = 0,
                                       bool isOffsetOnly = false,
                                       bool isConstant = false);
  using Arguments = std::vector<Offset<schema::Argument>>;
  template <typename Op>
  Offset<schema::Dispatch>
  describe(Op op, uint32_t kernel, const Arguments &arguments, int64_t clock,
           const std::vector<Offset<schema::Dispatch>> *layers = nullptr,
           ArrayRef<int64_t> limit = {});
  Offset<schema::Dispatch> addDispatch(plan::DispatchOp op,
                                       func::FuncOp kernel);
  Offset<Vector<Offset<schema::Binary>>> addBinaries();

  const PlanVariant &variant;
  std::vector<KernelSet> sets;
  Target target;
  const Backend &backend = Backend::of(target);
  flatbuffers::FlatBufferBuilder &builder;
  WeightSection &weights;
  DenseMap<Value, Place> places;
  DenseMap<Value, uint32_t> tensorNumbers;
  SymbolTableCollection symbols;
  std::vector<Offset<schema::Image>> images;
  std::vector<Offset<schema::Kernel>> kernels;
  std::vector<Offset<schema::Dispatch>> dispatches;
  DenseMap<Operation *, uint32_t> kernelNumbers;
  int64_t arenaBytes = 0;
  Requirements needs;
  /// What the variant's table refers to.
  struct {
    Offset<flatbuffers::String> target, preamble;
    Offset<Vector<Offset<flatbuffers::String>>> features;
    Offset<Vector<Offset<schema::Port>>> inputs, outputs;
    Offset<Vector<Offset<schema::Kernel>>> kernels;
    Offset<Vector<Offset<schema::Image>>> images;
    Offset<Vector<Offset<schema::Dispatch>>> dispatches;
    Offset<Vector<Offset<schema::Binary>>> binaries;
    Offset<schema::Sizes> sizes;
  } contents;
};
} // namespace

/// The sets share their ports, which have the greatest length of any along each
/// axis.
template <typename Op>
Offset<Vector<Offset<schema::Port>>> PlanWriter::addPorts(Space space) {
  struct Port {
    std::string name;
    DataType type;
    std::vector<int64_t> shape;
  };
  bool isInput = space == Space::Input;
  const std::optional<graph::Sizes> &largest = sets.back().sizes;
  std::vector<Port> all;
  if (largest) {
    all.resize((isInput ? largest->inputs : largest->outputs).size());
    all.push_back({isInput ? graph::kExtentsInput.str() : "convc.counts",
                   DataType::I32,
                   {0}});
    if (isInput)
      all.push_back({"convc.masks", DataType::U8, {0}});
  }
  for (auto &[program, sizes] : sets)
    for (size_t index = 0; Op op : program.template getOps<Op>()) {
      if (sizes && isInput && index == sizes->inputs.size() &&
          sizes->values.empty())
        ++index;
      all.resize(std::max(all.size(), index + 1));
      auto &[name, type, shape] = all[index];
      auto own = cast<ShapedType>(op.getTensor());
      name = op.getName();
      type = getDataType(own.getElementType());
      shape.resize(own.getRank());
      for (auto [length, other] : llvm::zip_equal(shape, own.getShape()))
        length = std::max(length, other);
      places[op] = {space, static_cast<int64_t>(index++)};
    }

  std::vector<Offset<schema::Port>> ports;
  for (const auto &[name, type, shape] : all) {
    auto text = builder.CreateString(name);
    auto lengths = builder.CreateVector(shape);
    Offset<Vector<int32_t>> dimensions;
    if (largest && isInput && ports.size() < largest->inputs.size())
      if (const Shape &own = largest->inputs[ports.size()];
          llvm::count(own, -1) < std::ssize(own))
        dimensions = addIntegers(builder, own);
    ports.push_back(
        schema::CreatePort(builder, text, type, lengths, dimensions));
  }
  return builder.CreateVector(ports);
}

int64_t PlanWriter::addImage(kernel::ImageType type, int64_t dataOffset) {
  images.push_back(
      schema::CreateImage(builder, type.getWidth(), type.getHeight(),
                          getDataType(type.getElementType()), dataOffset));
  return std::ssize(images) - 1;
}

template <typename MemoryType>
void PlanWriter::placeWeights() {
  for (KernelSet &set : sets)
    for (plan::WeightsOp op : set.program.getOps<plan::WeightsOp>()) {
      if (!isa<MemoryType>(op.getType()))
        continue;
      int64_t offset = weights.add(op.getValue());
      auto image = dyn_cast<kernel::ImageType>(op.getType());
      places[op] = image ? Place{Space::Image, addImage(image, offset)}
                         : Place{Space::Weights, 0, offset};
    }
}

void PlanWriter::placeScratch() {
  for (KernelSet &set : sets)
    arenaBytes = std::max<int64_t>(arenaBytes, *set.program.getArenaBytes());
  for (KernelSet &set : sets) {
    DenseMap<int64_t, int64_t> pool;
    for (plan::AllocOp op : set.program.getOps<plan::AllocOp>()) {
      auto place = static_cast<int64_t>(op.getPlace().value_or(0));
      auto image = dyn_cast<kernel::ImageType>(op.getType());
      if (image && !pool.contains(place))
        pool[place] = addImage(image, -1);
      // The sets take turns in one arena, so what lasts between runs goes after
      // it.
      if (op.getPersistent() && sets.size() > 1)
        place = std::exchange(
            arenaBytes,
            arenaBytes +
                roundUp(cast<kernel::BufferType>(op.getType()).getBytes(),
                        plan::kAlignment));
      places[op] = image ? Place{Space::Image, pool[place]}
                         : Place{Space::Arena, 0, place};
    }
  }
}

LogicalResult PlanWriter::addKernels(plan::ProgramOp program) {
  for (auto kernel : program->getBlock()->getOps<func::FuncOp>()) {
    FailureOr<std::string> text = backend.printKernel(kernel, target, needs);
    if (failed(text))
      return failure();
    FailureOr<KernelLimits> limits = backend.measure(kernel, target);
    if (failed(limits))
      return failure();
    kernelNumbers[kernel] = kernels.size();
    // The source of several sets would outweigh a small model. Other plans
    // must also load in runtimes that cannot inflate.
    bool deflates = sets.size() > 1;
    SmallVector<uint8_t, 0> stream;
    if (deflates)
      llvm::compression::zlib::compress(llvm::arrayRefFromStringRef(*text),
                                        stream);
    std::vector<uint8_t> bytes(stream.begin(), stream.end());
    kernels.push_back(schema::CreateKernelDirect(
        builder, kernel.getSymName().str().c_str(),
        deflates ? "" : text->c_str(), kernel::getWorkgroupSize(kernel),
        limits->localBytes, limits->storageBlocks, limits->needsInt64,
        deflates ? &bytes : nullptr, deflates ? text->size() : 0));
  }
  return success();
}

Offset<schema::Argument> PlanWriter::addArgument(Value memory, bool isWritten,
                                                 int64_t binding,
                                                 bool isOffsetOnly,
                                                 bool isConstant) {
  Place place = places.at(memory);
  auto index = static_cast<int32_t>(place.index);
  auto buffer = dyn_cast<kernel::BufferType>(memory.getType());
  uint32_t tensor =
      tensorNumbers.try_emplace(memory, tensorNumbers.size() + 1).first->second;
  return schema::CreateArgument(
      builder, place.space, index,
      buffer ? getDataType(buffer.getElementType()) : DataType::F32,
      place.offset, buffer ? buffer.getBytes() : 0, tensor, isWritten, binding,
      isOffsetOnly, isConstant);
}

template <typename Op>
Offset<schema::Dispatch>
PlanWriter::describe(Op op, uint32_t kernel, const Arguments &arguments,
                     int64_t clock,
                     const std::vector<Offset<schema::Dispatch>> *layers,
                     ArrayRef<int64_t> limit) {
  std::vector<Offset<flatbuffers::String>> fused, reasons;
  for (const std::string &node : describeFused(op.getLoc()))
    fused.push_back(builder.CreateSharedString(node));
  for (StringRef reason : getReasons(op.getLoc()))
    reasons.push_back(builder.CreateSharedString(reason.str()));
  return schema::CreateDispatchDirect(
      builder, kernel, op.getGroups(), &arguments,
      describeLocation(op.getLoc()).c_str(), op.getAlgo().str().c_str(),
      op.getLayout().str().c_str(), op.getStorage().str().c_str(),
      op.getFlops(), &fused, &reasons, layers, clock,
      op.getPrecision().empty() ? nullptr : op.getPrecision().str().c_str(),
      addLimit(builder, limit));
}

Offset<schema::Dispatch> PlanWriter::addDispatch(plan::DispatchOp op,
                                                 func::FuncOp kernel) {
  bool isMerged = !op.getLayers().empty();
  Arguments arguments;
  for (auto [memory, parameter] :
       llvm::zip(op.getMemories(), kernel.getArguments()))
    arguments.push_back(addArgument(
        memory, kernel::isWritten(parameter), backend.getBinding(parameter),
        isMerged && kernel::sharesEarlierBinding(parameter),
        kernel::isConstant(parameter)));
  for (int32_t value : op.getParameters())
    arguments.push_back(schema::CreateArgument(builder, Space::Integer, value));
  uint32_t number = kernelNumbers.at(kernel);
  if (!isMerged)
    return describe(op, number, arguments, 0, nullptr, op.getLimit());

  auto locateClock = [&](int64_t line) {
    return places.at(op.getMemories().front()).offset +
           4 * (line * plan::kCounterStride + plan::kClock);
  };
  std::vector<Offset<schema::Dispatch>> layers;
  for (auto layer : op.getLayers().getOps<plan::LayerOp>()) {
    Arguments own;
    for (auto [memory, isWritten] :
         llvm::zip(layer.getMemories(), layer.getWritten()))
      own.push_back(addArgument(memory, isWritten));
    layers.push_back(
        describe(layer, number, own, locateClock(std::ssize(layers) + 1)));
  }
  return describe(op, number, arguments, locateClock(0), &layers);
}

Offset<Vector<Offset<schema::Binary>>> PlanWriter::addBinaries() {
  std::vector<Offset<schema::Binary>> binaries;
  for (StringRef program : variant.binaries.programs) {
    auto device = builder.CreateSharedString(variant.device);
    auto data = builder.CreateVector(program.bytes_begin(), program.size());
    binaries.push_back(
        schema::CreateBinary(builder, variant.binaries.key, device, data));
  }
  return binaries.empty() ? 0 : builder.CreateVector(binaries);
}

LogicalResult PlanWriter::addDispatches(plan::ProgramOp program) {
  for (plan::DispatchOp op : program.getOps<plan::DispatchOp>()) {
    auto kernel =
        symbols.lookupNearestSymbolFrom<func::FuncOp>(op, op.getKernelAttr());
    auto memories = llvm::map_to_vector(
        op.getMemories(), [&](Value memory) { return places.at(memory); });
    if (failed(backend.checkDispatch(op, kernel, memories, target)))
      return failure();
    dispatches.push_back(addDispatch(op, kernel));
  }
  return success();
}

LogicalResult PlanWriter::addContents() {
  contents.inputs = addPorts<plan::InputOp>(Space::Input);
  contents.outputs = addPorts<plan::OutputOp>(Space::Output);
  placeScratch();
  std::vector<Offset<schema::KernelSet>> tables;
  for (auto &[program, sizes] : sets) {
    int64_t earlier = std::ssize(dispatches);
    if (failed(addKernels(program)) || failed(addDispatches(program)))
      return failure();
    if (!sizes)
      continue;
    auto table =
        addKernelSet(builder, *sizes, std::ssize(dispatches) - earlier);
    if (failed(table))
      return program.emitError("its arithmetic on shapes exceeds 32 bits");
    tables.push_back(*table);
  }
  if (!tables.empty()) {
    contents.sizes = addSizes(builder, sets.back().sizes->getBounded(), tables);
    needs.features.emplace(runtime::kRangesFeature);
  }
  contents.dispatches = builder.CreateVector(dispatches);
  contents.kernels = builder.CreateVector(kernels);
  contents.images = builder.CreateVector(images);
  contents.features = builder.CreateVectorOfStrings(
      std::vector<std::string>(needs.features.begin(), needs.features.end()));
  contents.target = builder.CreateSharedString(target.name);
  contents.preamble = builder.CreateSharedString(backend.printPreamble(needs));
  contents.binaries = addBinaries();
  return success();
}

Offset<schema::Plan>
PlanWriter::addTable(int64_t weightsOffset, int64_t bufferBytes,
                     Offset<Vector<Offset<schema::Plan>>> variants) {
  double peakFlops =
      2e9 * target.clockGHz *
      static_cast<double>(target.computeUnits * target.lanesPerUnit);
  return schema::CreatePlan(
      builder, runtime::kFormatVersion, contents.target, contents.features,
      contents.inputs, contents.outputs, contents.preamble, contents.kernels,
      contents.images, contents.dispatches, arenaBytes, weightsOffset,
      weights.getBytes(), bufferBytes, peakFlops, target.bandwidthGBs * 1e9,
      contents.binaries, variants, backend.id, contents.sizes);
}

LogicalResult convc::writeVariants(ArrayRef<PlanVariant> variants,
                                   raw_ostream &os) {
  flatbuffers::FlatBufferBuilder builder;
  WeightSection weights(/*shareEqual=*/variants.size() > 1 ||
                        variants.front().sets.size() > 1);
  std::deque<PlanWriter> writers;
  for (const PlanVariant &variant : variants) {
    std::vector<KernelSet> sets;
    for (ModuleOp module : variant.sets) {
      auto programs = module.getOps<plan::ProgramOp>();
      if (!llvm::hasSingleElement(programs) ||
          !(*programs.begin()).getArenaBytes())
        return module.emitError(
            "expected one plan.program, with its memory planned");
      FailureOr<std::optional<graph::Sizes>> sizes = graph::Sizes::of(module);
      if (failed(sizes))
        return failure();
      sets.push_back({*programs.begin(), *sizes});
    }
    FailureOr<Target> target = Target::of(variant.sets.front());
    if (failed(target))
      return failure();
    writers.emplace_back(variant, std::move(sets), *target, builder, weights);
  }

  // All variants have one buffer of weights, which ends where the images start.
  for (PlanWriter &writer : writers)
    writer.placeWeights<kernel::BufferType>();
  int64_t bufferBytes = weights.getBytes();
  for (PlanWriter &writer : writers) {
    writer.placeWeights<kernel::ImageType>();
    if (failed(writer.addContents()))
      return failure();
  }

  // Each variant's table holds the offset of the weights, which follow those
  // very tables. So the offset comes from a bound on their size.
  constexpr size_t kMaxTableBytes = 512;
  auto weightsOffset = static_cast<int64_t>(
      llvm::alignTo(builder.GetSize() + kMaxTableBytes * writers.size(),
                    runtime::kWeightsAlignment));
  std::vector<Offset<schema::Plan>> others;
  for (PlanWriter &writer : llvm::drop_begin(writers))
    others.push_back(writer.addTable(weightsOffset, bufferBytes));
  schema::FinishPlanBuffer(
      builder, writers.front().addTable(
                   weightsOffset, bufferBytes,
                   others.empty() ? 0 : builder.CreateVector(others)));
  weights.writeFile(
      {reinterpret_cast<char *>(builder.GetBufferPointer()), builder.GetSize()},
      weightsOffset, os);
  return success();
}

LogicalResult convc::writePlan(ModuleOp module, raw_ostream &os) {
  return writeVariants(PlanVariant{{module}}, os);
}
