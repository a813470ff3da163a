//===- InputValues.cpp - Reads the files of --input-value -----------------===//

#include "convc/Driver/Options.h"
#include "convc/Runtime/Npy.h"
#include "convc/Support/Diagnostics.h"
#include "convc/Support/Limits.h"

using namespace convc;

static convc_dtype getDType(Type element) {
  if (!element.isInteger())
    return element.isF16() ? CONVC_FLOAT16 : CONVC_FLOAT32;
  if (element.isInteger(8))
    return element.isUnsignedInteger() ? CONVC_UINT8 : CONVC_INT8;
  return element.isInteger(64) ? CONVC_INT64 : CONVC_INT32;
}

Expected<graph::HostTensor>
convc::readInputValue(const ImportOptions::InputValue &value, Type element) {
  std::vector<int64_t> shape;
  std::string message;
  if (!runtime::readNpyShape(value.text, shape, message))
    return makeError("cannot read {0} as {1}: {2}", quote(value.text),
                     quote(value.name), message);
  if (llvm::Error error = checkShape(shape))
    return makeError("{0}: {1}", quote(value.text), toString(std::move(error)));
  convc_port port = {value.name.c_str(), getDType(element), shape.size(),
                     shape.data(),
                     static_cast<size_t>(countElements(shape)) *
                         element.getIntOrFloatBitWidth() / 8};
  std::vector<uint8_t> data;
  if (!runtime::readNpy(value.text, port, data, message))
    return makeError("{0}", message);
  return graph::HostTensor(shape, element, {data.begin(), data.end()});
}
