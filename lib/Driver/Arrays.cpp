//===- Arrays.cpp - Host tensors at a model's ports -----------------------===//

#include "Arrays.h"

#include "convc/Driver/Options.h"
#include "convc/Runtime/Npy.h"
#include "convc/Support/Diagnostics.h"
#include "convc/Support/Limits.h"

using namespace convc;
using graph::HostTensor;

static convc_dtype getDType(Type element) {
  if (!element.isInteger())
    return element.isF16() ? CONVC_FLOAT16 : CONVC_FLOAT32;
  if (element.isInteger(8))
    return element.isUnsignedInteger() ? CONVC_UINT8 : CONVC_INT8;
  return element.isInteger(64) ? CONVC_INT64 : CONVC_INT32;
}

Expected<HostTensor> convc::readArray(const std::string &path,
                                      const std::string &name,
                                      RankedTensorType type,
                                      std::istream *file) {
  ArrayRef<int64_t> shape = type.getShape();
  convc_port port = {name.c_str(), getDType(type.getElementType()),
                     shape.size(), shape.data(),
                     static_cast<size_t>(type.getNumElements()) *
                         type.getElementTypeBitWidth() / 8};
  std::vector<uint8_t> data;
  std::string message;
  if (!(file ? runtime::readNpy(*file, path, port, data, message)
             : runtime::readNpy(path, port, data, message)))
    return makeError("{0}", message);
  return HostTensor(shape, type.getElementType(), {data.begin(), data.end()});
}

Expected<HostTensor>
convc::readInputValue(const ImportOptions::InputValue &value, Type element) {
  std::vector<int64_t> shape;
  std::string message;
  if (!runtime::readNpyShape(value.text, shape, message))
    return makeError("cannot read {0} as {1}: {2}", quote(value.text),
                     quote(value.name), message);
  if (llvm::Error error = checkShape(shape))
    return makeError("{0}: {1}", quote(value.text), toString(std::move(error)));
  return readArray(value.text, value.name,
                   RankedTensorType::get(shape, element));
}

double convc::getError(const HostTensor &found, const HostTensor &expected) {
  if (found.getShape() != expected.getShape() || expected.size() == 0)
    return found.getShape() == expected.getShape() ? 0 : HUGE_VAL;
  double difference = 0, norm = 0;
  for (int64_t i = 0, e = expected.size(); i < e; ++i) {
    double a = found.get(i), b = expected.get(i);
    if ((a == b && std::isinf(b)) || (std::isnan(a) && std::isnan(b)))
      continue;
    difference += (a - b) * (a - b);
    norm += b * b;
  }
  return std::sqrt(difference /
                   std::max(norm, 1e-4 * static_cast<double>(expected.size())));
}
