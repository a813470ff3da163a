//===- ModelFile.cpp - A checked view of a file ---------------------------===//

#include "ModelFile.h"

#include "Sparsity.h"
#include "convc/Support/Diagnostics.h"

#include "llvm/ADT/StringExtras.h"
#include "llvm/Support/Endian.h"

using namespace convc;
using namespace convc::tflite;
using graph::HostTensor;
using schema::ElementType;

template <typename T>
static uint32_t sizeOf(const flatbuffers::Vector<T> *vector) {
  return vector ? vector->size() : 0;
}

//===----------------------------------------------------------------------===//
// Structure
//===----------------------------------------------------------------------===//

ModelFile::ModelFile(StringRef file, MLIRContext &context)
    : file(file), context(&context), model(schema::GetModel(file.data())) {}

Expected<ModelFile> ModelFile::open(StringRef file, MLIRContext &context) {
  if (file.substr(sizeof(flatbuffers::uoffset_t), 4) !=
      schema::ModelIdentifier())
    return makeError("not a TFLite model: expected the identifier '{0}'",
                     schema::ModelIdentifier());
  // A larger file keeps its weights behind the FlatBuffer.
  StringRef head = file.take_front(FLATBUFFERS_MAX_BUFFER_SIZE - 1);
  // A node takes several tables: its own, its options, tensors and buffers.
  flatbuffers::Verifier verifier(head.bytes_begin(), head.size(), kMaxNesting,
                                 /*_max_tables=*/100 * kMaxNodes);
  if (!schema::VerifyModelBuffer(verifier))
    return makeError("the TFLite model is truncated or corrupt; copy or export "
                     "it again");

  ModelFile result(file, context);
  if (result.model->version() != 3)
    return makeError("expected version 3 of the TFLite format, found {0}",
                     result.model->version());
  if (sizeOf(result.model->graphs()) == 0)
    return makeError("the model has no graph");
  return result.openGraph(0);
}

Expected<ModelFile> ModelFile::openGraph(int32_t index) const {
  if (index < 0 || std::cmp_greater_equal(index, sizeOf(model->graphs())))
    return makeError("it calls graph {0}, but the model has {1} graph(s)",
                     index, sizeOf(model->graphs()));
  ModelFile result(file, *context);
  result.graph = model->graphs()->Get(index);
  if (llvm::Error error =
          result.checkIndices(result.getInputs(), 0, "an input of the model"))
    return error;
  if (llvm::Error error =
          result.checkIndices(result.getOutputs(), 0, "an output of the model"))
    return error;
  if (llvm::Error error = result.readOperators())
    return error;
  return result;
}

static std::string getKind(const schema::OperatorCode &code) {
  // Old writers fill in only the narrow field, and new ones saturate it.
  auto builtin =
      std::max(code.code(), static_cast<schema::Builtin>(code.narrow_code()));
  if (builtin == schema::Builtin::CUSTOM && sizeOf(code.custom_name())) {
    // A name in capitals must not pass for a builtin's.
    std::string name = code.custom_name()->str();
    return llvm::any_of(name, llvm::isLower) ? name : "custom " + name;
  }
  StringRef name = schema::EnumNameBuiltin(builtin);
  return name.empty()
             ? "builtin " + std::to_string(llvm::to_underlying(builtin))
             : name.str();
}

llvm::Error ModelFile::readOperators() {
  if (llvm::Error error = checkNodeCount(sizeOf(graph->operators())))
    return error;
  size_t operands = 0;
  for (uint32_t i = 0; i < sizeOf(graph->operators()); ++i) {
    const schema::Operator *table = graph->operators()->Get(i);
    if (table->code() >= sizeOf(model->codes()))
      return makeError("operator {0} has the code index {1}, but the model has "
                       "{2} operator code(s)",
                       i, table->code(), sizeOf(model->codes()));
    Operator op{getKind(*model->codes()->Get(table->code())),
                toArray(table->inputs()), toArray(table->outputs()), table};
    // Tables can share a list, and so multiply the work that it makes.
    operands += op.inputs.size() + op.outputs.size();
    if (operands > file.size())
      return makeError("the TFLite model is corrupt: its operators have more "
                       "operands than the file has bytes");
    std::string place = llvm::formatv(" of operator {0} ({1})", i, op.kind);
    if (llvm::Error error = checkIndices(op.inputs, -1, "an input" + place))
      return error;
    if (llvm::Error error = checkIndices(op.outputs, 0, "an output" + place))
      return error;
    operators.push_back(std::move(op));
  }
  return llvm::Error::success();
}

llvm::Error ModelFile::checkIndices(ArrayRef<int32_t> indices, int32_t least,
                                    const Twine &what) const {
  for (int32_t index : indices)
    if (index < least || index >= countTensors())
      return makeError("{0} is tensor {1}, but the model has {2} tensor(s)",
                       what.str(), index, countTensors());
  return llvm::Error::success();
}

int32_t ModelFile::countTensors() const {
  return static_cast<int32_t>(sizeOf(graph->tensors()));
}

std::string ModelFile::getName(int32_t index) const {
  const flatbuffers::String *name = graph->tensors()->Get(index)->name();
  return sizeOf(name) ? name->str() : "tensor_" + std::to_string(index);
}

Location ModelFile::getLocation(const Operator &op) const {
  return getNodeLocation(
      context, op.outputs.empty() ? "" : getName(op.outputs.front()), op.kind);
}

//===----------------------------------------------------------------------===//
// Tensors
//===----------------------------------------------------------------------===//

static Expected<Type> convertType(ElementType type, mlir::Builder builder) {
  switch (type) {
  case ElementType::FLOAT32:
    return builder.getF32Type();
  case ElementType::FLOAT16:
    return builder.getF16Type();
  case ElementType::INT4:
  case ElementType::INT8:
    return builder.getI8Type();
  case ElementType::BOOL:
  case ElementType::UINT8:
    return builder.getIntegerType(8, /*isSigned=*/false);
  case ElementType::INT16:
  case ElementType::INT32:
    return builder.getI32Type();
  case ElementType::INT64:
    return builder.getI64Type();
  default:
    StringRef name = schema::EnumNameElementType(type);
    return makeError("its type, {0}, is not supported; export the model with "
                     "float, 8-bit or 16-bit tensors",
                     name.empty() ? std::to_string(llvm::to_underlying(type))
                                  : name.str());
  }
}

static Expected<Shape> readShape(const schema::Tensor &table) {
  Shape shape(toArray(table.shape()));
  if (llvm::Error error = checkRank(shape.size()))
    return error;
  ArrayRef<int32_t> signature = toArray(table.signature());
  for (auto [axis, length] : llvm::enumerate(shape))
    if (length < 0 || (signature.size() == shape.size() && signature[axis] < 0))
      length = mlir::ShapedType::kDynamic;
  return shape;
}

static llvm::Error readQuantization(const schema::Quantization &table,
                                    Tensor &tensor) {
  tensor.blocks = table.scheme_as_Blocks();
  if (tensor.blocks)
    return llvm::Error::success();
  if (table.scheme_type() != schema::Scheme::NONE)
    return makeError("custom quantisation is not supported; quantise per "
                     "tensor, per channel or by blocks");
  ArrayRef<float> scales = toArray(table.scales());
  // Plain integers may carry a table that is empty, or has a zero scale.
  if (scales.empty() || scales == ArrayRef(0.0f))
    return llvm::Error::success();

  Quantization &result = tensor.quantization.emplace();
  if (scales.size() > 1) {
    result.axis = table.axis();
    if (result.axis < 0 || result.axis >= std::ssize(tensor.shape) ||
        tensor.shape[result.axis] != std::ssize(scales))
      return makeError("its {0} scales do not match the length of axis {1}",
                       scales.size(), result.axis);
  }
  uint32_t count = sizeOf(table.zero_points());
  if (count > 1 && count != scales.size())
    return makeError("expected {0} zero point(s), found {1}", scales.size(),
                     count);
  int64_t codes = int64_t{1} << std::max<int64_t>(tensor.bits, 8);
  int64_t least = tensor.type.isUnsignedInteger() ? 0 : -codes / 2;
  for (auto [i, scale] : llvm::enumerate(scales)) {
    // The verifier lets 64-bit elements be aligned to only four bytes.
    int64_t zero = 0;
    if (count > 0)
      std::memcpy(&zero, table.zero_points()->Data() + i % count * sizeof(zero),
                  sizeof(zero));
    if (!std::isfinite(scale) || scale < 0)
      return makeError("expected a positive scale, found {0}", scale);
    if (zero < least || zero >= least + codes)
      return makeError("expected a zero point from {0} to {1}, found {2}",
                       least, least + codes - 1, zero);
    result.scales.push_back(scale);
    result.zeroPoints.push_back(static_cast<double>(zero));
  }
  return llvm::Error::success();
}

Expected<Tensor> ModelFile::getTensor(int32_t index) const {
  const schema::Tensor &table = *graph->tensors()->Get(index);
  if (isVariable(index))
    return makeError("it keeps state between runs, which is not supported");
  Tensor tensor{.isBoolean = table.type() == ElementType::BOOL};
  if (llvm::Error error = readShape(table).moveInto(tensor.shape))
    return error;
  if (llvm::Error error = convertType(table.type(), mlir::Builder(context))
                              .moveInto(tensor.type))
    return error;
  tensor.bits = table.type() == ElementType::INT4 ? 4
                : table.type() == ElementType::INT16
                    ? 16
                    : tensor.type.getIntOrFloatBitWidth();
  // The scale of a wider integer, a bias, follows from its operator's others.
  if (table.quantization() && tensor.type.isInteger() && tensor.bits <= 16 &&
      !tensor.isBoolean)
    if (llvm::Error error = readQuantization(*table.quantization(), tensor))
      return error;
  if (const schema::Blocks *blocks = tensor.blocks)
    if (llvm::Error error =
            checkIndices({blocks->scales(), std::max(blocks->zero_points(), 0)},
                         0, "a parameter of its blocks"))
      return error;
  return tensor;
}

Expected<StringRef> ModelFile::getBytes(const schema::Tensor &tensor) const {
  if (tensor.external_buffer() != 0)
    return makeError("its data is in another file, which is not supported; "
                     "export the model as one file");
  // By convention, buffer zero is empty.
  if (tensor.buffer() == 0)
    return StringRef();
  if (tensor.buffer() >= sizeOf(model->buffers()))
    return makeError("its data is buffer {0}, but the model has {1} buffer(s)",
                     tensor.buffer(), sizeOf(model->buffers()));
  const schema::Buffer &buffer = *model->buffers()->Get(tensor.buffer());
  if (buffer.offset() <= 1)
    return llvm::toStringRef(toArray(buffer.data()));
  if (buffer.offset() > file.size() ||
      buffer.size() > file.size() - buffer.offset())
    return makeError("its {0} bytes at offset {1} pass the end of the file, "
                     "which is truncated",
                     buffer.size(), buffer.offset());
  return file.substr(buffer.offset(), buffer.size());
}

/// Returns signed nibbles, of which each byte has the first at its low end, or
/// 16-bit integers, in the type that holds them.
static HostTensor widen(StringRef bytes, ArrayRef<int64_t> shape,
                        const Tensor &tensor) {
  HostTensor codes(shape, tensor.type);
  for (int64_t i : llvm::seq(codes.size()))
    codes.setInteger(
        i,
        tensor.bits == 4
            ? llvm::SignExtend64<4>(bytes.bytes_begin()[i / 2] >> (i % 2 * 4))
            : llvm::SignExtend64<16>(
                  llvm::support::endian::read16le(bytes.data() + 2 * i)));
  return codes;
}

Expected<HostTensor> ModelFile::getData(int32_t index) const {
  const schema::Tensor &table = *graph->tensors()->Get(index);
  Tensor tensor;
  StringRef bytes;
  if (llvm::Error error = getTensor(index).moveInto(tensor))
    return error;
  if (llvm::Error error = getBytes(table).moveInto(bytes))
    return error;

  Shape shape(toArray(table.shape()));
  if (llvm::Error error = checkShape(shape))
    return error;
  bool isNarrow = tensor.bits < tensor.type.getIntOrFloatBitWidth();
  if (table.sparsity() && isNarrow)
    return makeError("sparse {0}-bit data is not supported", tensor.bits);
  if (table.sparsity())
    return densify(*table.sparsity(), bytes, shape, tensor.type);

  int64_t count = countElements(shape);
  int64_t size = ceilDiv(count * tensor.bits, 8);
  if (bytes.empty() && count > 0)
    return makeError("it has no data, and no earlier operator computes it");
  if (std::ssize(bytes) != size)
    return makeError("expected {0} bytes for the shape {1}, found {2}", size,
                     formatShape(shape), bytes.size());
  return isNarrow ? widen(bytes, shape, tensor)
                  : HostTensor(shape, tensor.type, bytes.str());
}
