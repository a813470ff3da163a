//===- Tensor.cpp - ONNX's data types and stored tensors ------------------===//

#include "Tensor.h"

#include "convc/Support/Diagnostics.h"
#include "convc/Support/Limits.h"

using namespace convc;
using namespace convc::onnx;
using graph::HostTensor;

//===----------------------------------------------------------------------===//
// DataType
//===----------------------------------------------------------------------===//

// The types below a byte are newer than the schema, so they go by number.
static constexpr DataType kDataTypes[] = {
    {TensorProto::FLOAT, "float32", DataType::Float, 32},
    {TensorProto::UINT8, "uint8", DataType::Unsigned, 8},
    {TensorProto::INT8, "int8", DataType::Signed, 8},
    {TensorProto::UINT16, "uint16", DataType::Unsigned, 16},
    {TensorProto::INT16, "int16", DataType::Signed, 16},
    {TensorProto::INT32, "int32", DataType::Signed, 32},
    {TensorProto::INT64, "int64", DataType::Signed, 64},
    {TensorProto::BOOL, "bool", DataType::Unsigned, 8},
    {TensorProto::FLOAT16, "float16", DataType::Float, 16},
    {TensorProto::DOUBLE, "float64", DataType::Float, 64},
    {TensorProto::UINT32, "uint32", DataType::Unsigned, 32},
    {TensorProto::UINT64, "uint64", DataType::Unsigned, 64},
    {TensorProto::BFLOAT16, "bfloat16", DataType::Float, 16},
    {21, "uint4", DataType::Unsigned, 4},
    {22, "int4", DataType::Signed, 4},
    {25, "uint2", DataType::Unsigned, 2},
    {26, "int2", DataType::Signed, 2},
};

Expected<DataType> DataType::get(int64_t code) {
  const DataType *type = std::ranges::find(kDataTypes, code, &DataType::code);
  if (type != std::end(kDataTypes))
    return *type;
  return makeError("ONNX data type {0} is not supported; export the model "
                   "without strings, complex "
                   "numbers or floats below 16 bits",
                   code);
}

DataType DataType::of(Type element) {
  return *llvm::find_if(kDataTypes, [&](const DataType &type) {
    return type.getExactType(element.getContext()) == element;
  });
}

Type DataType::getHeldType(MLIRContext *context) const {
  mlir::Builder builder(context);
  if (kind == Float)
    return builder.getF32Type();
  if (bits <= 8)
    return kind == Signed ? builder.getI8Type()
                          : builder.getIntegerType(8, /*isSigned=*/false);
  bool fits32 = kind == Signed ? bits <= 32 : bits < 32;
  return builder.getIntegerType(fits32 ? 32 : 64);
}

Type DataType::getExactType(MLIRContext *context) const {
  if (code == TensorProto::FLOAT16)
    return mlir::Float16Type::get(context);
  Type held = getHeldType(context);
  bool isExact = held.getIntOrFloatBitWidth() == bits &&
                 held.isUnsignedInteger() == (kind == Unsigned);
  return isExact ? held : nullptr;
}

//===----------------------------------------------------------------------===//
// Elements
//===----------------------------------------------------------------------===//

/// Returns the low `width` bytes of each number of a repeated field.
template <typename Field>
static std::string packField(const Field &field, int64_t width) {
  static_assert(std::endian::native == std::endian::little);
  std::string bytes;
  bytes.reserve(field.size() * width);
  for (const auto &number : field)
    bytes.append(reinterpret_cast<const char *>(&number), width);
  return bytes;
}

/// Returns the data of `proto` in the form of `raw_data`.
static std::string takeBytes(TensorProto &proto, const DataType &type) {
  if (!proto.raw_data().empty())
    return std::move(*proto.mutable_raw_data());
  int64_t width = ceilDiv(type.bits, 8);
  switch (type.code) {
  case TensorProto::FLOAT:
    return packField(proto.float_data(), width);
  case TensorProto::DOUBLE:
    return packField(proto.double_data(), width);
  case TensorProto::INT64:
    return packField(proto.int64_data(), width);
  case TensorProto::UINT32:
  case TensorProto::UINT64:
    return packField(proto.uint64_data(), width);
  case TensorProto::BOOL:
    for (int32_t &number : *proto.mutable_int32_data())
      number = number != 0 ? 1 : 0;
    [[fallthrough]];
  default:
    return packField(proto.int32_data(), width);
  }
}

uint64_t convc::onnx::unpack(StringRef bytes, int64_t index, int64_t bits) {
  uint64_t word = 0;
  std::memcpy(&word, bytes.data() + index * bits / 8, ceilDiv(bits, 8));
  return (word >> (index * bits % 8)) & llvm::maskTrailingOnes<uint64_t>(bits);
}

static double decodeFloat(uint64_t word, const DataType &type) {
  switch (type.code) {
  case TensorProto::FLOAT16:
    return std::bit_cast<_Float16>(static_cast<uint16_t>(word));
  case TensorProto::BFLOAT16:
    return std::bit_cast<float>(static_cast<uint32_t>(word << 16));
  default:
    return std::bit_cast<double>(word);
  }
}

Expected<HostTensor> convc::onnx::takeTensor(TensorProto &proto,
                                             StringRef modelPath,
                                             MLIRContext *context) {
  Expected<DataType> type = DataType::get(proto.data_type());
  if (!type)
    return type.takeError();
  Shape shape(proto.dims().begin(), proto.dims().end());
  if (llvm::Error error = checkShape(shape))
    return error;

  int64_t count = countElements(shape), size = ceilDiv(count * type->bits, 8);
  Expected<std::string> bytes = proto.data_location() == TensorProto::EXTERNAL
                                    ? readExternalData(proto, modelPath, size)
                                    : takeBytes(proto, *type);
  if (!bytes)
    return bytes.takeError();
  if (std::ssize(*bytes) != size)
    return makeError("expected {0} bytes for {1} of shape {2}, found {3}", size,
                     type->name, formatShape(shape), bytes->size());

  if (type->code == TensorProto::BOOL)
    for (char &byte : *bytes)
      byte = byte != 0 ? 1 : 0;
  Type held = type->getHeldType(context);
  if (held == type->getExactType(context))
    return HostTensor(shape, held, std::move(*bytes));
  HostTensor tensor(shape, held);
  for (int64_t i = 0; i < count; ++i) {
    uint64_t word = unpack(*bytes, i, type->bits);
    if (type->kind == DataType::Float)
      tensor.set(i, decodeFloat(word, *type));
    else if (type->kind == DataType::Signed)
      tensor.setInteger(i, llvm::SignExtend64(word, type->bits));
    else
      tensor.setInteger(i, std::min<uint64_t>(word, INT64_MAX));
  }
  return tensor;
}

std::optional<double> convc::onnx::getSingleDouble(const TensorProto &proto) {
  if (proto.data_type() != TensorProto::DOUBLE)
    return std::nullopt;
  if (proto.raw_data().size() == sizeof(double))
    return std::bit_cast<double>(unpack(proto.raw_data(), 0, 64));
  if (proto.double_data_size() == 1)
    return proto.double_data(0);
  return std::nullopt;
}
