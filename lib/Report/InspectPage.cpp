//===- InspectPage.cpp - convc inspect --html -----------------------------===//
//
// The page is the files of InspectPage/ around one JSON value, which its
// scripts draw. No text from a plan is ever written as markup.
//
//===----------------------------------------------------------------------===//

#include "Inspect.h"

#include "convc/Runtime/Introspection.h"
#include "convc/Support/Diagnostics.h"
#include "convc/Support/Text.h"

#include "llvm/ADT/StringExtras.h"
#include "llvm/Support/MemoryBuffer.h"

using namespace convc;
namespace json = llvm::json;

/// The markup, the style, and then the scripts in order.
static constexpr std::pair<llvm::StringLiteral, llvm::StringLiteral> kFiles[] =
    {
#include "convc/Report/InspectPage.inc"
};

//===----------------------------------------------------------------------===//
// The plan
//===----------------------------------------------------------------------===//

static json::Array describeArguments(const schema::Plan &plan,
                                     const schema::Dispatch &dispatch) {
  auto isShown = [&](schema::Space space, size_t index) {
    return space == schema::Space::Input ? index < runtime::countInputs(plan)
           : space == schema::Space::Output
               ? index < runtime::countOutputs(plan)
               : space != schema::Space::Integer;
  };
  json::Array arguments;
  for (const schema::Argument *argument : *dispatch.arguments())
    if (isShown(argument->space(), argument->index()))
      arguments.push_back(
          json::Object{{"space", schema::EnumNameSpace(argument->space())},
                       {"index", argument->index()},
                       {"offset", argument->offset()},
                       {"bytes", argument->bytes()},
                       {"tensor", argument->tensor()},
                       {"is_written", argument->is_written()}});
  return arguments;
}

/// JSON has no infinities, and the page takes zero to be unknown.
static double getPeak(double peak) { return std::isfinite(peak) ? peak : 0; }

/// Adds what only the page shows to the description of `--json`.
static json::Object describeFully(const schema::Plan &plan) {
  json::Object program = describePlan(plan);
  for (auto [dispatch, description] :
       llvm::zip_equal(*plan.dispatches(), *program.getArray("dispatches"))) {
    json::Object &fields = *description.getAsObject();
    fields["kernel_index"] = dispatch->kernel();
    fields["arguments"] = describeArguments(plan, *dispatch);
  }
  json::Array sources, images;
  for (const schema::Kernel *kernel : *plan.kernels()) {
    std::string source;
    if (runtime::getSource(*kernel, source) != CONVC_OK)
      source = convc_last_error();
    sources.push_back(toUTF8(source));
  }
  for (const schema::Image *image : *plan.images())
    images.push_back(json::Object{{"width", image->width()},
                                  {"height", image->height()},
                                  {"bytes", runtime::getImageBytes(*image)},
                                  {"is_weights", image->data_offset() >= 0}});
  program["sources"] = std::move(sources);
  program["image_table"] = std::move(images);
  program["preamble"] = getText(plan.preamble());
  program["peak_flops"] = getPeak(plan.peak_flops());
  program["peak_bytes_per_second"] = getPeak(plan.peak_bytes_per_second());
  return program;
}

/// Appends a program for each set of kernels, with its largest inputs.
static void addPrograms(const schema::Plan &plan, json::Array &programs) {
  json::Object whole = describeFully(plan);
  if (!plan.sizes()) {
    programs.push_back(std::move(whole));
    return;
  }
  const json::Value *next = whole.getArray("dispatches")->data();
  for (const schema::KernelSet *set : *plan.sizes()->sets()) {
    json::Object own = whole;
    own["dispatches"] = json::Array(ArrayRef(next, set->dispatches()));
    next += set->dispatches();
    for (auto [port, input] :
         llvm::zip(*plan.inputs(), *own.getArray("inputs")))
      for (auto [axis, length] :
           llvm::enumerate(*input.getAsObject()->getArray("shape")))
        if (port->dimensions() && port->dimensions()->Get(axis) >= 0)
          length = set->bounds()->Get(port->dimensions()->Get(axis));
    programs.push_back(std::move(own));
  }
}

//===----------------------------------------------------------------------===//
// The profile
//===----------------------------------------------------------------------===//

static bool isMeasurement(const json::Value &value) {
  const json::Object *dispatch = value.getAsObject();
  auto hasAmount = [&](StringRef key) {
    double amount = dispatch->getNumber(key).value_or(-1);
    return std::isfinite(amount) && amount >= 0;
  };
  return dispatch && hasAmount("time_us") && hasAmount("bytes");
}

static Expected<json::Object> readProfile(StringRef path) {
  auto file = llvm::MemoryBuffer::getFile(path);
  if (!file)
    return llvm::errorCodeToError(file.getError());
  Expected<json::Object> profile = parseJSONObject((*file)->getBuffer());
  if (!profile)
    return profile;
  const json::Array *dispatches = profile->getArray("dispatches");
  if (!profile->getString("device") || !dispatches ||
      !llvm::all_of(*dispatches, isMeasurement))
    return makeError("expected a \"device\", and \"dispatches\" that each have "
                     "\"time_us\" and \"bytes\"");
  return profile;
}

static bool isSameDispatch(const json::Value &a, const json::Value &b) {
  return llvm::all_of(std::array{"kernel", "groups", "flops"},
                      [&](StringRef key) {
                        const json::Value *other = b.getAsObject()->get(key);
                        return other && *a.getAsObject()->get(key) == *other;
                      });
}

/// Gives the profile at `path` to the program that it measured.
static llvm::Error attachProfile(json::Array &programs, StringRef path) {
  Expected<json::Object> profile = readProfile(path);
  if (!profile)
    return profile.takeError();
  const json::Array &measured = *profile->getArray("dispatches");
  for (json::Value &value : programs) {
    json::Object &program = *value.getAsObject();
    if (!std::ranges::equal(*program.getArray("dispatches"), measured,
                            isSameDispatch))
      continue;
    json::Array dispatches;
    for (const json::Value &dispatch : measured)
      dispatches.push_back(
          json::Object{{"time_us", *dispatch.getAsObject()->get("time_us")},
                       {"bytes", *dispatch.getAsObject()->get("bytes")}});
    program["profile"] = json::Object{{"device", *profile->get("device")},
                                      {"dispatches", std::move(dispatches)}};
    return llvm::Error::success();
  }
  return makeError("its dispatches are not those of this plan");
}

//===----------------------------------------------------------------------===//
// The page
//===----------------------------------------------------------------------===//

/// Spells `value` so that it can neither end its element nor open a comment.
static std::string formatForScript(const json::Value &value) {
  std::string text = llvm::formatv("{0}", value);
  return llvm::join(llvm::split(text, '<'), "\\u003c");
}

Expected<std::string> convc::renderPage(const schema::Plan &root,
                                        StringRef title,
                                        StringRef profilePath) {
  json::Array programs;
  for (size_t i = 0; i < runtime::countVariants(root); ++i)
    addPrograms(runtime::getVariant(root, i), programs);
  if (!profilePath.empty())
    if (llvm::Error error = attachProfile(programs, profilePath))
      return makeError("profile {0}: {1}; write one with 'convc-run PLAN "
                       "--profile FILE'",
                       profilePath, toString(std::move(error)));

  std::string data = formatForScript(json::Object{
      {"title", toUTF8(title)}, {"programs", std::move(programs)}});
  std::string script =
      llvm::join(llvm::make_second_range(llvm::drop_begin(kFiles, 2)), "\n");
  // One pass over the markup, since the data may hold a placeholder's name.
  std::string page;
  StringRef rest = kFiles[0].second;
  for (auto [placeholder, content] :
       {std::pair<StringRef, StringRef>{"{{style}}", kFiles[1].second},
        {"{{data}}", data},
        {"{{script}}", script}}) {
    auto [before, after] = rest.split(placeholder);
    page.append(before).append(content);
    rest = after;
  }
  return page.append(rest);
}
