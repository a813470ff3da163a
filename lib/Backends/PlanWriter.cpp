//===- PlanWriter.cpp - Writes plan files ---------------------------------===//

#include "convc/Backends/PlanWriter.h"

#include "WeightSection.h"

#include "convc/Backends/Backend.h"
#include "convc/Dialect/Plan/IR/Plan.h"
#include "convc/Runtime/PlanFormat.h"
#include "convc/Support/Diagnostics.h"
#include "convc/Support/Provenance.h"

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
/// Adds one variant to a file. Its public functions are steps, in order, and
/// `writeVariants` takes all variants through one step before the next.
class PlanWriter {
public:
  PlanWriter(const PlanVariant &variant, plan::ProgramOp program, Target target,
             flatbuffers::FlatBufferBuilder &builder, WeightSection &weights)
      : variant(variant), program(program), target(std::move(target)),
        builder(builder), weights(weights) {}

  template <typename MemoryType>
  void placeWeights();
  LogicalResult addContents();
  Offset<schema::Plan>
  addTable(int64_t weightsOffset, int64_t bufferBytes,
           Offset<Vector<Offset<schema::Plan>>> variants = 0);

private:
  template <typename Op>
  std::vector<Offset<schema::Port>> addPorts(Space space);
  int64_t addImage(kernel::ImageType type, int64_t dataOffset);
  void placeScratch();
  LogicalResult addKernels();
  Offset<schema::Argument> addArgument(Value memory, bool isWritten,
                                       int64_t binding = 0,
                                       bool isOffsetOnly = false,
                                       bool isConstant = false);
  using Arguments = std::vector<Offset<schema::Argument>>;
  template <typename Op>
  Offset<schema::Dispatch>
  describe(Op op, uint32_t kernel, const Arguments &arguments, int64_t clock,
           const std::vector<Offset<schema::Dispatch>> *layers = nullptr);
  Offset<schema::Dispatch> addDispatch(plan::DispatchOp op,
                                       func::FuncOp kernel);
  Offset<Vector<Offset<schema::Binary>>> addBinaries();

  const PlanVariant &variant;
  plan::ProgramOp program;
  Target target;
  const Backend &backend = Backend::of(target);
  flatbuffers::FlatBufferBuilder &builder;
  WeightSection &weights;
  DenseMap<Value, Place> places;
  DenseMap<Value, uint32_t> tensorNumbers;
  SymbolTableCollection symbols;
  std::vector<Offset<schema::Image>> images;
  std::vector<Offset<schema::Kernel>> kernels;
  llvm::StringMap<uint32_t> kernelNumbers;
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
  } contents;
};
} // namespace

template <typename Op>
std::vector<Offset<schema::Port>> PlanWriter::addPorts(Space space) {
  std::vector<Offset<schema::Port>> ports;
  for (Op op : program.getOps<Op>()) {
    places[op] = {space, std::ssize(ports)};
    auto type = cast<ShapedType>(op.getTensor());
    auto name = builder.CreateString(op.getName().str());
    auto shape = builder.CreateVector(type.getShape().vec());
    ports.push_back(schema::CreatePort(
        builder, name, getDataType(type.getElementType()), shape));
  }
  return ports;
}

int64_t PlanWriter::addImage(kernel::ImageType type, int64_t dataOffset) {
  images.push_back(
      schema::CreateImage(builder, type.getWidth(), type.getHeight(),
                          getDataType(type.getElementType()), dataOffset));
  return std::ssize(images) - 1;
}

template <typename MemoryType>
void PlanWriter::placeWeights() {
  for (plan::WeightsOp op : program.getOps<plan::WeightsOp>()) {
    if (!isa<MemoryType>(op.getType()))
      continue;
    int64_t offset = weights.add(op.getValue());
    auto image = dyn_cast<kernel::ImageType>(op.getType());
    places[op] = image ? Place{Space::Image, addImage(image, offset)}
                       : Place{Space::Weights, 0, offset};
  }
}

void PlanWriter::placeScratch() {
  DenseMap<int64_t, int64_t> pool;
  for (plan::AllocOp op : program.getOps<plan::AllocOp>()) {
    auto place = static_cast<int64_t>(op.getPlace().value_or(0));
    auto image = dyn_cast<kernel::ImageType>(op.getType());
    if (image && !pool.contains(place))
      pool[place] = addImage(image, -1);
    places[op] = image ? Place{Space::Image, pool[place]}
                       : Place{Space::Arena, 0, place};
  }
}

LogicalResult PlanWriter::addKernels() {
  for (auto kernel : program->getBlock()->getOps<func::FuncOp>()) {
    FailureOr<std::string> text = backend.printKernel(kernel, target, needs);
    if (failed(text))
      return failure();
    FailureOr<KernelLimits> limits = backend.measure(kernel, target);
    if (failed(limits))
      return failure();
    kernelNumbers[kernel.getSymName()] = kernels.size();
    kernels.push_back(schema::CreateKernelDirect(
        builder, kernel.getSymName().str().c_str(), text->c_str(),
        kernel::getWorkgroupSize(kernel), limits->localBytes,
        limits->storageBlocks, limits->needsInt64));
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
                     const std::vector<Offset<schema::Dispatch>> *layers) {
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
      op.getPrecision().empty() ? nullptr : op.getPrecision().str().c_str());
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
  uint32_t number = kernelNumbers.at(op.getKernel());
  if (!isMerged)
    return describe(op, number, arguments, 0);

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

LogicalResult PlanWriter::addContents() {
  contents.inputs = builder.CreateVector(addPorts<plan::InputOp>(Space::Input));
  contents.outputs =
      builder.CreateVector(addPorts<plan::OutputOp>(Space::Output));
  placeScratch();
  if (failed(addKernels()))
    return failure();
  std::vector<Offset<schema::Dispatch>> dispatches;
  for (plan::DispatchOp op : program.getOps<plan::DispatchOp>()) {
    auto kernel =
        symbols.lookupNearestSymbolFrom<func::FuncOp>(op, op.getKernelAttr());
    auto memories = llvm::map_to_vector(
        op.getMemories(), [&](Value memory) { return places.at(memory); });
    if (failed(backend.checkDispatch(op, kernel, memories, target)))
      return failure();
    dispatches.push_back(addDispatch(op, kernel));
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
      contents.images, contents.dispatches, program.getArenaBytes().value_or(0),
      weightsOffset, weights.getBytes(), bufferBytes, peakFlops,
      target.bandwidthGBs * 1e9, contents.binaries, variants, backend.id);
}

LogicalResult convc::writeVariants(ArrayRef<PlanVariant> variants,
                                   raw_ostream &os) {
  flatbuffers::FlatBufferBuilder builder;
  WeightSection weights(/*shareEqual=*/variants.size() > 1);
  std::deque<PlanWriter> writers;
  for (const PlanVariant &variant : variants) {
    ModuleOp module = variant.module;
    auto programs = module.getOps<plan::ProgramOp>();
    if (!llvm::hasSingleElement(programs) ||
        !(*programs.begin()).getArenaBytes())
      return module.emitError(
          "expected one plan.program, with its memory planned");
    FailureOr<Target> target = Target::of(module);
    if (failed(target))
      return failure();
    writers.emplace_back(variant, *programs.begin(), *target, builder, weights);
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
  return writeVariants(PlanVariant{module}, os);
}
