//===- TestPlan.h - Small plans made by hand ------------------------------===//

#ifndef CONVC_TEST_UNIT_RUNTIME_TESTPLAN_H
#define CONVC_TEST_UNIT_RUNTIME_TESTPLAN_H

#include "convc/Runtime/Handles.h"
#include "convc/Runtime/Introspection.h"
#include "convc/Runtime/PlanFormat.h"

#include <gmock/gmock.h>

#include <functional>
#include <optional>
#include <string>
#include <vector>

namespace convc::test {

using Bytes = std::vector<uint8_t>;

struct TestPort {
  std::string name;
  schema::DataType type = schema::DataType::F32;
  std::vector<int64_t> shape = {2, 4};
  std::vector<int32_t> dimensions = {};
};

struct TestKernel {
  std::string name, source;
  uint32_t workgroupSize;
  uint32_t localBytes = 0, storageBlocks = 0;
  Bytes deflated = {};
  uint32_t sourceBytes = 0;
};

struct TestImage {
  uint32_t width, height;
  schema::DataType type;
  int64_t dataOffset;
};

struct TestArgument {
  schema::Space space;
  int32_t index = 0;
  uint64_t offset = 0, bytes = 32;
  schema::DataType type = schema::DataType::F32;
  uint8_t binding = 0;
};

struct TestDispatch {
  uint32_t kernel, groups;
  std::vector<TestArgument> arguments;
  uint64_t flops = 0;
  /// The work-groups for each value of the first extent, from one.
  std::vector<uint32_t> limit = {};
};

/// One dimension, from 1 to `max`, and one kernel set.
struct TestSizes {
  int32_t max = 2;
  std::vector<schema::Extent> extents;
  std::vector<int32_t> shapes, values;
};

/// A plan whose fields a test may change before it is written. It starts as
/// y = (x * w + 3) * w - 1, through the arena, for x of 2x4 and w = 1..8.
struct TestPlan {
  TestPlan();

  Bytes write() const;
  flatbuffers::Offset<schema::Plan>
  addTables(flatbuffers::FlatBufferBuilder &builder) const;

  uint32_t formatVersion = runtime::kFormatVersion;
  schema::Backend backend = schema::Backend::OpenCL;
  std::string preamble =
      "#define WORKGROUP(n) __attribute__((reqd_work_group_size(n, 1, 1)))";
  std::vector<std::string> features;
  std::vector<TestPort> inputs = {{"x"}}, outputs = {{"y"}};
  std::vector<TestKernel> kernels;
  std::vector<TestImage> images;
  std::vector<TestDispatch> dispatches;
  uint64_t arenaBytes = 64;
  uint64_t weightsOffset = runtime::kWeightsAlignment;
  std::vector<float> weights = {-9, -9, -9, -9, 1, 2, 3, 4, 5, 6, 7, 8};
  uint64_t weightBufferBytes = 48;
  runtime::Binaries binaries;
  std::vector<TestPlan> variants;
  std::optional<TestSizes> sizes;
};

/// One change to the plan above, and how the runtime must refuse it.
struct Flaw {
  const char *message;
  std::function<void(TestPlan &)> apply;
};

/// Appends the checksum.
Bytes seal(Bytes contents);

/// Returns null if the plan is refused.
runtime::PlanPtr load(const Bytes &file);

/// A file that holds `contents` for as long as this lives.
struct TemporaryFile {
  explicit TemporaryFile(std::string_view contents = "");
  TemporaryFile(const TemporaryFile &) = delete;
  TemporaryFile &operator=(const TemporaryFile &) = delete;
  ~TemporaryFile();

  std::string path;
};

/// Matches a status, together with part of the thread's last error.
MATCHER_P2(failsWith, status, message, "") {
  *result_listener << "with the error: " << convc_last_error();
  return arg == status &&
         std::string(convc_last_error()).find(message) != std::string::npos;
}

} // namespace convc::test

#endif // CONVC_TEST_UNIT_RUNTIME_TESTPLAN_H
