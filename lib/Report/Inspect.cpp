//===- Inspect.cpp - convc inspect ----------------------------------------===//

#include "Inspect.h"

#include "convc/Driver/Output.h"
#include "convc/Driver/RuntimeCalls.h"
#include "convc/Report/Commands.h"
#include "convc/Support/Extents.h"

#include "llvm/ADT/StringExtras.h"
#include "llvm/Support/FormatVariadic.h"
#include "llvm/Support/Path.h"

#include <map>

using namespace convc;
namespace json = llvm::json;
using llvm::formatv;
using Ports = std::vector<const schema::Port *>;
using Strings = flatbuffers::Vector<flatbuffers::Offset<flatbuffers::String>>;

std::string convc::getText(const flatbuffers::String *string) {
  return toUTF8({string->data(), string->size()});
}

/// Returns the size of the embedded binaries, by their device.
static std::map<std::string, size_t> measureBinaries(const schema::Plan &plan) {
  std::map<std::string, size_t> sizes;
  if (plan.binaries())
    for (const schema::Binary *binary : *plan.binaries())
      sizes[getText(binary->device())] += binary->data()->size();
  return sizes;
}

static Shape getShape(const schema::Port *port) {
  return {port->shape()->begin(), port->shape()->end()};
}

/// These leave out the runtime's own ports.
static Ports getInputs(const schema::Plan &plan) {
  return {plan.inputs()->begin(),
          plan.inputs()->begin() + runtime::countInputs(plan)};
}
static Ports getOutputs(const schema::Plan &plan) {
  return {plan.outputs()->begin(),
          plan.outputs()->begin() + runtime::countOutputs(plan)};
}

static SmallVector<LengthRange> getRanges(const schema::Plan &plan,
                                          const schema::Port *port) {
  SmallVector<LengthRange> ranges;
  for (auto [axis, length] : llvm::enumerate(getShape(port))) {
    int32_t number = port->dimensions() ? port->dimensions()->Get(axis) : -1;
    const schema::Dimension *own =
        number < 0 ? nullptr : plan.sizes()->dimensions()->Get(number);
    ranges.push_back(
        {own ? own->min() : length, length, own ? own->step() : 1});
  }
  return ranges;
}

//===----------------------------------------------------------------------===//
// JSON
//===----------------------------------------------------------------------===//

static json::Array toJSON(const Strings *strings) {
  return strings ? json::Array(llvm::map_range(*strings, getText))
                 : json::Array();
}

static json::Array toJSON(const schema::Plan &plan, const Ports &ports) {
  json::Array array;
  for (const schema::Port *port : ports) {
    json::Object fields{{"name", getText(port->name())},
                        {"dtype", runtime::getDataTypeName(port->type())},
                        {"shape", json::Array(getShape(port))}};
    SmallVector<LengthRange> ranges = getRanges(plan, port);
    if (port->dimensions()) {
      fields["min_shape"] =
          json::Array(llvm::map_range(ranges, std::mem_fn(&LengthRange::min)));
      fields["steps"] =
          json::Array(llvm::map_range(ranges, std::mem_fn(&LengthRange::step)));
    }
    array.push_back(std::move(fields));
  }
  return array;
}

static json::Object describe(const schema::Plan &plan,
                             const schema::Dispatch &dispatch) {
  const schema::Kernel *kernel = plan.kernels()->Get(dispatch.kernel());
  json::Object fields{{"kernel", getText(kernel->name())},
                      {"layer", getText(dispatch.layer())},
                      {"algo", getText(dispatch.algo())},
                      {"layout", getText(dispatch.layout())},
                      {"storage", getText(dispatch.storage())},
                      {"groups", dispatch.groups()},
                      {"workgroup_size", kernel->workgroup_size()},
                      {"flops", dispatch.flops()},
                      {"fused", toJSON(dispatch.fused())},
                      {"reasons", toJSON(dispatch.reasons())}};
  if (dispatch.precision())
    fields["precision"] = getText(dispatch.precision());
  json::Array layers;
  for (const schema::Dispatch *layer : runtime::getLayers(dispatch))
    layers.push_back(describe(plan, *layer));
  if (!layers.empty())
    fields["layers"] = std::move(layers);
  return fields;
}

json::Object convc::describePlan(const schema::Plan &plan) {
  json::Array dispatches;
  for (const schema::Dispatch *dispatch : *plan.dispatches())
    dispatches.push_back(describe(plan, *dispatch));
  json::Array binaries;
  for (const auto &[device, bytes] : measureBinaries(plan))
    binaries.push_back(json::Object{{"device", device}, {"bytes", bytes}});
  json::Object fields{{"format_version", plan.format_version()},
                      {"target", getText(plan.target())},
                      {"features", toJSON(plan.features())},
                      {"inputs", toJSON(plan, getInputs(plan))},
                      {"outputs", toJSON(plan, getOutputs(plan))},
                      {"arena_bytes", plan.arena_bytes()},
                      {"weight_bytes", plan.weight_bytes()},
                      {"kernels", plan.kernels()->size()},
                      {"images", plan.images()->size()},
                      {"binaries", std::move(binaries)},
                      {"dispatches", std::move(dispatches)}};
  if (!plan.sizes())
    return fields;
  json::Array sets;
  for (const schema::KernelSet *set : *plan.sizes()->sets()) {
    json::Object bounds;
    for (auto [dimension, bound] :
         llvm::zip_equal(*plan.sizes()->dimensions(), *set->bounds()))
      bounds[getText(dimension->name())] = bound;
    sets.push_back(json::Object{{"up_to", std::move(bounds)},
                                {"dispatches", set->dispatches()}});
  }
  fields["kernel_sets"] = std::move(sets);
  return fields;
}

static void printJSON(const schema::Plan &root, raw_ostream &os) {
  json::Object description = describePlan(root);
  if (size_t count = runtime::countVariants(root); count > 1) {
    json::Array variants;
    for (size_t i = 0; i < count; ++i)
      variants.push_back(describePlan(runtime::getVariant(root, i)));
    description["variants"] = std::move(variants);
  }
  os << formatv("{0:2}\n", json::Value(std::move(description)));
}

//===----------------------------------------------------------------------===//
// Text
//===----------------------------------------------------------------------===//

static void printPorts(StringRef kind, const schema::Plan &plan,
                       const Ports &ports, raw_ostream &os) {
  for (const schema::Port *port : ports) {
    os << formatv("{0,-9}", kind);
    llvm::printEscapedString(port->name()->str(), os);
    os << formatv(
        ": {0} {1}\n", runtime::getDataTypeName(port->type()),
        port->dimensions()
            ? llvm::join(llvm::map_range(getRanges(plan, port),
                                         std::mem_fn(&LengthRange::format)),
                         "x")
            : formatShape(getShape(port)));
  }
}

static void printVariant(const schema::Plan &plan, raw_ostream &os) {
  if (plan.features()->size() > 0)
    os << "needs    "
       << llvm::join(llvm::map_range(*plan.features(), getText), ", ") << '\n';
  printPorts("input", plan, getInputs(plan), os);
  printPorts("output", plan, getOutputs(plan), os);
  os << formatv("memory   {0:N} bytes of weights, {1:N} of arena, {2} images\n",
                plan.weight_bytes(), plan.arena_bytes(), plan.images()->size());
  for (const auto &[device, bytes] : measureBinaries(plan))
    os << formatv("binaries {0:N} bytes, for {1}\n", bytes, device);
  for (size_t i = 0; plan.sizes() && plan.sizes()->dimensions()->size() > 0 &&
                     i < plan.sizes()->sets()->size();
       ++i) {
    const schema::KernelSet &set = *plan.sizes()->sets()->Get(i);
    os << formatv(
        "set      {0} dispatches, up to {1}\n", set.dispatches(),
        formatShape(Shape(set.bounds()->begin(), set.bounds()->end())));
  }
  os << formatv("run      {0} dispatches of {1} kernels\n\n",
                plan.dispatches()->size(), plan.kernels()->size());
  const char *row = "{0,-22} {1,-14} {2,-9} {3,-7} {4,7}  {5}\n";
  os << formatv(row, "kernel", "algo", "layout", "storage", "groups", "layer");
  auto printRow = [&](StringRef kernel, const schema::Dispatch *dispatch) {
    os << formatv(row, kernel, getText(dispatch->algo()),
                  getText(dispatch->layout()), getText(dispatch->storage()),
                  dispatch->groups(), getText(dispatch->layer()));
  };
  for (const schema::Dispatch *dispatch : *plan.dispatches()) {
    printRow(getText(plan.kernels()->Get(dispatch->kernel())->name()),
             dispatch);
    for (const schema::Dispatch *layer : runtime::getLayers(*dispatch))
      printRow("", layer);
  }
}

static void printText(const schema::Plan &root, raw_ostream &os) {
  os << formatv("format   version {0}, for {1}\n", root.format_version(),
                getText(root.target()));
  for (size_t i = 0, count = runtime::countVariants(root); i < count; ++i) {
    if (count > 1)
      os << formatv("\nvariant  {0}\n", i);
    printVariant(runtime::getVariant(root, i), os);
  }
}

//===----------------------------------------------------------------------===//
// The command
//===----------------------------------------------------------------------===//

static LogicalResult writePage(const schema::Plan &root,
                               const InspectOptions &options) {
  if (llvm::Error error = checkOutput(options.html, "--html", "page",
                                      {options.plan, options.profile}))
    return report(std::move(error));
  FailureOr<std::string> page = reported(renderPage(
      root, llvm::sys::path::filename(options.plan), options.profile));
  if (failed(page))
    return failure();
  return writeFile(options.html, [&](raw_ostream &os) {
    os << *page;
    return success();
  });
}

LogicalResult convc::runInspect(const InspectOptions &options) {
  convc_plan *loaded = nullptr;
  if (llvm::Error error =
          check(convc_plan_load_file(options.plan.c_str(), &loaded)))
    return report(std::move(error));
  runtime::PlanPtr plan(loaded);
  const schema::Plan &root = runtime::getSchema(loaded);
  if (!options.html.empty() && failed(writePage(root, options)))
    return failure();
  if (options.json)
    printJSON(root, llvm::outs());
  else if (options.html.empty())
    printText(root, llvm::outs());
  return success();
}
