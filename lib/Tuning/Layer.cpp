//===- Layer.cpp - Names and checks of groups -----------------------------===//

#include "Candidates.h"

#include "llvm/ADT/StringExtras.h"
#include "llvm/Support/FormatVariadic.h"

using namespace convc;
using namespace convc::graph;
using namespace convc::tuning;

//===----------------------------------------------------------------------===//
// Keys
//===----------------------------------------------------------------------===//

static std::string describeWindow(const Window &window) {
  Window plain;
  std::string text = "window " + formatShape(window.size);
  if (window.strides != plain.strides)
    text += " strides " + formatShape(window.strides);
  if (window.pads != plain.pads)
    text += llvm::formatv(" pads {0:$[,]}", llvm::iterator_range(window.pads));
  if (window.dilations != plain.dilations)
    text += " dilations " + formatShape(window.dilations);
  return text;
}

static std::string describe(const Layer &layer) {
  const ConvShape &shape = layer.shape;
  std::string key = llvm::formatv(
      "{0}{1} {2}x{3}x{4}x{5} to {6} {7}", layer.isInteger ? 'i' : 'f',
      layer.elementBits, shape.batch, shape.inputChannels, shape.inputHeight,
      shape.inputWidth, shape.channels, describeWindow(shape.window));
  auto add = [&](bool applies, const Twine &words) {
    if (applies)
      key += (" " + words).str();
  };
  add(shape.groups != 1, "groups " + Twine(shape.groups));
  add(layer.kind != Layer::Convolution,
      layer.kind == Layer::Pool ? "pool" : "mean");
  add(layer.isQuantized, "weights int" + Twine(layer.weightBits));
  add(!layer.hasConstantWeights, "variable-weights");
  add(layer.planarInput, "planar-input");
  add(layer.planarOutput, "planar-output");
  add(layer.wantsImage, "image");
  add(layer.residuals > 0, "residuals " + Twine(layer.residuals));
  if (layer.inlined)
    key += " after " + describeWindow(*layer.inlined);
  add(layer.feedsEpilogue, "as residual");
  return key;
}

std::string tuning::getKey(const Group &group, StringRef algorithm) {
  std::string key = llvm::join(llvm::map_to_vector(group, describe), ", then ");
  return algorithm == "auto" ? key : key + " as " + algorithm.str();
}

//===----------------------------------------------------------------------===//
// Checks
//===----------------------------------------------------------------------===//

static StringRef whyNotFragments(const Schedule &schedule, bool isInteger,
                                 const Target &target) {
  const FragmentLayout &sums = target.matrixSums;
  if (schedule.getChannelWidth() % sums.countRegisters('n') != 0 ||
      schedule.tile.columns % sums.countRegisters('m') != 0 ||
      schedule.workgroup.channels % sums.countLanes('n') != 0 ||
      schedule.workgroup.pixels % sums.countLanes('m') != 0)
    return "its tile and its work-group are not whole fragments of the matrix "
           "unit";
  if (schedule.depth %
          (getMatrixDepth(isInteger, target) * schedule.workgroup.sum) !=
      0)
    return "its depth is not whole fragments of the matrix unit";
  return "";
}

StringRef tuning::whyUnsupported(const Schedule &schedule, bool isInteger,
                                 const Target &target) {
  if (schedule.workgroup.getSize() > target.maxWorkgroupSize)
    return "its work-group is too large";
  if (schedule.getLocalBytes(isInteger) >
      target.getLocalBytes(schedule.core == Core::Matrix))
    return "it needs too much local memory";
  if (schedule.half && !target.halfArithmetic)
    return "it needs half arithmetic";
  if (schedule.core == Core::Subgroup && target.subgroups.empty())
    return "it needs subgroups";
  if (schedule.core == Core::Dot && target.dotProduct.empty())
    return "it needs an integer dot product";
  if (schedule.usesWords() && target.matrixUnit.empty())
    return "it needs a matrix unit";
  return schedule.core == Core::Matrix
             ? whyNotFragments(schedule, isInteger, target)
             : "";
}

StringRef tuning::whyUnfit(const Group &group, const Recipe &recipe,
                           const Target &target) {
  if (std::ssize(recipe.schedules) !=
      std::ranges::count(group, Layer::Convolution, &Layer::kind))
    return "it has not one schedule for each convolution";
  const Schedule *schedule = recipe.schedules.begin();
  bool needsTiling = group.size() > 1;
  for (const Layer &layer : group) {
    if (layer.kind != Layer::Convolution)
      continue;
    for (StringRef why :
         {whyIllegal(layer.shape, layer.isInteger, *schedule),
          whyUnsupported(*schedule, layer.isInteger, target),
          recipe.items ? whyNotStage(layer.shape, *schedule, recipe.items)
                       : ""})
      if (!why.empty())
        return why;
    if (schedule->winograd && !layer.hasConstantWeights)
      return "Winograd needs constant weights";
    if (schedule->multipliesHalves() && layer.elementBits == 32)
      return "it multiplies in half precision";
    if (!schedule->resident && !readsGlobalInput(group, layer))
      return "a stage that reads a local tensor is resident";
    needsTiling |= schedule->resident && !schedule->winograd;
    ++schedule;
  }
  if (needsTiling && !recipe.items)
    return "it has stages but no tiling";
  std::optional<Staging> staging = getStaging(group, recipe, target);
  if (staging &&
      (staging->items > target.maxWorkgroupSize ||
       staging->tiles.localBytes > target.getLocalBytes(recipe.usesWords())))
    return "its tiles are too large";
  return "";
}
