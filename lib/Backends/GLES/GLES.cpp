//===- GLES.cpp - The back end for OpenGL ES 3.1 --------------------------===//

#include "GLSL.h"
#include "Passes.h"
#include "ShaderInterface.h"

#include "convc/Runtime/PlanFormat.h"

#include "mlir/Transforms/Passes.h"

#include <map>

using namespace convc;
using namespace mlir;

static constexpr std::pair<llvm::StringLiteral, llvm::StringLiteral>
    kHelpers[] = {
#include "convc/Backends/GLES/Helpers.inc"
};

namespace {
class GLESBackend final : public Backend {
public:
  using Backend::Backend;

  void limit(Target &target) const override {
    target.maxImageSize = target.constantBytes = target.matrixLocalBytes = 0;
    target.storage = "buffer";
    target.subgroups = target.asyncCopy = target.packedHalves =
        target.prefetch = target.counters = target.matrixUnit = "";
    target.roundByAdding = target.matrixWarpgroups = target.bulkCopies = false;
    if (target.dotProduct != "emulated")
      target.dotProduct = "";
    if (target.shaderBytesPerUnit > 0)
      target.localBytesPerUnit =
          std::min(target.localBytesPerUnit, target.shaderBytesPerUnit);
  }

  void fitToDevice(Target &target,
                   const runtime::DeviceInfo &device) const override {
    target.maxWorkgroupSize = std::min<int64_t>(device.maxWorkgroupSize, 1024);
    target.localMemoryBytes = device.localMemoryBytes;
    target.maxStorageBlocks = device.maxStorageBlocks;
    target.maxBlockBytes = device.maxBlockBytes;
  }

  void registerPasses() const override { gles::registerGLESPasses(); }

  void addMemoryPasses(OpPassManager &modules) const override {
    modules.addPass(gles::createWidenMemoriesPass());
    modules.addPass(gles::createBindBlocksPass());
  }

  void addLegalizePasses(OpPassManager &modules) const override {
    OpPassManager &kernels = modules.nest<func::FuncOp>();
    kernels.addPass(gles::createLowerAccessesPass());
    kernels.addPass(gles::createSplitVectorsPass());
    kernels.addPass(gles::createSpeculateLoadsPass());
    kernels.addPass(createLoopInvariantCodeMotionPass());
    kernels.addPass(createCSEPass());
    kernels.addPass(gles::createOverlapLoadsPass());
  }

  std::unique_ptr<source::Language>
  createLanguage(const Target &, Requirements &needs) const override {
    return source::createGLSL(needs);
  }

  FailureOr<KernelLimits> measure(func::FuncOp kernel,
                                  const Target &) const override {
    return KernelLimits{.localBytes = kernel::getLocalBytes(kernel.getBody()),
                        .storageBlocks = source::countStorageBlocks(kernel)};
  }

  int64_t getBinding(BlockArgument memory) const override {
    return kernel::getBinding(memory);
  }

  LogicalResult checkDispatch(plan::DispatchOp dispatch, func::FuncOp kernel,
                              ArrayRef<Place> places,
                              const Target &target) const override;
};
} // namespace

/// Refuses a storage block that is larger than the target allows, or that some
/// device could not start at its first memory. A block spans from there to the
/// end of its last.
LogicalResult GLESBackend::checkDispatch(plan::DispatchOp dispatch,
                                         func::FuncOp kernel,
                                         ArrayRef<Place> places,
                                         const Target &target) const {
  std::map<std::pair<int64_t, schema::Space>, std::pair<int64_t, int64_t>>
      spans;
  for (auto [memory, parameter, place] :
       llvm::zip(dispatch.getMemories(), kernel.getArguments(), places)) {
    if (place.offset % runtime::kBlockAlignment != 0)
      return emitError(memory.getLoc())
             << "expected a shader's buffer at a multiple of "
             << runtime::kBlockAlignment << " bytes, found " << place.offset;
    auto &[begin, end] =
        spans.try_emplace({getBinding(parameter), place.space}, place.offset, 0)
            .first->second;
    begin = std::min(begin, place.offset);
    end = std::max(end,
                   place.offset +
                       cast<kernel::BufferType>(memory.getType()).getBytes());
    if (end - begin > target.maxBlockBytes)
      return emitError(dispatch.getLoc())
             << "it needs " << end - begin
             << " bytes in one storage block, but " << target.name << " allows "
             << target.maxBlockBytes
             << "; use a smaller --input-shape, --precision f16, or --target "
                "native on the device";
  }
  return success();
}

const Backend &convc::getGLESBackend() {
  static const GLESBackend backend(
      {.name = "gles",
       .id = schema::Backend::GLES,
       .api = "OpenGL ES",
       .versionedApi = "OpenGL ES 3.1",
       .kernelNoun = "shaders",
       .drivers = "an OpenGL ES 3.1 driver, or libegl-mesa0",
       .genericTarget = "generic-gles",
       .extension = ".comp",
       .translation = "emit-glsl",
       .translationHelp = "A legalised kernel to GLSL ES",
       .helpers = kHelpers});
  return backend;
}
