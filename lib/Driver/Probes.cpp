//===- Probes.cpp - Tries a target's doubtful cores on a device -----------===//

#include "Probes.h"

#include "convc/Driver/Pipeline.h"
#include "convc/Support/Diagnostics.h"

#include "mlir/Parser/Parser.h"

using namespace convc;

/// Each output is the sum of its pixel's channels. The blanks are the types of
/// the factors and of the sums, a weight of one, and a schedule.
static constexpr size_t kChannels = 128, kPixels = 64;
static constexpr const char *kModel = R"(
func.func @main(%x: tensor<1x8x8x128x{0}>) -> tensor<1x128x8x8x{1}> {{
  %w = graph.constant dense<{2}> : tensor<128x128x1x1x{0}>
  %t = graph.transpose %x [0, 3, 1, 2] : tensor<1x8x8x128x{0}> -> tensor<1x128x8x8x{0}>
  %y = graph.conv2d %t, %w schedule(#schedule.{3})
      : (tensor<1x128x8x8x{0}>, tensor<128x128x1x1x{0}>) -> tensor<1x128x8x8x{1}>
  return %y : tensor<1x128x8x8x{1}>
})";

static FailureOr<runtime::PlanPtr> compile(const Target &target,
                                           StringRef model) {
  mlir::DialectRegistry registry;
  registerDialects(registry);
  MLIRContext context(registry, MLIRContext::Threading::DISABLED);
  auto module = mlir::parseSourceString<ModuleOp>(model, &context);
  target.attachTo(*module);
  if (failed(runPipeline(*module, {})))
    return failure();
  return loadPlan(PlanVariant{{*module}});
}

template <typename Factor, typename Sum>
static llvm::Error trySchedule(const Target &target, StringRef schedule,
                               const convc_device *device) {
  constexpr bool kIsFloat = std::is_floating_point_v<Sum>;
  FailureOr<runtime::PlanPtr> plan =
      compile(target, llvm::formatv(kModel, kIsFloat ? "f32" : "i8",
                                    kIsFloat ? "f32" : "i32",
                                    kIsFloat ? "1.0" : "1", schedule)
                          .str());
  if (failed(plan))
    return makeError("its limits are too low");
  Expected<runtime::SessionPtr> session = createSession(plan->get(), device);
  if (!session)
    return session.takeError();

  std::vector<Factor> values;
  std::vector<Sum> sums, found(kChannels * kPixels);
  for (size_t i = 0; i < found.size(); ++i) {
    size_t pixel = i / kChannels;
    values.push_back(static_cast<Factor>(pixel));
    sums.push_back(static_cast<Sum>(i % kPixels * kChannels));
  }
  convc_session *own = session->get();
  convc_status status = convc_session_write_input(
      own, 0, values.data(), values.size() * sizeof(Factor));
  if (status == CONVC_OK)
    status = convc_session_run(own);
  if (status == CONVC_OK)
    status = convc_session_read_output(own, 0, found.data(),
                                       found.size() * sizeof(Sum));
  if (status == CONVC_OK && found != sums)
    return makeError("a small product came out wrong");
  return check(status);
}

void convc::probeCores(Target &target, const convc_device *device) {
  auto fails = [&](StringRef core, llvm::Error error) {
    if (!error)
      return false;
    // What follows a semicolon is advice for a plan that is already compiled.
    llvm::errs() << "note: compiling for " << target.name << " without " << core
                 << ": "
                 << StringRef(toString(std::move(error))).split(';').first
                 << '\n';
    return true;
  };
  auto tryFloats = [&](StringRef schedule) {
    return trySchedule<float, float>(target, schedule, device);
  };
  auto tryBytes = [&](StringRef schedule) {
    return trySchedule<int8_t, int32_t>(target, schedule, device);
  };

  if (target.matrixWarpgroups &&
      fails("warpgroups",
            tryFloats("gemm<tile = [8, 1, 2], depth = 32, "
                      "workgroup = [4, 32, 1], core = warpgroup>")))
    target.matrixWarpgroups = false;
  if (target.matrixWarpgroups && target.bulkCopies &&
      fails("bulk copies",
            tryBytes("gemm<tile = [8, 1, 2], depth = 128, groups = 2, "
                     "workgroup = [4, 32, 1], core = warpgroup>")))
    target.bulkCopies = false;
  const FragmentLayout &sums = target.matrixSums;
  std::string fragment =
      llvm::formatv("gemm<tile = [{0}, 1, {1}], workgroup = [{2}, {3}, 1], "
                    "depth = 64, core = matrix>",
                    sums.countRegisters('n'), sums.countRegisters('m'),
                    sums.countLanes('n'), sums.countLanes('m'));
  if (!target.matrixUnit.empty() && target.matrixUnit != "nvidia" &&
      fails("its matrix unit", tryFloats(fragment)))
    target.matrixUnit = "";
  if (llvm::is_contained({"arm", "qcom"}, target.dotProduct) &&
      fails("its dot product",
            tryBytes(
                "direct<tile = [4, 1, 1], workgroup = [8, 4, 1], core = dot>")))
    target.dotProduct = "";
}
