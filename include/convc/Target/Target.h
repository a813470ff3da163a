//===- Target.h - What a device can do, and how fast ----------------------===//

#ifndef CONVC_TARGET_TARGET_H
#define CONVC_TARGET_TARGET_H

#include "convc/Support/Shape.h"
#include "convc/Target/Costs.h"
#include "convc/Target/MatrixUnit.h"

#include "llvm/Support/JSON.h"

#include <string>

namespace convc {

/// A device's profile. docs/targets.md describes each field under its JSON
/// name.
struct Target {
  std::string name;
  /// The name of a `Backend`, which `legalizeTarget` checks.
  std::string backend;

  // Capabilities. A plan that uses one needs it on its device.
  int64_t maxWorkgroupSize = 0;
  int64_t localMemoryBytes = 0;
  /// Zero without images.
  int64_t maxImageSize = 0;
  /// How many images one kernel may read.
  int64_t maxImageReads = 0;
  /// The weights that one kernel may have in constant memory.
  int64_t constantBytes = 0;
  bool halfArithmetic = false;
  /// Whether OpenCL C has `long`. Shaders emulate it.
  bool int64 = false;
  /// The files of kernels/ that provide these; empty for none.
  std::string subgroups, dotProduct, asyncCopy, packedHalves, prefetch,
      counters, matrixUnit;
  FragmentLayout matrixSums, matrixInputs, matrixWeights;
  /// Whether four waves can multiply together, with weights in local memory.
  bool matrixWarpgroups = false;
  /// Whether one work-item can start to fill a whole stage of theirs.
  bool bulkCopies = false;
  /// What a kernel that uses the matrix unit may declare, if that is more than
  /// the device reports.
  int64_t matrixLocalBytes = 0;
  /// How many blocks a shader may declare, and how large one may be.
  int64_t maxStorageBlocks = 0, maxBlockBytes = 0;

  // Preferences and budgets.
  std::string layout, storage;
  /// Whether a plan that needs no vendor's instruction must do without them.
  bool portable = false;
  /// Whether local memory is fast enough to stage tiles and to share sums.
  bool staging = false;
  /// Whether an addition rounds a float to an integer faster than a conversion.
  bool roundByAdding = false;
  /// Whether OpenCL C's fma is an instruction.
  bool fusedMultiplyAdd = false;
  /// Whether the driver may unroll a loop of sums. Some then spill.
  bool driverUnrolls = false;
  /// Whether the driver is known to get barriers right in a branch that a whole
  /// work-group takes. PoCL 3.1 does not.
  bool conditionalBarriers = false;
  int64_t maxAccumulators = 0;
  /// What a work-item has before it spills, or 0 if the tiles' own limits do.
  int64_t maxRegisters = 0;
  int64_t maxScratchBytes = 0;
  /// Zero for no limit.
  int64_t maxLaunchMultiplies = 0;
  /// How many layers one launch may run, given `counters`.
  int64_t maxLaunchLayers = 0;
  /// What the shared cache keeps from one run to the next, or 0 if unknown.
  int64_t prefetchBytes = 0;

  // The cost model's figures.
  int64_t computeUnits = 0;
  int64_t lanesPerUnit = 0;
  int64_t waveSize = 0;
  int64_t registersPerUnit = 0;
  int64_t localBytesPerUnit = 0;
  /// What a driver leaves of that to shaders, or 0 for all.
  int64_t shaderBytesPerUnit = 0;
  int64_t memoryLatencyCycles = 0;
  double clockGHz = 0;
  double bandwidthGBs = 0;
  double launchMicroseconds = 0;
  /// Selection raises each estimate by up to this share, so that sampling meets
  /// other schedules than the best.
  double jitter = 0;
  Costs costs;
  /// Those that differ for the layers of a persistent kernel.
  Costs persistentCosts;
  /// Set by `getPersistent` alone.
  bool isPersistent = false;

  /// Returns the local memory for a kernel that uses the matrix unit, or not.
  int64_t getLocalBytes(bool usesMatrixUnit) const {
    return std::max(localMemoryBytes, usesMatrixUnit ? matrixLocalBytes : 0);
  }

  /// Returns the same for `maxRegisters`. A unit of fewer lanes than a wave
  /// leaves more to each.
  int64_t getRegisters(bool usesMatrixUnit) const {
    return usesMatrixUnit ? maxRegisters * waveSize / matrixSums.countLanes()
                          : maxRegisters;
  }
  /// Returns whether a plan's kernels may share launches.
  bool canMerge(bool usesMatrixUnit) const;
  /// Returns the most work-items of a persistent kernel. More would leave each
  /// too few registers.
  int64_t getPersistentItems() const {
    return std::min<int64_t>(512, maxWorkgroupSize);
  }
  /// Returns the target as the layers of a persistent kernel find it.
  Target getPersistent() const;
  /// Returns whether one instruction reads a fragment from local memory, as it
  /// does for the default layouts.
  bool loadsMatrices() const;
  /// Returns the bytes through which an emulated unit passes a lane's factors.
  int64_t getEmulatedLaneBytes() const {
    return 4 * roundUp(matrixInputs.countRegisters() +
                           matrixWeights.countRegisters(),
                       8);
  }

  bool operator==(const Target &) const = default;
  friend llvm::hash_code hash_value(const Target &target) {
    return llvm::hash_value(target.name);
  }

  static std::vector<Target> getBuiltIn();
  static Expected<Target> getBuiltIn(StringRef name);
  /// Returns the first built-in target, whose profile has every field.
  static const Target &getGeneric();
  /// Returns a built-in target by name, or the profile in a JSON file.
  static Expected<Target> load(StringRef nameOrFile);
  /// Reads a profile, whose missing fields are those of its "base" target.
  static Expected<Target> parse(StringRef json);
  /// Returns this target with `fields`, which have their JSON names, changed.
  Expected<Target> with(llvm::json::Object fields) const;
  llvm::json::Object toJSON() const;

  /// Returns the target in the `convc.target` attribute of the module around
  /// `op`: a `TargetAttr`, or a string with a built-in name or a JSON profile.
  /// Without one it is `generic`.
  static FailureOr<Target> of(Operation *op);
  void attachTo(ModuleOp module) const;
};

} // namespace convc

#endif // CONVC_TARGET_TARGET_H
