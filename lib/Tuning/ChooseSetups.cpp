//===- ChooseSetups.cpp - Finds the section that applies ------------------===//

#include "TuneVariants.h"

#include "convc/Backends/Native.h"
#include "convc/Driver/Output.h"
#include "convc/Driver/RuntimeCalls.h"
#include "convc/Driver/Workgroups.h"
#include "convc/Support/Diagnostics.h"
#include "convc/Tuning/Commands.h"

#include "llvm/ADT/StringExtras.h"

using namespace convc;
using namespace convc::tuning;

using Sections = SmallVector<const Section *>;

static Sections filter(ArrayRef<Section> sections,
                       function_ref<bool(const Section &)> matches) {
  return Sections(
      llvm::make_pointer_range(llvm::make_filter_range(sections, matches)));
}

static std::string listNames(const Sections &sections) {
  return llvm::join(
      llvm::map_range(sections, [](const Section *s) { return s->getName(); }),
      "; ");
}

static std::string listNames(ArrayRef<Section> sections) {
  return listNames(Sections(llvm::make_pointer_range(sections)));
}

/// Returns the section of this machine's device and driver, or else those of
/// its other drivers. Returns nothing if the machine has no such device.
static std::optional<Sections> findLocal(ArrayRef<Section> sections,
                                         const CompileOptions &options) {
  auto device =
      llvm::expectedToOptional(openDevice(*options.backend, options.device));
  if (!device)
    return std::nullopt;
  const runtime::DeviceInfo &info = runtime::getInfo(device->get());
  Sections found =
      filter(sections, [&](const Section &s) { return s.device == info.name; });
  // Older databases hold some devices under a name that several models share.
  if (found.empty() && !info.sharedName.empty())
    found = filter(sections, [&](const Section &s) {
      return s.device == info.sharedName;
    });
  for (const Section *section : found)
    if (section->driver == info.driver)
      return Sections{section};
  if (found.size() == 1 &&
      found.front()->target.backend == options.backend->name)
    llvm::errs() << "note: the driver is now " << info.driver << ", but "
                 << options.database << " was tuned on " << listNames(found)
                 << "; its entries apply, and --tune may improve on them\n";
  return found;
}

/// Returns the sections that the command line may mean.
static Expected<Sections> findSections(ArrayRef<Section> sections,
                                       const CompileOptions &options) {
  StringRef device = options.device;
  if (!getSelectedBackend(device).isDefault())
    device = device.split(':').second;
  auto isNamed = [&](const Section &section) {
    return StringRef(section.getName()).contains_insensitive(device);
  };
  if (options.namesProfile()) {
    Expected<Target> target = chooseTarget(options);
    if (!target)
      return target.takeError();
    auto getTunedFor = [&](StringRef name) {
      return filter(sections, [&](const Section &section) {
        return section.target.name == name && isNamed(section);
      });
    };
    Sections found = getTunedFor(target->name);
    return found.empty() ? getTunedFor(dropModel(target->name)) : found;
  }
  // This machine's device comes first. Failing that, the database's own devices
  // are the candidates, so that a workstation can compile for a phone.
  std::optional<Sections> local = findLocal(sections, options);
  if (options.target == "native" ||
      (local && (!local->empty() || !options.device.empty())))
    return local.value_or(Sections());
  Sections named = filter(sections, isNamed);
  if (named.empty() && !sections.empty())
    return makeError("--device {0} matches no device here, nor one of {1}: {2}",
                     options.device, options.database, listNames(sections));
  if (named.size() == 1 && local)
    llvm::errs() << "note: compiling for " << listNames(named) << ", as "
                 << options.database
                 << " does not list this machine's device\n";
  return named;
}

/// Returns the sections of `backend`. A section of the default back end still
/// describes a device that has not been tuned through `backend`.
static std::vector<Section> getUsable(ArrayRef<Section> sections,
                                      const Backend &backend) {
  std::vector<Section> usable;
  for (const Section &section : sections) {
    auto supersedes = [&](const Section &other) {
      return other.target.backend == backend.name &&
             other.device == section.device;
    };
    if (section.target.backend == backend.name ||
        (Backend::of(section.target).isDefault() &&
         llvm::none_of(sections, supersedes)))
      usable.push_back(section);
  }
  return usable;
}

/// Gives a section of the default back end the limits of `backend`: those of
/// its device, if that is here. Its schedules go, since through another API
/// they lose to untuned ones.
static void adapt(Section &section, const Backend &backend) {
  llvm::errs() << "note: " << section.device << " was tuned through "
               << Backend::getDefault().api << " only, so its "
               << backend.kernelNoun
               << " are untuned; add --tune to measure them\n";
  section.entries.clear();
  section.target = cantFail(backend.adopt(section.target));
  for (const runtime::DeviceInfo &device : runtime::listDevices(backend.id))
    if (device.name == section.device)
      section.target = getNativeTarget(device);
}

/// If `section` was tuned for the native target of a device that is here, gives
/// it today's. The convc that wrote it may have known less of the device, such
/// as its matrix unit or its costs, and would lose to an untuned plan.
static llvm::Error updateTarget(Section &section, CompileOptions options) {
  for (const runtime::DeviceInfo &device :
       runtime::listDevices(options.backend->id)) {
    if (device.name != section.target.name)
      continue;
    int64_t limit = section.target.maxWorkgroupSize;
    options.device = std::to_string(device.index);
    if (llvm::Error error = chooseTarget(options).moveInto(section.target))
      return error;
    if (device.hasKernelLimits)
      section.target.maxWorkgroupSize =
          std::min(section.target.maxWorkgroupSize, limit);
    break;
  }
  return llvm::Error::success();
}

/// Returns the one section of the database that applies, if there is one.
static Expected<std::optional<Section>>
readSection(const CompileOptions &options) {
  if (options.database.empty())
    return std::nullopt;
  Expected<Database> database = Database::read(options.database);
  if (!database)
    return database.takeError();
  std::vector<Section> sections =
      getUsable(database->getSections(), *options.backend);
  Expected<Sections> found = findSections(sections, options);
  if (!found)
    return found.takeError();
  if (found->size() > 1)
    return makeError("{0} has several devices; give --device a part of one "
                     "name: {1}",
                     options.database, listNames(*found));
  if (found->empty()) {
    llvm::errs() << "note: no entry of " << options.database
                 << " applies to this target; it lists: "
                 << (sections.empty() ? "none for this back end"
                                      : listNames(sections))
                 << '\n';
    return std::nullopt;
  }
  Section section = *found->front();
  if (section.target.backend != options.backend->name)
    adapt(section, *options.backend);
  else if (!options.namesProfile())
    if (llvm::Error error = updateTarget(section, options))
      return error;
  return section;
}

static Expected<Setup> resolveSetup(const CompileOptions &options) {
  Expected<std::optional<Section>> tuned = readSection(options);
  if (!tuned)
    return tuned.takeError();
  // A section brings the target that it was tuned for, unless one is named.
  Setup setup = *tuned ? getSetup(**tuned) : Setup();
  if (tuned->has_value() && !options.namesProfile())
    return setup;
  if (llvm::Error error = chooseTarget(options).moveInto(setup.target))
    return error;
  return setup;
}

FailureOr<std::vector<Setup>>
tuning::chooseSetups(ArrayRef<CompileOptions> variants) {
  if (variants.front().tuneSeconds > 0)
    return tuneVariants(variants);
  FailureOr<Setup> setup = reported(resolveSetup(variants.front()));
  if (failed(setup))
    return failure();
  std::vector setups(variants.size(), *setup);
  for (auto [variant, own] : llvm::zip_equal(variants, setups))
    if (failed(fitWorkgroups(variant, own)))
      return failure();
  return setups;
}
