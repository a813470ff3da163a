//===- DeviceTest.h - A fixture for tests that need a device --------------===//

#ifndef CONVC_TEST_UNIT_RUNTIME_DEVICETEST_H
#define CONVC_TEST_UNIT_RUNTIME_DEVICETEST_H

#include "TestPlan.h"

#include <array>
#include <cstdlib>
#include <dlfcn.h>
#include <filesystem>

/// Looks up an OpenCL function that the runtime has no use for.
#define FIND(name)                                                             \
  reinterpret_cast<decltype(&(name))>(                                         \
      dlsym(dlopen("libOpenCL.so.1", RTLD_NOW), #name))

namespace convc::test {

/// An input or an output of TestPlan.
using Values = std::array<float, 8>;

inline constexpr Values kOutputOfZeros = {2, 5, 8, 11, 14, 17, 20, 23};

/// Replaces `values` with the output for them.
inline convc_status infer(convc_session *session, Values &values) {
  convc_status status =
      convc_session_write_input(session, 0, &values, sizeof(values));
  if (status == CONVC_OK)
    status = convc_session_run(session);
  if (status == CONVC_OK)
    status = convc_session_read_output(session, 0, &values, sizeof(values));
  return status;
}

/// Gives each test the default device, and an empty cache of its own.
class DeviceTest : public testing::Test {
protected:
  void SetUp() override {
    if (runtime::listDevices().empty())
      GTEST_SKIP() << "no OpenCL device";
    setUpOn(nullptr);
  }

  void setUpOn(const char *selector) {
    ASSERT_EQ(open(selector), CONVC_OK) << convc_last_error();
    ASSERT_TRUE(mkdtemp(cache.data()));
    options.cache_dir = cache.c_str();
  }

  void TearDown() override { std::filesystem::remove_all(cache); }

  convc_status open(const char *selector) {
    convc_device *opened = nullptr;
    convc_status status = convc_device_open(selector, &opened);
    device.reset(opened);
    return status;
  }

  /// Frees the plan at once, which the session must not mind.
  convc_status create(const TestPlan &source) {
    runtime::PlanPtr plan = load(source.write());
    EXPECT_TRUE(plan) << convc_last_error();
    convc_session *created = nullptr;
    convc_status status =
        convc_session_create_with(plan.get(), device.get(), &options, &created);
    session.reset(created);
    return status;
  }

  Values run(Values values) {
    EXPECT_EQ(infer(session.get(), values), CONVC_OK) << convc_last_error();
    return values;
  }

  std::string cache = testing::TempDir() + "convc-XXXXXX";
  convc_session_options options = CONVC_SESSION_OPTIONS_INIT;
  runtime::DevicePtr device;
  runtime::SessionPtr session;
};

} // namespace convc::test

#endif // CONVC_TEST_UNIT_RUNTIME_DEVICETEST_H
