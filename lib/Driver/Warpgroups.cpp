//===- Warpgroups.cpp - Tries the warpgroup core on a device --------------===//

#include "Warpgroups.h"

#include "convc/Driver/Pipeline.h"
#include "convc/Support/Diagnostics.h"

#include "mlir/Parser/Parser.h"

using namespace convc;

/// Each output is the sum of its pixel's channels.
static constexpr size_t kChannels = 32, kPixels = 64;
static constexpr llvm::StringLiteral kModel = R"(
!map = tensor<1x32x8x8xf32>
func.func @main(%x: !map) -> !map {
  %w = graph.constant dense<1.0> : tensor<32x32x1x1xf32>
  %y = graph.conv2d %x, %w schedule <implicit_gemm, tile = [8, 1, 2],
      workgroup = [4, 32, 1], depth = 32, core = warpgroup>
      : (!map, tensor<32x32x1x1xf32>) -> !map
  return %y : !map
})";

static FailureOr<runtime::PlanPtr> compile(const Target &target) {
  mlir::DialectRegistry registry;
  registerDialects(registry);
  MLIRContext context(registry, MLIRContext::Threading::DISABLED);
  auto module = mlir::parseSourceString<ModuleOp>(kModel, &context);
  target.attachTo(*module);
  if (failed(runPipeline(*module, {})))
    return failure();
  return loadPlan(*module);
}

llvm::Error convc::tryWarpgroups(const Target &target,
                                 const convc_device *device) {
  FailureOr<runtime::PlanPtr> plan = compile(target);
  if (failed(plan))
    return makeError("its limits are too low");
  Expected<runtime::SessionPtr> session = createSession(plan->get(), device);
  if (!session)
    return session.takeError();

  std::vector<float> values, sums;
  for (size_t i = 0; i < kChannels * kPixels; ++i) {
    values.push_back(static_cast<float>(i % kPixels));
    sums.push_back(values.back() * kChannels);
  }
  size_t bytes = values.size() * sizeof(float);
  convc_session *own = session->get();
  convc_status status = convc_session_write_input(own, 0, values.data(), bytes);
  if (status == CONVC_OK)
    status = convc_session_run(own);
  if (status == CONVC_OK)
    status = convc_session_read_output(own, 0, values.data(), bytes);
  if (status == CONVC_OK && values != sums)
    return makeError("a small product came out wrong");
  return check(status);
}
