//===- Database.h - Measured schedules, kept in a file --------------------===//

#ifndef CONVC_TUNING_DATABASE_H
#define CONVC_TUNING_DATABASE_H

#include "convc/Target/Target.h"

#include <map>

namespace convc::tuning {

/// What was measured of one kernel, or of a whole network. Each schedule is the
/// text of an attribute.
struct Entry {
  /// The fastest schedule, and the cost model's choice that it was timed
  /// beside, which version 1 lacks.
  std::string schedule, untuned;
  /// What version 1 has in place of the schedule of several operations.
  std::vector<std::string> stages;
  double microseconds = 0;
  /// For `convc fit`: the kernel's `graph::printStructure`, and the
  /// microseconds of some of the schedules that were timed.
  std::string kernel;
  std::map<std::string, double> samples;
  /// Whether those were timed as layers of a persistent kernel.
  bool isPersistent = false;

  /// A network has these instead, each once it has been raced.
  std::string layout;
  std::optional<bool> isFasterUntuned;

  /// Returns whether this, which is the later, should replace `other`: it has
  /// timed that again, or is of another cost model, or else is faster.
  bool supersedes(const Entry &other) const {
    return samples.contains(other.schedule) || isFasterUntuned.has_value() ||
           untuned != other.untuned || microseconds < other.microseconds;
  }
};

/// Returns a time as the file holds it. Times decide what is fused, so a plan
/// that the file is to reproduce must be compiled from these.
inline double roundForDatabase(double microseconds) {
  return std::max(std::round(microseconds * 1e3), 1.0) / 1e3;
}

/// What was measured on one device with one driver.
struct Section {
  std::string device, driver;
  /// What the schedules were compiled for.
  Target target;
  /// By the keys of convc/Select/Choices.h.
  std::map<std::string, Entry> entries;

  std::string getName() const { return device + " (driver " + driver + ")"; }
  Section withoutEntries() const { return {device, driver, target}; }
  /// Adds the entries of `other`. Each replaces the one that it supersedes.
  void addEntries(const Section &other);
  /// Sets the target of `module`, and the entries that selection takes in
  /// preference to the cost model's choices.
  void attachTo(ModuleOp module) const;
};

/// The contents of a tuning database. docs/tuning.md describes the file.
class Database {
public:
  /// Reads a file that must exist.
  static Expected<Database> read(StringRef path);
  /// Reads a file that `update` is going to write, and that need not exist.
  static Expected<Database> readForUpdate(StringRef path);
  /// Merges `additions` into a file, and returns its new contents. The file is
  /// replaced whole, and other processes' updates wait their turn.
  static Expected<Database> update(StringRef path, ArrayRef<Section> additions);

  /// Sorted by device and driver.
  ArrayRef<Section> getSections() const { return sections; }
  /// Adds to the section of the same device and driver, and returns that. It is
  /// an error if the two were compiled for different targets.
  Expected<Section> merge(const Section &addition);

private:
  void print(raw_ostream &os) const;

  std::vector<Section> sections;
};

} // namespace convc::tuning

#endif // CONVC_TUNING_DATABASE_H
