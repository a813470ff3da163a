//===- FaultTest.cpp - Leaks, and injected failures -----------------------===//

#include "DeviceTest.h"
#include "Interception.h"

#include <malloc.h>

using namespace convc;
using namespace convc::test;

namespace {
class Faults : public DeviceTest {
protected:
  void SetUp() override {
    DeviceTest::SetUp();
    if (IsSkipped())
      return;
    driver.emplace();
    // This fills the cache, so that the many sessions to come start quickly.
    ASSERT_EQ(useOnce(), CONVC_OK) << convc_last_error();
  }

  /// Goes from a plan's bytes to an output, and frees all again.
  convc_status useOnce() {
    convc_plan *plan = nullptr;
    convc_session *own = nullptr;
    Values values{};
    std::array<double, 2> times{};
    convc_status status =
        convc_plan_load_bytes(file.data(), file.size(), &plan);
    if (status == CONVC_OK)
      status = convc_session_create_with(plan, device.get(), &options, &own);
    if (status == CONVC_OK)
      status = infer(own, values);
    if (status == CONVC_OK)
      status = convc_session_profile(own, times.data(), times.size());
    convc_session_free(own);
    convc_plan_free(plan);
    EXPECT_TRUE(status != CONVC_OK || values == kOutputOfZeros);
    return status;
  }

  /// Does the same, and checks that nothing is left.
  convc_status useWithoutLeaks() {
    // The last error holds memory, so make it the same before and after.
    convc_session_run(nullptr);
    ptrdiff_t before = heap.liveBlocks;
    convc_status status = useOnce();
    heap.failAt = SIZE_MAX;
    convc_session_run(nullptr);
    EXPECT_EQ(heap.liveBlocks, before);
    EXPECT_EQ(driver->liveObjects, 0);
    return status;
  }

  Bytes file = TestPlan().write();
  std::optional<Interception> driver;
};
} // namespace

/// Counts the driver's memory too.
static ptrdiff_t getAllocatedBytes() {
  return static_cast<ptrdiff_t>(mallinfo2().uordblks);
}

TEST_F(Faults, AHundredThousandRunsLeakNothing) {
  constexpr int kRuns = 100'000;
  ASSERT_EQ(create({}), CONVC_OK) << convc_last_error();
  for (int i = 0; i < 100; ++i)
    run({});
  ptrdiff_t objects = driver->liveObjects, bytes = getAllocatedBytes();
  size_t allocations = heap.allocations;
  for (int i = 0; i < kRuns; ++i)
    ASSERT_EQ(convc_session_run(session.get()), CONVC_OK);
  EXPECT_EQ(heap.allocations, allocations);
  EXPECT_EQ(driver->liveObjects, objects);
  EXPECT_LT(getAllocatedBytes() - bytes, kRuns) << "a byte or more a run";
  EXPECT_EQ(run({}), kOutputOfZeros);
}

TEST_F(Faults, AThousandLoadsLeakNothing) {
  for (int i = 0; i < 1000 && !HasFailure(); ++i)
    ASSERT_EQ(useWithoutLeaks(), CONVC_OK) << convc_last_error();
}

TEST_F(Faults, EachHostAllocationMayFail) {
  size_t before = heap.allocations;
  useOnce();
  size_t count = heap.allocations - before;
  ASSERT_GT(count, 20U);
  for (size_t i = 0; i < count; ++i) {
    // useWithoutLeaks first makes an error, whose allocations do not count.
    before = heap.allocations;
    convc_session_run(nullptr);
    heap.failAt = 2 * heap.allocations - before + i;
    EXPECT_EQ(useWithoutLeaks(), CONVC_OUT_OF_MEMORY) << i;
  }
}

TEST_F(Faults, EachDeviceAllocationMayFail) {
  // The arena, the weights, the input and the output.
  for (int failing = 0; failing < 4; ++failing) {
    driver->inject = [left = failing](std::string_view name) mutable {
      return name == "clCreateBuffer" && left-- == 0
                 ? CL_MEM_OBJECT_ALLOCATION_FAILURE
                 : CL_SUCCESS;
    };
    EXPECT_EQ(useWithoutLeaks(), CONVC_OUT_OF_MEMORY) << failing;
  }
}

TEST_F(Faults, TheBuildMayFail) {
  driver->inject = [](std::string_view name) {
    return name == "clBuildProgram" ? CL_BUILD_PROGRAM_FAILURE : CL_SUCCESS;
  };
  EXPECT_EQ(useWithoutLeaks(), CONVC_DEVICE_ERROR);
  EXPECT_THAT(useOnce(), failsWith(CONVC_DEVICE_ERROR, "cannot build"));

  // On several threads too.
  TestPlan plan;
  plan.kernels.resize(4, plan.kernels[0]);
  options.build_threads = 4;
  EXPECT_THAT(create(plan), failsWith(CONVC_DEVICE_ERROR, "cannot build"));
  EXPECT_EQ(driver->liveObjects, 0);
}

TEST_F(Faults, TheSourceMayNotInflate) {
  TestPlan plan;
  plan.kernels[0].deflated = {0x78, 0x9C, 0xFF};
  plan.kernels[0].sourceBytes = 100;
  EXPECT_THAT(create(plan),
              failsWith(CONVC_INVALID_PLAN, "does not inflate to 100 bytes"));
  EXPECT_EQ(driver->liveObjects, 0);
}

TEST_F(Faults, TheDeviceMayBeLostAtAnyCall) {
  int calls = 0, lostAt = INT32_MAX;
  driver->inject = [&](std::string_view name) {
    // Real kernels are in flight, so waiting for them has to go on working.
    bool isLost = calls++ >= lostAt;
    return isLost && name != "clFinish" ? CL_OUT_OF_RESOURCES : CL_SUCCESS;
  };
  useOnce();
  // The last calls only drain the two queues, and have nobody to tell.
  int count = calls - 3;
  ASSERT_GT(count, 50);
  for (lostAt = 0; lostAt < count; ++lostAt) {
    calls = 0;
    EXPECT_EQ(useWithoutLeaks(), CONVC_DEVICE_ERROR) << lostAt;
  }
}

TEST_F(Faults, ARunThatFailsLeavesNoOutput) {
  ASSERT_EQ(create({}), CONVC_OK) << convc_last_error();
  Values values = run({});
  driver->inject = [](std::string_view name) {
    return name == "clFinish" ? CL_OUT_OF_RESOURCES : CL_SUCCESS;
  };
  EXPECT_THAT(convc_session_run(session.get()),
              failsWith(CONVC_DEVICE_ERROR, "run: CL_OUT_OF_RESOURCES"));
  EXPECT_THAT(convc_session_read_output(session.get(), 0, &values, 32),
              failsWith(CONVC_INVALID_ARGUMENT, "has no value"));
  driver->inject = nullptr;
  EXPECT_EQ(run({}), kOutputOfZeros);
  session.reset();
  EXPECT_EQ(driver->liveObjects, 0);
}
