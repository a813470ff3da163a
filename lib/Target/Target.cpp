//===- Target.cpp - What a device can do, and how fast --------------------===//

#include "convc/Target/Target.h"

#include "convc/Support/Diagnostics.h"
#include "convc/Support/Text.h"

#include "llvm/ADT/StringExtras.h"
#include "llvm/Support/MemoryBuffer.h"

using namespace convc;
namespace json = llvm::json;

/// The name and the JSON of each built-in target.
static constexpr std::pair<llvm::StringLiteral, llvm::StringLiteral>
    kProfiles[] = {
#include "convc/Target/Profiles.inc"
};

/// Calls `visit(key, field, limits...)` for each field. A number's limits are
/// its range, a string's its choices, and a fragment's its axes.
template <typename T, typename Visit>
static void visitFields(T &target, Visit visit) {
  using Choices = std::initializer_list<StringRef>;
  visit("name", target.name, Choices{});
  visit("backend", target.backend, Choices{});
  visit("max_workgroup_size", target.maxWorkgroupSize, 16, 1e6);
  visit("local_memory_bytes", target.localMemoryBytes, 4096, 1e9);
  visit("max_image_size", target.maxImageSize, 0, 1e9);
  visit("max_image_reads", target.maxImageReads, 1, 1e9);
  visit("constant_bytes", target.constantBytes, 0, 65536);
  visit("half_arithmetic", target.halfArithmetic);
  visit("int64", target.int64);
  visit("subgroups", target.subgroups, Choices{"", "intel", "khr", "emulated"});
  visit("dot_product", target.dotProduct,
        Choices{"", "arm", "khr", "nvidia", "qcom", "emulated"});
  Choices providers = {"", "nvidia", "emulated"};
  visit("async_copy", target.asyncCopy, providers);
  visit("packed_halves", target.packedHalves, providers);
  visit("prefetch", target.prefetch, providers);
  visit("counters", target.counters, providers);
  visit("matrix_unit", target.matrixUnit,
        Choices{"", "nvidia", "dpas", "mfma", "wmma", "emulated"});
  visit("matrix_sums", target.matrixSums, "mn");
  visit("matrix_inputs", target.matrixInputs, "mk");
  visit("matrix_weights", target.matrixWeights, "nk");
  visit("matrix_warpgroups", target.matrixWarpgroups);
  visit("bulk_copies", target.bulkCopies);
  visit("matrix_local_bytes", target.matrixLocalBytes, 0, 1e9);
  visit("max_storage_blocks", target.maxStorageBlocks, 4, 1e6);
  visit("max_block_bytes", target.maxBlockBytes, 4096, 1e12);
  visit("layout", target.layout, Choices{"nchw", "nhwc", "nc4hw4", "nc16hw16"});
  visit("storage", target.storage, Choices{"buffer", "image"});
  visit("portable", target.portable);
  visit("staging", target.staging);
  visit("round_by_adding", target.roundByAdding);
  visit("fused_multiply_add", target.fusedMultiplyAdd);
  visit("driver_unrolls", target.driverUnrolls);
  visit("conditional_barriers", target.conditionalBarriers);
  visit("max_accumulators", target.maxAccumulators, 4, 256);
  visit("max_registers", target.maxRegisters, 0, 1e6);
  visit("max_scratch_bytes", target.maxScratchBytes, 1, 2e9);
  visit("max_launch_multiplies", target.maxLaunchMultiplies, 0, 1e18);
  visit("max_launch_layers", target.maxLaunchLayers, 1, 64);
  visit("prefetch_bytes", target.prefetchBytes, 0, 1e12);
  visit("compute_units", target.computeUnits, 1, 1e6);
  visit("lanes_per_unit", target.lanesPerUnit, 1, 1e6);
  visit("wave_size", target.waveSize, 1, 1024);
  visit("registers_per_unit", target.registersPerUnit, 1, 1e9);
  visit("local_bytes_per_unit", target.localBytesPerUnit, 1, 1e9);
  visit("shader_bytes_per_unit", target.shaderBytesPerUnit, 0, 1e9);
  visit("memory_latency_cycles", target.memoryLatencyCycles, 0, 1e6);
  visit("clock_ghz", target.clockGHz, 0.001, 1e3);
  visit("bandwidth_gb_s", target.bandwidthGBs, 0.001, 1e9);
  visit("launch_microseconds", target.launchMicroseconds, 0, 1e9);
  visit("jitter", target.jitter, 0, 100);
  visit("costs", target.costs);
  visit("persistent_costs", target.persistentCosts);
}

// Each returns what `value` should have been, or an empty string.
static std::string readField(const json::Value &value, bool &field) {
  field = value.getAsBoolean().value_or(false);
  return value.getAsBoolean() ? "" : "true or false";
}

template <typename Number>
static std::string readField(const json::Value &value, Number &field,
                             double low, double high) {
  double number = value.getAsNumber().value_or(NAN);
  if (std::isnan(number) || number < low || number > high ||
      (std::is_integral_v<Number> && number != std::floor(number)))
    return llvm::formatv("{0} from {1} to {2}",
                         std::is_integral_v<Number> ? "an integer" : "a number",
                         json::Value(low), json::Value(high));
  field = static_cast<Number>(number);
  return "";
}

static std::string readField(const json::Value &value, std::string &field,
                             ArrayRef<StringRef> choices) {
  std::optional<StringRef> text = value.getAsString();
  field = text.value_or("");
  if (choices.empty())
    return text ? "" : "a string";
  if (text && llvm::is_contained(choices, *text))
    return "";
  return "one of \"" + llvm::join(choices, "\", \"") + "\"";
}

static std::string readField(const json::Value &value, FragmentLayout &field,
                             StringRef axes) {
  std::optional<FragmentLayout> layout =
      FragmentLayout::parse(value.getAsString().value_or(""), axes);
  field = layout.value_or(field);
  return layout ? ""
                : llvm::formatv("digits along {0} and {1}, such as \"{2}\"",
                                axes[0], axes[1], field.getText())
                      .str();
}

/// The coefficients that `value` leaves out stay as they are.
static std::string readField(const json::Value &value, Costs &field) {
  constexpr double kLeast = 1e-9, kMost = 1e9;
  const json::Object *object = value.getAsObject();
  if (!object)
    return "an object";
  for (const auto &[name, number] : *object) {
    double cost = 0;
    if (std::string expected = readField(number, cost, kLeast, kMost);
        !expected.empty())
      return "an object in which \"" + name.str() + "\" is " + expected;
    field.set(name, cost);
  }
  return "";
}

namespace convc {
static json::Value toJSON(const Costs &costs) {
  json::Object object;
  for (const auto &[name, cost] : costs.getAll())
    object[name] = cost;
  return object;
}
} // namespace convc

bool Target::canMerge(bool usesMatrixUnit) const {
  bool isVendorsAlready = usesMatrixUnit && counters == matrixUnit;
  return !counters.empty() &&
         (counters == "emulated" || !portable || isVendorsAlready);
}

Target Target::getPersistent() const {
  // To meet at a counter takes about this share of a launch.
  constexpr double kLaunchShare = 0.25;
  Target merged = *this;
  merged.isPersistent = true;
  merged.launchMicroseconds *= kLaunchShare;
  for (const auto &[key, cost] : persistentCosts.getAll())
    merged.costs.set(key, cost);
  return merged;
}

Expected<Target> Target::getBuiltIn(StringRef name) {
  for (auto [known, text] : kProfiles)
    if (known == name)
      return Target::parse(text);
  return makeError("unknown target '{0}'; use native, a .json profile, or one "
                   "of {1}",
                   name, llvm::join(llvm::make_first_range(kProfiles), ", "));
}

/// Returns `target` with the `fields` of a profile.
static Expected<Target> readFields(Target target, json::Object fields) {
  std::string problem;
  visitFields(target, [&](StringRef key, auto &field, auto... limits) {
    const json::Value *found = fields.get(key);
    if (!found)
      return;
    std::string expected = readField(*found, field, limits...);
    if (!expected.empty())
      problem = llvm::formatv("expected \"{0}\" to be {1}, found {2}", key,
                              expected, *found);
    fields.erase(key);
  });
  if (!problem.empty())
    return llvm::createStringError(problem);
  if (!fields.empty())
    return makeError("unknown field \"{0}\"", fields.begin()->first.str());
  return target;
}

const Target &Target::getGeneric() {
  static const Target generic = cantFail(
      readFields(Target(), cantFail(parseJSONObject(kProfiles[0].second))));
  return generic;
}

static std::array<StringRef, 3> getFragments(const Target &target) {
  return {target.matrixSums.getText(), target.matrixInputs.getText(),
          target.matrixWeights.getText()};
}

/// The sums, inputs and weights that each file of kernels/ multiplies.
static constexpr std::pair<StringRef, std::array<StringRef, 3>> kFragments[] = {
    {"nvidia", {"N2 n4 m8 M2", "k4 m8 M2 K2", "k4 n8 K2"}},
    {"dpas", {"m8 N8", "m8 K8", "k8 N8"}},
    {"mfma", {"m16 N4 n4", "m16 K2 k4", "n16 K2 k4"}},
    {"wmma", {"m16 n2 N8", "m16 r2 K8", "n16 r2 K8"}}};

bool Target::loadsMatrices() const {
  return getFragments(*this) == kFragments[0].second;
}

static llvm::Error checkFragments(const Target &target) {
  if (!fitTogether(target.matrixSums, target.matrixInputs,
                   target.matrixWeights))
    return makeError(
        "expected \"matrix_sums\", \"matrix_inputs\" and \"matrix_weights\" to "
        "agree on m, n, k and the number of lanes");
  for (auto [unit, fragments] : kFragments)
    if (unit == target.matrixUnit && fragments != getFragments(target))
      return makeError("the \"matrix_unit\" \"{0}\" has only the fragments "
                       "\"{1}\"",
                       unit, llvm::join(fragments, "\", \""));
  if (target.matrixWarpgroups && !target.matrixUnit.empty() &&
      !target.loadsMatrices())
    return makeError("\"matrix_warpgroups\" need the default fragments");
  return llvm::Error::success();
}

Expected<Target> Target::with(json::Object fields) const {
  Expected<Target> target = readFields(*this, std::move(fields));
  if (target)
    if (llvm::Error error = checkFragments(*target))
      return error;
  return target;
}

/// In the profiles of convc 0.1, "matrix_unit" also stands for four other
/// fields. So it sets those that `profile` leaves out.
static void addImpliedFields(json::Object &profile) {
  std::optional<StringRef> given = profile.getString("matrix_unit");
  if (!given || !llvm::is_contained({"", "nvidia", "emulated"}, *given))
    return;
  std::string unit = given->str();
  for (StringRef key : {"async_copy", "packed_halves", "prefetch"})
    profile.try_emplace(key, unit);
  profile.try_emplace("round_by_adding", !unit.empty());
}

Expected<Target> Target::parse(StringRef text) {
  Expected<json::Object> object = parseJSONObject(text);
  if (!object)
    return object.takeError();
  const json::Value *name = object->get("base");
  if (name && !name->getAsString())
    return makeError("expected \"base\" to be a target's name, found {0}",
                     *name);
  Expected<Target> base =
      name ? getBuiltIn(*name->getAsString()) : getGeneric();
  if (!base)
    return base;
  // `convc devices --json` and `convc report` write more beside a profile.
  for (StringRef key : {"base", "devices", "targets", "report"})
    object->erase(key);
  addImpliedFields(*object);
  return base->with(std::move(*object));
}

json::Object Target::toJSON() const {
  json::Object object;
  visitFields(*this, [&](StringRef key, const auto &field, auto...) {
    object[key] = field;
  });
  return object;
}

std::vector<Target> Target::getBuiltIn() {
  std::vector<Target> targets;
  for (auto [name, text] : kProfiles)
    targets.push_back(cantFail(parse(text)));
  return targets;
}

Expected<Target> Target::load(StringRef nameOrFile) {
  if (!nameOrFile.ends_with_insensitive(".json"))
    return getBuiltIn(nameOrFile);
  auto file = llvm::MemoryBuffer::getFile(nameOrFile);
  if (!file)
    return llvm::createFileError(nameOrFile, file.getError());
  Expected<Target> target = parse((*file)->getBuffer());
  if (!target)
    return llvm::createFileError(nameOrFile, target.takeError());
  return target;
}
