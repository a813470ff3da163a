//===- OpenCL.cpp - The back end for OpenCL 1.2 ---------------------------===//

#include "OpenCLC.h"

using namespace convc;
using namespace mlir;

static constexpr std::pair<llvm::StringLiteral, llvm::StringLiteral>
    kHelpers[] = {
#include "convc/Backends/OpenCL/Helpers.inc"
};

namespace {
class OpenCLBackend final : public Backend {
public:
  using Backend::Backend;

  void fitToDevice(Target &target,
                   const runtime::DeviceInfo &device) const override;
  std::unique_ptr<source::Language>
  createLanguage(const Target &target, Requirements &needs) const override {
    return source::createOpenCL(target, needs);
  }
  FailureOr<KernelLimits> measure(func::FuncOp kernel,
                                  const Target &target) const override;
};
} // namespace

void OpenCLBackend::fitToDevice(Target &target,
                                const runtime::DeviceInfo &device) const {
  auto has = [&](StringRef extension) {
    return llvm::is_contained(device.extensions, extension);
  };
  target.maxWorkgroupSize =
      std::min(target.maxWorkgroupSize, device.maxWorkgroupSize);
  target.localMemoryBytes =
      std::min(target.localMemoryBytes, device.localMemoryBytes);
  // A kernel writes at most one image.
  bool hasImages = device.maxImageReads > 0 && device.maxImageWrites > 0;
  target.maxImageSize = hasImages ? device.maxImageSize : 0;
  if (hasImages)
    target.maxImageReads = std::min(target.maxImageReads, device.maxImageReads);
  target.int64 = device.hasInt64;
  target.halfArithmetic = has("cl_khr_fp16");
  if (!has("cl_intel_subgroups") || !has("cl_intel_subgroups_short") ||
      !has("cl_intel_required_subgroup_size"))
    target.subgroups = "";
  // dp4a came with compute capability 6.1.
  if (device.nvidiaComputeCapability < 61)
    target.dotProduct = has("cl_khr_integer_dot_product") ? "khr"
                        : has("cl_arm_integer_dot_product_accumulate_int8")
                            ? "arm"
                        : has("cl_qcom_dot_product8") ? "qcom"
                                                      : "";
  if (target.matrixUnit == "nvidia" && device.nvidiaComputeCapability < 80) {
    target.asyncCopy = target.packedHalves = target.prefetch =
        target.matrixUnit = "";
    target.roundByAdding = false;
  }
  // That a kernel may declare more than is reported has been seen only here,
  // and other cards' caches are of other sizes. Only this one has warpgroups,
  // and only here have merged layers been timed.
  if (device.nvidiaComputeCapability != 90) {
    target.matrixLocalBytes = target.prefetchBytes = 0;
    target.matrixWarpgroups = target.bulkCopies = false;
    target.counters = "";
  } else {
    target.portable = false;
  }
  // Other vendors count units that differ from ours, or from model to model.
  if (device.nvidiaComputeCapability > 0)
    target.computeUnits = device.computeUnits;
}

static bool isInt64(Type type) {
  auto buffer = dyn_cast<kernel::BufferType>(type);
  return (buffer ? buffer.getElementType() : getElementTypeOrSelf(type))
      .isInteger(64);
}

static bool usesInt64(func::FuncOp kernel) {
  bool found = llvm::any_of(kernel.getArgumentTypes(), isInt64);
  kernel.walk([&](Operation *op) {
    found |= llvm::any_of(op->getResultTypes(), isInt64);
  });
  return found;
}

FailureOr<KernelLimits> OpenCLBackend::measure(func::FuncOp kernel,
                                               const Target &target) const {
  bool needsInt64 = usesInt64(kernel);
  if (needsInt64 && !target.int64)
    return kernel.emitError()
           << "it needs 64-bit integers, which " << target.name
           << " lacks; use --backend gles, which emulates them, or cut the "
              "graph before them with --outputs";
  return KernelLimits{.needsInt64 = needsInt64};
}

const Backend &convc::getOpenCLBackend() {
  static const OpenCLBackend backend(
      {.name = "opencl",
       .id = schema::Backend::OpenCL,
       .api = "OpenCL",
       .versionedApi = "OpenCL",
       .kernelNoun = "kernels",
       .drivers = "an OpenCL driver, or pocl-opencl-icd",
       .genericTarget = "generic",
       .extension = ".cl",
       .translation = "emit-opencl",
       .translationHelp = "Kernels to OpenCL C",
       .hasKernelLimits = true,
       .helpers = kHelpers});
  return backend;
}
