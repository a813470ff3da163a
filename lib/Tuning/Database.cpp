//===- Database.cpp - Measured schedules, kept in a file ------------------===//

#include "convc/Tuning/Database.h"

#include "convc/Backends/Backend.h"
#include "convc/Select/Choices.h"
#include "convc/Support/Diagnostics.h"
#include "convc/Support/Files.h"
#include "convc/Support/Limits.h"
#include "convc/Support/Text.h"

#include "mlir/AsmParser/AsmParser.h"
#include "llvm/ADT/ScopeExit.h"
#include "llvm/Support/Errno.h"
#include "llvm/Support/FileSystem.h"
#include "llvm/Support/MemoryBuffer.h"
#include "llvm/Support/Path.h"

#include <fcntl.h>
#include <sys/file.h>
#include <unistd.h>

using namespace convc;
using namespace convc::graph;
using namespace convc::tuning;
namespace fs = llvm::sys::fs;
namespace json = llvm::json;

/// Every later convc must still read this version, and those before it.
static constexpr int64_t kFormatVersion = 2;

/// Returns the attribute that `text` spells, or null.
static Attribute parse(StringRef text, MLIRContext *context) {
  mlir::ScopedDiagnosticHandler silence(context, [](mlir::Diagnostic &) {});
  if (text.empty() || llvm::errorToBool(checkNesting(text)))
    return nullptr;
  return mlir::parseAttribute(text, context);
}

/// Returns the schedule of `entry` as a `selection::Choice` has it, or null.
static Attribute parseSchedule(const Entry &entry, MLIRContext *context) {
  Attribute whole = parse(entry.schedule, context);
  if (isa_and_nonnull<schedule::Schedule>(whole))
    return whole;
  SmallVector<Attribute> parts;
  if (!entry.schedule.empty())
    parts.push_back(dyn_cast_or_null<ScheduleV1Attr>(whole));
  for (StringRef stage : entry.stages)
    parts.push_back(parse(stage, context));
  if (!llvm::all_of(parts,
                    llvm::IsaAndPresentPred<ScheduleV1Attr, TilingV1Attr>))
    return nullptr;
  return mlir::ArrayAttr::get(context, parts);
}

void Section::addEntries(const Section &other) {
  for (const auto &[key, entry] : other.entries) {
    Entry &kept = entries.try_emplace(key, entry).first->second;
    if (!entry.supersedes(kept))
      continue;
    // A network's layout and its verdict are measured apart.
    Entry old = std::exchange(kept, entry);
    if (kept.layout.empty())
      kept.layout = old.layout;
    if (!kept.isFasterUntuned)
      kept.isFasterUntuned = old.isFasterUntuned;
  }
}

void Section::attachTo(ModuleOp module) const {
  target.attachTo(module);
  MLIRContext *context = module.getContext();
  context->loadDialect<schedule::ScheduleDialect>();
  std::map<std::string, selection::Choice> choices;
  for (const auto &[key, entry] : entries)
    choices[key] = {parseSchedule(entry, context),
                    parse(entry.untuned, context), entry.microseconds * 1e-6,
                    symbolizeLayout(entry.layout),
                    entry.isFasterUntuned.value_or(false)};
  selection::setChoices(module, choices);
}

Expected<Section> Database::merge(const Section &addition) {
  auto getKey = [](const Section &s) { return std::tie(s.device, s.driver); };
  auto place = std::ranges::lower_bound(sections, getKey(addition), {}, getKey);
  if (place == sections.end() || getKey(*place) != getKey(addition))
    return *sections.insert(place, addition);
  if (place->target.name != addition.target.name)
    return makeError("{0} was tuned for the target '{1}', whose times do not "
                     "compare with those for '{2}'; use a file for each",
                     place->getName(), place->target.name,
                     addition.target.name);
  place->target = addition.target;
  place->addEntries(addition);
  return *place;
}

//===----------------------------------------------------------------------===//
// JSON
//===----------------------------------------------------------------------===//

static bool isTime(double microseconds) {
  return std::isfinite(microseconds) && microseconds > 0;
}

static Expected<Entry> parseEntry(const json::Object &object,
                                  MLIRContext &context) {
  Entry entry{.untuned = object.getString("untuned").value_or("").str(),
              .microseconds = object.getNumber("microseconds").value_or(0),
              .kernel = object.getString("kernel").value_or("").str(),
              .isPersistent = object.getBoolean("persistent").value_or(false),
              .isFasterUntuned = object.getBoolean("faster_untuned")};
  if (!isTime(entry.microseconds))
    return makeError("expected \"microseconds\" to be a positive number");
  if (std::optional<StringRef> layout = object.getString("layout")) {
    if (!symbolizeLayout(*layout))
      return makeError("expected \"layout\" to be a value of --layout");
    entry.layout = *layout;
  }
  if (!entry.layout.empty() || entry.isFasterUntuned)
    return Entry{.microseconds = entry.microseconds,
                 .layout = entry.layout,
                 .isFasterUntuned = entry.isFasterUntuned};

  const json::Array *stages = object.getArray("stages");
  if (!stages)
    entry.schedule = object.getString("schedule").value_or("none");
  for (const json::Value &stage : stages ? *stages : json::Array())
    entry.stages.emplace_back(stage.getAsString().value_or(""));
  for (StringRef text : llvm::concat<const std::string>(
           ArrayRef(entry.schedule), ArrayRef(entry.stages)))
    if (llvm::Error error = checkNesting(text))
      return error;
  if (!parseSchedule(entry, &context))
    return makeError(
        stages
            ? "expected \"stages\" to be #graph.schedules and a #graph.tiling"
            : "expected \"schedule\" to be a schedule");
  if (!entry.untuned.empty() &&
      !isa_and_nonnull<schedule::Schedule>(parse(entry.untuned, &context)))
    return makeError("expected \"untuned\" to be a schedule");
  json::Path::Root root;
  if (const json::Value *samples = object.get("samples");
      samples &&
      (!fromJSON(*samples, entry.samples, root) ||
       !llvm::all_of(llvm::make_second_range(entry.samples), isTime)))
    return makeError(
        "expected \"samples\" to be an object of positive numbers");
  return entry;
}

static Expected<Section> parseSection(const json::Value &value,
                                      MLIRContext &context) {
  const json::Object *object = value.getAsObject();
  if (!object || !object->getString("device") || !object->getString("driver") ||
      !object->getObject("target") || !object->getObject("layers"))
    return makeError("expected each device to have the strings \"device\" and "
                     "\"driver\", and the objects \"target\" and \"layers\"");
  Expected<Target> target =
      Target::parse(llvm::formatv("{0}", *object->get("target")).str());
  if (target)
    target = legalizeTarget(*target);
  if (!target)
    return target.takeError();
  Section section{object->getString("device")->str(),
                  object->getString("driver")->str(), *target};
  for (const auto &[key, fields] : *object->getObject("layers")) {
    if (key.str().empty() || !fields.getAsObject())
      return makeError("expected each layer to be an object with a name");
    Expected<Entry> entry = parseEntry(*fields.getAsObject(), context);
    if (!entry)
      return makeError("layer \"{0}\": {1}", key.str(),
                       toString(entry.takeError()));
    section.entries[key.str()] = *entry;
  }
  return section;
}

static Expected<Database> parseDatabase(StringRef text) {
  Expected<json::Object> object = parseJSONObject(text);
  if (!object)
    return object.takeError();
  int64_t version = object->getInteger("format_version").value_or(0);
  if (version > kFormatVersion)
    return makeError("its format is version {0}, but this convc reads up to "
                     "{1}; upgrade convc",
                     version, kFormatVersion);
  if (version < 1 || !object->getArray("devices"))
    return makeError("expected \"format_version\" and \"devices\": a positive "
                     "integer, without quotes, and an array");

  MLIRContext context(MLIRContext::Threading::DISABLED);
  context.loadDialect<schedule::ScheduleDialect>();
  Database database;
  for (const json::Value &device : *object->getArray("devices")) {
    Expected<Section> section = parseSection(device, context);
    if (!section)
      return section.takeError();
    if (llvm::Error error = database.merge(*section).takeError())
      return error;
  }
  return database;
}

void Database::print(raw_ostream &os) const {
  json::OStream out(os, /*IndentSize=*/2);
  auto printText = [&](StringRef key, StringRef text) {
    if (!text.empty())
      out.attribute(key, text);
  };
  auto printTime = [&](StringRef key, double microseconds) {
    // As a plain number, it would have seventeen digits.
    out.attributeBegin(key);
    out.rawValue(llvm::formatv("{0:F3}", roundForDatabase(microseconds)).str());
    out.attributeEnd();
  };
  auto printEntry = [&](const Entry &entry) {
    printText("layout", entry.layout);
    if (entry.isFasterUntuned)
      out.attribute("faster_untuned", *entry.isFasterUntuned);
    printText("schedule", entry.schedule);
    if (entry.schedule.empty() && entry.layout.empty() &&
        !entry.isFasterUntuned)
      out.attribute("stages", entry.stages);
    printTime("microseconds", entry.microseconds);
    printText("untuned", entry.untuned);
    printText("kernel", entry.kernel);
    if (entry.isPersistent)
      out.attribute("persistent", true);
    if (!entry.samples.empty())
      out.attributeObject("samples", [&] {
        for (const auto &[schedule, microseconds] : entry.samples)
          printTime(schedule, microseconds);
      });
  };
  auto printSection = [&](const Section &section) {
    out.attribute("device", section.device);
    out.attribute("driver", section.driver);
    out.attribute("target", section.target.toJSON());
    out.attributeObject("layers", [&] {
      for (const auto &layer : section.entries)
        out.attributeObject(layer.first, [&] { printEntry(layer.second); });
    });
  };
  out.object([&] {
    out.attribute("format_version", kFormatVersion);
    out.attributeArray("devices", [&] {
      for (const Section &section : sections)
        out.object([&] { printSection(section); });
    });
  });
  os << '\n';
}

//===----------------------------------------------------------------------===//
// Files
//===----------------------------------------------------------------------===//

static llvm::Error refuse(StringRef path, const Twine &why) {
  return makeError("tuning database {0}: {1}", path, why.str());
}

static std::string getFolder(StringRef path) {
  StringRef folder = llvm::sys::path::parent_path(path);
  return folder.empty() ? "." : folder.str();
}

Expected<Database> Database::read(StringRef path) {
  if (!fs::is_regular_file(path))
    return refuse(path, fs::exists(path) ? "not a file"
                                         : "no such file; --tune makes one");
  auto file = llvm::MemoryBuffer::getFile(path);
  if (!file)
    return refuse(path, file.getError().message());
  Expected<Database> database = parseDatabase((*file)->getBuffer());
  if (!database)
    return refuse(path, toString(database.takeError()));
  return database;
}

Expected<Database> Database::readForUpdate(StringRef path) {
  if (std::error_code error =
          fs::access(getFolder(path), fs::AccessMode::Write))
    return refuse(path, "cannot write to its folder: " + error.message());
  return fs::exists(path) ? read(path) : Database();
}

Expected<Database> Database::update(StringRef path,
                                    ArrayRef<Section> additions) {
  // A lock on the file would be lost with it, so the lock is on its folder.
  int folder = open(getFolder(resolvePath(path)).c_str(), O_RDONLY | O_CLOEXEC);
  llvm::scope_exit unlock([&] { close(folder); });
  if (folder < 0 || llvm::sys::RetryAfterSignal(-1, flock, folder, LOCK_EX) < 0)
    return refuse(path, "cannot lock its folder: " +
                            llvm::errnoAsErrorCode().message());

  Expected<Database> database = readForUpdate(path);
  if (!database)
    return database;
  for (const Section &addition : additions)
    if (llvm::Error error = database->merge(addition).takeError())
      return refuse(path, toString(std::move(error)));
  if (std::error_code error = replaceFile(path, [&](raw_ostream &os) {
        database->print(os);
        return success();
      }))
    return refuse(path, "cannot write it: " + error.message());
  return database;
}
