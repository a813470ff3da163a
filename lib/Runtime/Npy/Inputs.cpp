//===- Inputs.cpp - Matching --input files to a plan's inputs -------------===//

#include "Error.h"
#include "Npy/Header.h"
#include "convc/Runtime/Handles.h"
#include "convc/Runtime/Npy.h"
#include "convc/Runtime/System.h"

#include <algorithm>
#include <filesystem>
#include <fstream>
#include <optional>

using namespace convc;
using namespace convc::runtime;

[[noreturn]] static void refuse(const convc_plan *plan, std::string message) {
  message += "; give each of these once, as --input [NAME=]FILE.npy:";
  for (size_t i = 0; const convc_port *port = convc_plan_input(plan, i); ++i)
    message += concat("\n  ", port->name, ": ", describeType(*port));
  fail(CONVC_INVALID_ARGUMENT, message);
}

/// Returns the input that `argument` names. Names and paths may both contain
/// '=', so the longest name wins.
static std::optional<size_t> findNamed(const convc_plan *plan,
                                       const std::string &argument) {
  std::optional<size_t> found;
  size_t longest = 0;
  for (size_t i = 0; const convc_port *port = convc_plan_input(plan, i); ++i) {
    std::string prefix = std::string(port->name) + "=";
    if (argument.starts_with(prefix) && prefix.size() > longest) {
      found = i;
      longest = prefix.size();
    }
  }
  return found;
}

/// Returns a path for each input. Unnamed files take what the named ones leave.
static std::vector<std::string>
assignFiles(const convc_plan *plan, const std::vector<std::string> &arguments) {
  std::vector<std::string> paths(convc_plan_input_count(plan)), unnamed;
  for (const std::string &argument : arguments) {
    if (std::optional<size_t> index = findNamed(plan, argument)) {
      std::string name = convc_plan_input(plan, *index)->name;
      if (!paths[*index].empty())
        refuse(plan, "input '" + name + "' is given twice");
      paths[*index] = argument.substr(name.size() + 1);
      continue;
    }
    size_t equals = argument.find('=');
    std::error_code ignored;
    if (equals != std::string::npos &&
        !std::filesystem::exists(toPath(argument), ignored))
      refuse(plan, "there is no input '" + argument.substr(0, equals) + "'");
    unnamed.push_back(argument);
  }

  auto findGap = [&] { return std::ranges::find(paths, std::string()); };
  for (const std::string &path : unnamed) {
    auto gap = findGap();
    if (gap == paths.end())
      refuse(plan, "no input is left for '" + path + "'");
    *gap = path;
  }
  if (auto gap = findGap(); gap != paths.end())
    refuse(plan,
           concat("input '", convc_plan_input(plan, gap - paths.begin())->name,
                  "' is missing"));
  return paths;
}

bool runtime::readInputs(const convc_plan *plan,
                         const std::vector<std::string> &arguments,
                         bool allowRandom, std::vector<Input> &inputs,
                         std::string &error) noexcept {
  bool isRandom = allowRandom && arguments.empty();
  std::vector<std::string> paths;
  bool succeeded = npy::capture(error, [&] {
    inputs.resize(convc_plan_input_count(plan));
    if (!isRandom)
      paths = assignFiles(plan, arguments);
  });
  for (size_t i = 0; succeeded && i < inputs.size(); ++i) {
    const convc_port &port = *convc_plan_input(plan, i);
    auto &[shape, data] = inputs[i];
    shape = npy::getShape(port);
    succeeded = isRandom ? fillRandom(port, /*seed=*/i, data, error)
                         : readNpy(paths[i], port, data, error, &shape);
  }
  return succeeded;
}

/// Returns nothing if a file is not an array. `readInputs` will then say why.
static std::optional<std::vector<npy::Shape>>
readShapes(const std::vector<std::string> &paths) {
  std::vector<npy::Shape> shapes;
  for (const std::string &path : paths) {
    std::error_code ignored;
    if (std::filesystem::is_other(toPath(path), ignored))
      fail(CONVC_INVALID_ARGUMENT, "'", path,
           "' can be read only once, so its shape cannot "
           "choose among the plan's; give --variant");
    if (std::string error; !readNpyShape(path, shapes.emplace_back(), error))
      return std::nullopt;
  }
  return shapes;
}

/// Returns whether `plan` takes `shapes` but for the order of their axes.
static bool takesPermuted(const convc_plan *plan,
                          const std::vector<npy::Shape> &shapes) {
  for (size_t i = 0; i < shapes.size(); ++i)
    if (!std::ranges::is_permutation(npy::getShape(*convc_plan_input(plan, i)),
                                     shapes[i]))
      return false;
  return true;
}

static size_t matchVariant(const convc_plan *plan,
                           const std::vector<npy::Shape> &shapes) {
  std::vector<convc_shape> views;
  views.reserve(shapes.size());
  for (const npy::Shape &shape : shapes)
    views.push_back({shape.size(), shape.data()});
  size_t index = 0;
  if (convc_plan_find_variant(plan, views.data(), views.size(), &index) ==
      CONVC_OK)
    return index;

  // Reading the inputs for a near miss will say how to transpose them.
  std::string choices = convc_last_error();
  for (index = 0; index < convc_plan_variant_count(plan); ++index) {
    convc_plan *variant = nullptr;
    if (convc_plan_variant(plan, index, &variant) == CONVC_OK &&
        takesPermuted(PlanPtr(variant).get(), shapes))
      return index;
  }
  fail(CONVC_INVALID_ARGUMENT, choices);
}

bool runtime::findVariant(const convc_plan *plan,
                          const std::vector<std::string> &arguments,
                          size_t &index, std::string &error) noexcept {
  index = 0;
  return npy::capture(error, [&] {
    if (convc_plan_variant_count(plan) == 1 || arguments.empty())
      return;
    if (auto shapes = readShapes(assignFiles(plan, arguments)))
      index = matchVariant(plan, *shapes);
  });
}
