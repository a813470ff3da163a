//===- Text.cpp - Text files that users edit ------------------------------===//

#include "convc/Support/Text.h"

#include "convc/Support/Diagnostics.h"
#include "convc/Support/Limits.h"

using namespace convc;
namespace json = llvm::json;

Expected<json::Object> convc::parseJSONObject(StringRef text) {
  if (llvm::Error error = checkNesting(text))
    return error;
  Expected<json::Value> value = json::parse(dropByteOrderMark(text));
  if (!value)
    return makeError("not valid JSON: {0}", toString(value.takeError()));
  if (json::Object *object = value->getAsObject())
    return std::move(*object);
  return makeError("expected a JSON object");
}
