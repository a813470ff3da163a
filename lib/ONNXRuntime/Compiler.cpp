//===- Compiler.cpp - Plans from the cache, or from convc -----------------===//

#include "Compiler.h"

#include "ChildProcess.h"
#include "Model.h"
#include "convc/Runtime/Introspection.h"

#define XXH_INLINE_ALL
#include <xxhash.h>

#include <fstream>
#include <sstream>

using namespace convc;
using namespace convc::ort;
namespace fs = std::filesystem;

static constexpr uint64_t kRefusalCacheBytes = 1 << 20;
/// Ends a refusal in the cache, so that a part of one is no answer.
static constexpr char kEnd = '\0';

/// How the compiler's errors start to name a node, and a list of operators.
static constexpr std::string_view kNode = ": node '",
                                  kUnsupported = ": unsupported operator";

bool Refusal::namesNode(const std::string &name) const {
  std::string location = std::string(kNode) + name + "' (";
  std::istringstream lines(what());
  for (std::string line; std::getline(lines, line);)
    if (line.starts_with("error" + location))
      return true;
  return false;
}

/// Returns an empty string for a file that cannot be read.
static std::string readFile(const std::string &path) {
  std::ostringstream bytes;
  bytes << std::ifstream(path, std::ios::binary).rdbuf();
  return std::move(bytes).str();
}

static const char *getFolder(const Options &options) {
  return options.cacheDir ? options.cacheDir->c_str() : nullptr;
}

Compiler::Compiler(const Options &options, const Device &device,
                   Ort::Logger logger)
    : options(options), device(device), logger(logger),
      plans(getFolder(options), "plan", options.cacheBytes),
      refusals(getFolder(options), "refusal", kRefusalCacheBytes) {}

/// Describes the state of a file, or of those in a folder, if `path` is one.
static std::string getStamp(const fs::path &path) {
  std::error_code error;
  std::set<fs::path> files = {path};
  if (fs::is_directory(path, error))
    files = {fs::directory_iterator(path, error), {}};
  std::ostringstream stamp;
  for (const fs::path &file : files)
    if (fs::is_regular_file(file, error))
      stamp << fs::absolute(file) << fs::file_size(file, error) << ' '
            << fs::last_write_time(file, error).time_since_epoch().count();
  return stamp.str();
}

uint64_t Compiler::getKey(std::string_view body, std::string_view rest) const {
  uint64_t key = 0;
  auto add = [&](std::string_view bytes) {
    key = XXH3_64bits_withSeed(bytes.data(), bytes.size(), key);
  };
  const runtime::DeviceInfo &info = runtime::getInfo(device.get());
  for (std::string_view part : std::initializer_list<std::string_view>{
           body, rest, info.platform, info.name, info.version, info.driver})
    add(part);
  add(getStamp(options.compiler));
  for (const std::string &flag : options.flags) {
    add(flag);
    // These two name what the compiler itself writes.
    if (!flag.starts_with("--dump-dir=") &&
        !(flag.starts_with("--tuning-db=") && options.given.contains("tune")))
      add(getStamp(flag.substr(flag.find('=') + 1)));
  }
  return key;
}

Plan Compiler::compile(std::string_view body, std::string_view rest) const {
  uint64_t key = getKey(body, rest);
  // A plan that is not yet whole fails its checksum.
  if (convc_plan *plan = nullptr;
      convc_plan_load_file(plans.getPath(key).c_str(), &plan) == CONVC_OK) {
    plans.markUsed(key);
    return Plan(plan);
  }
  if (std::string errors = readFile(refusals.getPath(key));
      errors.ends_with(kEnd)) {
    refusals.markUsed(key);
    throw Refusal(errors);
  }
  return run(body, rest, key);
}

/// Leaves out the name of the `model`, which means nothing to the user.
static std::string readMessages(const std::string &log,
                                const std::string &model) {
  std::string text = readFile(log), name = model + ": ";
  for (size_t at = 0; (at = text.find(name, at)) != std::string::npos;)
    text.erase(at, name.size());
  text.erase(text.find_last_not_of('\n') + 1);
  return text;
}

Plan Compiler::run(std::string_view body, std::string_view rest,
                   uint64_t key) const {
  TemporaryFolder folder;
  std::string model = folder.getPath("subgraph.onnx"),
              plan = folder.getPath("plan"), output = folder.getPath("log");
  if (!(std::ofstream(model, std::ios::binary) << body << rest << std::flush))
    throw std::system_error(errno, std::generic_category(),
                            "cannot write '" + model + "'");

  std::vector<std::string> command = {options.compiler, "compile", model, "-o",
                                      plan};
  command.insert(command.end(), options.flags.begin(), options.flags.end());
  runProgram(std::move(command), output);

  std::string messages = readMessages(output, model);
  if (!fs::exists(plan)) {
    // A later process may have the memory or the disk that this one lacked.
    if (messages.find(kNode) != std::string::npos ||
        messages.find(kUnsupported) != std::string::npos)
      refusals.write(key, messages + kEnd);
    throw Refusal(messages);
  }
  if (!messages.empty())
    log(logger, ORT_LOGGING_LEVEL_WARNING, messages);
  if (plans.create())
    plans.write(key, readFile(plan));
  return Plan::fromFile(plan);
}

std::set<std::string>
Compiler::findUnsupported(std::set<std::string> operators) const {
  // With this one, a compiler that has taken the options always gives a list.
  operators.insert("convc.Absent");
  try {
    compile(writeProbe(operators));
    return {};
  } catch (const Refusal &refusal) {
    std::string_view errors = refusal.what();
    size_t list = errors.find(kUnsupported);
    if (list == std::string_view::npos)
      throw;
    std::erase_if(operators, [&](const std::string &kind) {
      return errors.find("'" + kind + "' (node", list) == errors.npos;
    });
    return operators;
  }
}
