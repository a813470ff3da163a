//===- BinaryCacheTest.cpp - Cached and embedded kernels ------------------===//

#include "DeviceTest.h"
#include "Interception.h"

#include <fstream>

using namespace convc;
using namespace convc::test;
namespace fs = std::filesystem;

namespace {
class BinaryCache : public DeviceTest {
protected:
  /// Checks that `plan` runs, and returns where its kernels came from.
  std::string start(const TestPlan &plan = {}) {
    EXPECT_EQ(create(plan), CONVC_OK) << convc_last_error();
    EXPECT_EQ(run({}), kOutputOfZeros);
    return session ? runtime::getInfo(session.get()).kernelsFrom : "nowhere";
  }

  std::vector<fs::path> listFiles() const {
    return {fs::directory_iterator(cache), fs::directory_iterator()};
  }
};
} // namespace

/// Returns a plan that differs from the others only in a comment.
static TestPlan makePlan(int number) {
  TestPlan plan;
  plan.kernels[0].source += "// " + std::to_string(number);
  return plan;
}

TEST_F(BinaryCache, IsKeyedBySourceDeviceAndDriver) {
  EXPECT_EQ(start(), "source");
  Interception driver;
  EXPECT_EQ(start(), "cache");
  EXPECT_EQ(driver.count("clCreateProgramWithSource"), 0U);
  EXPECT_EQ(start(makePlan(1)), "source");
  for (cl_uint property : {CL_DEVICE_NAME, CL_DRIVER_VERSION}) {
    driver.answer("clGetDeviceInfo", property, "another");
    ASSERT_EQ(open(nullptr), CONVC_OK);
    EXPECT_EQ(start(), "source");
  }
  EXPECT_EQ(listFiles().size(), 4U);
}

TEST_F(BinaryCache, RebuildsWhatIsDamagedOrRefused) {
  start();
  fs::path entry = listFiles().at(0);
  auto expectRebuilt = [&] {
    EXPECT_EQ(start(), "source");
    EXPECT_EQ(start(), "cache");
  };
  for (uintmax_t size : {fs::file_size(entry) / 2, uintmax_t{0}}) {
    fs::resize_file(entry, size);
    expectRebuilt();
  }
  std::fstream(entry).seekp(100) << "damage";
  expectRebuilt();

  Interception driver;
  driver.inject = [](std::string_view name) {
    return name == "clCreateProgramWithBinary" ? CL_INVALID_BINARY : CL_SUCCESS;
  };
  EXPECT_EQ(start(), "source");
  EXPECT_EQ(listFiles().size(), 1U);
}

TEST_F(BinaryCache, EvictsWhatWasUsedLongestAgo) {
  start(makePlan(0));
  options.cache_bytes = fs::file_size(listFiles().at(0)) * 5 / 2;
  std::ofstream(cache + "/notes") << std::string(options.cache_bytes, 'a');
  start(makePlan(1));
  // A file's time may be too coarse to tell the next use from these.
  for (const fs::path &file : listFiles())
    fs::last_write_time(file,
                        fs::last_write_time(file) - std::chrono::hours(1));
  EXPECT_EQ(start(makePlan(0)), "cache");

  start(makePlan(2));
  EXPECT_EQ(listFiles().size(), 3U);
  EXPECT_TRUE(fs::exists(cache + "/notes"));
  EXPECT_EQ(start(makePlan(0)), "cache");
  EXPECT_EQ(start(makePlan(1)), "source");
}

TEST_F(BinaryCache, IsNotNeeded) {
  options.cache_bytes = 1;
  EXPECT_EQ(start(), "source");
  EXPECT_TRUE(listFiles().empty());
  options.cache_dir = "/dev/null/cache";
  EXPECT_EQ(start(), "source");
}

TEST_F(BinaryCache, HoldsProgramsBuiltOnSeveralThreads) {
  TestPlan plan;
  plan.kernels.push_back(plan.kernels[0]);
  TestKernel &second = plan.kernels[1];
  second.name = "other";
  second.source.replace(second.source.find("scale"), 5, second.name);
  plan.dispatches[1].kernel = 1;

  Interception driver;
  options.build_threads = 8;
  EXPECT_EQ(start(plan), "source");
  EXPECT_EQ(driver.count("clCreateProgramWithSource"), 2U);
  options.build_threads = 1;
  EXPECT_EQ(start(plan), "cache");
}

TEST_F(BinaryCache, PrefersEmbeddedBinariesThatFit) {
  options.cache_dir = "";
  TestPlan plan;
  EXPECT_EQ(start(plan), "source");
  ASSERT_EQ(runtime::getBinaries(session.get(), plan.binaries), CONVC_OK);
  size_t bytes = plan.binaries.programs.at(0).size();
  plan.weightsOffset *= 2 + bytes / runtime::kWeightsAlignment;
  EXPECT_EQ(start(plan), "plan");

  ++plan.binaries.key;
  EXPECT_EQ(start(plan), "source");
  --plan.binaries.key;
  plan.binaries.programs = {"no driver takes this"};
  EXPECT_EQ(start(plan), "source");
}
