//===- Text.cpp - Text files that users edit ------------------------------===//

#include "convc/Support/Text.h"

#include "convc/Support/Diagnostics.h"
#include "convc/Support/Limits.h"

using namespace convc;
namespace json = llvm::json;

Expected<json::Object> convc::parseJSONObject(StringRef text) {
  text = dropByteOrderMark(text);
  if (text.trim().empty())
    return makeError("the file is empty; expected a JSON object");
  if (llvm::Error error = checkNesting(text))
    return error;
  Expected<json::Value> value = json::parse(text);
  if (!value)
    return makeError("not valid JSON: {0}; JSON is UTF-8, and has no comments, "
                     "trailing commas or NaN",
                     toString(value.takeError()));
  if (json::Object *object = value->getAsObject())
    return std::move(*object);
  return makeError("expected a JSON object");
}
