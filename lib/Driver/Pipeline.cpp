//===- Pipeline.cpp - From a graph to a plan ------------------------------===//

#include "convc/Driver/Pipeline.h"

#include "convc/Backends/Backend.h"
#include "convc/Dialect/Graph/Transforms/Passes.h"
#include "convc/Dialect/Plan/Transforms/Passes.h"
#include "convc/Fusion/Passes.h"
#include "convc/Precision/Passes.h"
#include "convc/Schedules/Passes.h"
#include "convc/Target/TargetAttr.h"

#include "mlir/Pass/PassManager.h"
#include "mlir/Transforms/Passes.h"

using namespace convc;
using namespace mlir;

selection::SelectPassOptions
convc::getSelectOptions(const PipelineOptions &options) {
  return {options.algorithm, options.layout, options.storage, options.explain};
}

void convc::registerDialects(DialectRegistry &registry) {
  registry.insert<arith::ArithDialect, func::FuncDialect, math::MathDialect,
                  scf::SCFDialect, graph::GraphDialect, kernel::KernelDialect,
                  plan::PlanDialect, schedule::ScheduleDialect, ConvcDialect>();
  registry.addExtension(+[](MLIRContext *, ConvcDialect *dialect) {
    dialect->legalize = legalizeTarget;
  });
}

void convc::registerPasses() {
  graph::registerGraphPasses();
  precision::registerPrecisionPasses();
  fusion::registerFusionPasses();
  selection::registerSelectPasses();
  schedule::registerSchedulePasses();
  for (const Backend *backend : Backend::getAll())
    backend->registerPasses();
  plan::registerPlanPasses();
  registerCanonicalizerPass();
  registerCSEPass();
  registerLoopInvariantCodeMotionPass();
}

/// MLIR's own passes run on any operation, and are meant for each function.
static void add(OpPassManager &manager, std::unique_ptr<Pass> pass) {
  (pass->getOpName() ? manager : manager.nest<func::FuncOp>())
      .addPass(std::move(pass));
}

static void add(OpPassManager &manager,
                function_ref<void(OpPassManager &)> addPasses) {
  addPasses(manager);
}

LogicalResult convc::runPipeline(ModuleOp module,
                                 const PipelineOptions &options,
                                 function_ref<LogicalResult(StringRef)> observe,
                                 StringRef end) {
  FailureOr<Target> target = Target::of(module);
  if (failed(target))
    return failure();
  const Backend &backend = Backend::of(*target);
  LogicalResult status = success();
  bool hasEnded = false;
  auto phase = [&](StringRef name, auto... passes) {
    hasEnded |= name == end;
    if (hasEnded)
      return;
    PassManager manager(module.getContext(), ModuleOp::getOperationName(),
                        PassManager::Nesting::Implicit);
    (add(manager, std::move(passes)), ...);
    if (manager.empty())
      return;
    status = success(succeeded(status) && succeeded(manager.run(module)) &&
                     (!observe || succeeded(observe(name))));
  };
  const auto &[half, storage, layout, algorithm, bits, block, explain, mix] =
      options;

  // A model may bring its kernels, as the later phases write them.
  FailureOr<func::FuncOp> model = graph::getModel(module);
  if (failed(model))
    return failure();
  if (model->getOps<graph::KernelOp>().empty()) {
    FailureOr<precision::Requests> requests =
        precision::findRequests(*model, mix.rules);
    if (failed(requests))
      return failure();
    phase("simplify", graph::createSimplifyPass(),
          precision::createAssignPass(*requests, mix));
    phase("quantize", precision::createQuantizeActivationsPass(),
          precision::createHoistRequantizePass(),
          precision::createQuantizeWeightsPass({bits, block}));
    phase("fuse", graph::createFusePass(), graph::createSinkNormsPass(),
          graph::createMarkExactPass(),
          fusion::createFormKernelsPass({storage, half}));
  } else if (!mix.rules.empty() || mix.calibration) {
    return model->emitError("a model that has its kernels has their precisions "
                            "too; drop --layer-precision and --calibrate");
  }
  phase("select", selection::createSelectPass(getSelectOptions(options)));
  phase("decompose", graph::createRelaxEpiloguesPass(),
        schedule::createDecomposePass(),
        schedule::createPackWeightsPass({storage}));
  phase("generate", schedule::createGeneratePass(),
        plan::createPrefetchWeightsPass(), plan::createMarkConstantsPass(),
        std::bind_front(&Backend::addMemoryPasses, &backend),
        plan::createShareKernelsPass());
  phase("optimize", createCanonicalizerPass(),
        createLoopInvariantCodeMotionPass(), createCSEPass());
  phase("legalize", std::bind_front(&Backend::addLegalizePasses, &backend));
  phase("plan", plan::createMergeDispatchesPass(),
        plan::createShareKernelsPass(), plan::createPlanMemoryPass());
  return status;
}
