//===- Options.cpp - A session's options for the provider -----------------===//

#include "Options.h"

#include <dlfcn.h>

#include <algorithm>
#include <charconv>
#include <filesystem>
#include <sstream>

using namespace convc::ort;

/// How ONNX Runtime marks this provider's among a session's options.
static constexpr std::string_view kPrefix = "ep.convcexecutionprovider.";

static std::string findCompiler() {
  Dl_info library{};
  dladdr(&kPrefix, &library);
  std::error_code ignored;
  return std::filesystem::canonical(library.dli_fname, ignored)
             .parent_path()
             .parent_path() /
         "bin/convc";
}

static uint64_t parseCount(const std::string &name, const std::string &text) {
  uint64_t count = 0;
  const char *end = text.data() + text.size();
  if (std::from_chars(text.data(), end, count).ptr != end || count == 0)
    throw std::invalid_argument(
        "the option " + name + " takes a positive integer, not '" + text + "'");
  return count;
}

Options::Options(Ort::ConstSessionOptions session) : compiler(findCompiler()) {
  OrtKeyValuePairs *entries = nullptr;
  Ort::ThrowOnError(
      Ort::GetApi().GetSessionOptionsConfigEntries(session, &entries));
  for (const auto &[key, value] :
       Ort::KeyValuePairs(entries).GetKeyValuePairs())
    if (key.starts_with(kPrefix))
      given[key.substr(kPrefix.size())] = value;
    else if (key.starts_with("session.") && key != "session.load_model_format")
      inherited[key] = value;

  if (session.GetConfigEntryOrDefault("ep.context_enable", "0") == "1")
    throw std::invalid_argument("convc keeps plans in its cache, and writes no "
                                "context models; leave out ep.context_enable");

  for (const auto &[name, value] : given) {
    if (name == "compiler") {
      compiler = value;
    } else if (name == "cache_dir") {
      cacheDir = value;
    } else if (name == "cache_bytes") {
      cacheBytes = parseCount(name, value);
    } else if (name == "max_shapes") {
      maxShapes = parseCount(name, value);
    } else if (name == kNestedOption) {
      isNested = true;
    } else {
      std::string flag = "--" + name + "=";
      std::ranges::replace(flag, '_', '-');
      std::istringstream lines(value);
      for (std::string line; std::getline(lines, line);)
        flags.push_back(flag + line);
    }
  }
}
