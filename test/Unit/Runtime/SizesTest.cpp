//===- SizesTest.cpp - Ranges, and lengths that depend on data ------------===//

#include "DeviceTest.h"
#include "Interception.h"
#include "OpenCL/Device.h"
#include "convc/Runtime/convc_opencl.hpp"

using namespace convc;
using namespace convc::test;
using runtime::opencl::cl;
using testing::ElementsAre;

/// Takes x of 1..2x4. Gives y = x + rows, and the first x[0] of 10, 11 and so
/// on.
static TestPlan makePlan() {
  using enum schema::DataType;
  using schema::Operation::Constant, schema::Operation::Count,
      schema::Operation::Length;
  using schema::Space::Input, schema::Space::Output;
  TestPlan plan;
  plan.features = {"ranges"};
  plan.inputs = {
      {"x", F32, {2, 4}, {0, -1}}, {"extents", I32, {1}}, {"masks", U8, {1}}};
  plan.outputs = {{"y"}, {"kept", F32, {4}}, {"counts", I32, {1}}};
  plan.kernels = {{"add", R"(
    WORKGROUP(4) kernel void add(global const float *x, uint xAt,
                                 global const int *rows, uint rowsAt,
                                 global float *y, uint yAt,
                                 global float *kept, uint keptAt,
                                 global int *counts, uint countsAt) {
      uint i = get_global_id(0);
      y[i] = x[i] + rows[0];
      if (i < 4)
        kept[i] = 10 + i;
      if (i == 0)
        counts[0] = x[0];
    })",
                   4}};
  plan.dispatches = {{0,
                      2,
                      {{Input},
                       {Input, 1, 0, 4, I32},
                       {Output},
                       {Output, 1, 0, 16},
                       {Output, 2, 0, 4, I32}},
                      0,
                      {1, 2}}};
  plan.sizes = {.extents = {{Length, 0, 0}, {Constant, 4, 0}, {Count, 0, 0}},
                .shapes = {0, 1, 2},
                .values = {0}};
  return plan;
}

namespace {
class Sizes : public DeviceTest {
protected:
  void SetUp() override {
    DeviceTest::SetUp();
    if (IsSkipped())
      return;
    ASSERT_EQ(create(makePlan()), CONVC_OK) << convc_last_error();
  }

  convc_status resize(int64_t rows, int64_t columns = 4) {
    std::array shape = {rows, columns};
    return convc_session_set_input_shape(session.get(), 0, {2, shape.data()});
  }

  /// Runs on `rows` whose elements are all `value`.
  void compute(int64_t rows, float value) {
    Values x;
    x.fill(value);
    ASSERT_EQ(resize(rows), CONVC_OK) << convc_last_error();
    ASSERT_EQ(convc_session_write_input(session.get(), 0, &x, rows * 16),
              CONVC_OK);
    ASSERT_EQ(convc_session_run(session.get()), CONVC_OK) << convc_last_error();
  }

  std::vector<float> read(size_t output) {
    const convc_port *port = nullptr;
    EXPECT_EQ(convc_session_output(session.get(), output, &port), CONVC_OK);
    std::vector<float> values(port->bytes / sizeof(float));
    EXPECT_EQ(convc_session_read_output(session.get(), output, values.data(),
                                        port->bytes),
              CONVC_OK)
        << convc_last_error();
    return values;
  }
};
} // namespace

TEST_F(Sizes, OutputsHaveTheirPresentShapes) {
  compute(2, 3);
  EXPECT_EQ(read(0), std::vector<float>(8, 5));
  EXPECT_THAT(read(1), ElementsAre(10, 11, 12));
  compute(1, 0);
  EXPECT_THAT(read(0), ElementsAre(1, 1, 1, 1));
  EXPECT_THAT(read(1), ElementsAre());
}

TEST_F(Sizes, AChangeBuildsAndAllocatesNothing) {
  compute(2, 1);
  Interception driver;
  size_t before = heap.allocations;
  for (int64_t rows : {1, 2, 1})
    compute(rows, 1);
  EXPECT_EQ(heap.allocations, before);
  EXPECT_EQ(driver.count("clBuildProgram") + driver.count("clCreateBuffer"),
            0U);
}

TEST_F(Sizes, AWrongShapeChangesNothing) {
  compute(1, 2);
  EXPECT_THAT(resize(3), failsWith(CONVC_INVALID_ARGUMENT,
                                   "input 'x' takes 1..2x4, not 3x4"));
  EXPECT_THAT(resize(0), failsWith(CONVC_INVALID_ARGUMENT, "not 0x4"));
  EXPECT_THAT(resize(1, 8), failsWith(CONVC_INVALID_ARGUMENT, "not 1x8"));
  EXPECT_THAT(read(0), ElementsAre(3, 3, 3, 3));
}

TEST_F(Sizes, ANewShapeNeedsNewData) {
  compute(1, 2);
  ASSERT_EQ(resize(2), CONVC_OK);
  EXPECT_THAT(convc_session_run(session.get()),
              failsWith(CONVC_INVALID_ARGUMENT, "input 'x' has no value"));
}

TEST_F(Sizes, TheApplicationsBufferNeedOnlyHoldThisSize) {
  std::array<float, 4> row = {2, 3, 4, 5};
  auto makeBuffer = [&] {
    return runtime::opencl::create("create a buffer", cl().clCreateBuffer,
                                   convc_opencl_session_context(session.get()),
                                   CL_MEM_COPY_HOST_PTR, sizeof(row), &row);
  };
  auto x = makeBuffer(), y = makeBuffer();
  ASSERT_EQ(resize(1), CONVC_OK);
  ASSERT_EQ(convc_opencl_bind_input(session.get(), 0, x.get()), CONVC_OK);
  ASSERT_EQ(convc_opencl_bind_output(session.get(), 0, y.get()), CONVC_OK);
  ASSERT_EQ(convc_session_run(session.get()), CONVC_OK) << convc_last_error();
  cl().clEnqueueReadBuffer(convc_opencl_session_queue(session.get()), y.get(),
                           CL_TRUE, 0, sizeof(row), &row, 0, nullptr, nullptr);
  EXPECT_THAT(row, ElementsAre(3, 4, 5, 6));

  ASSERT_EQ(resize(2), CONVC_OK);
  EXPECT_THAT(convc_session_run(session.get()),
              failsWith(CONVC_INVALID_ARGUMENT, "32"));
}

TEST_F(Sizes, RunsOfSeveralSizesAreSubmittedWithoutAWait) {
  using runtime::opencl::create, runtime::opencl::Owned;
  cl_context context = convc_opencl_session_context(session.get());
  cl_command_queue queue = convc_opencl_session_queue(session.get());
  Values values{};
  auto makeBuffer = [&] {
    return create("create a buffer", cl().clCreateBuffer, context,
                  CL_MEM_COPY_HOST_PTR, sizeof(values), &values);
  };
  ASSERT_EQ(convc_opencl_bind_input(session.get(), 0, makeBuffer().get()),
            CONVC_OK);

  // Nothing starts until all are submitted, and each must keep its own size.
  Owned<cl_event> ready =
      create("create an event", FIND(clCreateUserEvent), context);
  cl_event waited = ready.get();
  const int64_t sizes[] = {2, 1, 2, 2, 1, 2};
  std::vector<Owned<cl_mem>> outputs;
  for (int64_t rows : sizes) {
    outputs.push_back(makeBuffer());
    EXPECT_EQ(resize(rows), CONVC_OK);
    EXPECT_EQ(convc_opencl_bind_output(session.get(), 0, outputs.back().get()),
              CONVC_OK);
    EXPECT_EQ(convc_opencl_enqueue(session.get(), 1, &waited, nullptr),
              CONVC_OK);
  }
  FIND(clSetUserEventStatus)(waited, CL_COMPLETE);
  for (size_t i = 0; i < outputs.size(); ++i) {
    cl().clEnqueueReadBuffer(queue, outputs[i].get(), CL_TRUE, 0,
                             sizeof(values), &values, 0, nullptr, nullptr);
    EXPECT_EQ(values[0], sizes[i]) << "in run " << i;
  }
}

TEST(SizeTables, AreChecked) {
  using enum schema::Operation;
  const Flaw flaws[] = {
      {"not its largest", [](TestPlan &p) { p.sizes->max = 3; }},
      {"there is no extent 7", [](TestPlan &p) { p.sizes->values = {7}; }},
      {"do not fit the ports", [](TestPlan &p) { p.sizes->values = {0, 0}; }},
      {"do not fit the ports", [](TestPlan &p) { p.sizes->shapes = {0}; }},
      {"no count 1", [](TestPlan &p) { p.sizes->extents[2] = {Count, 1, 0}; }},
      {"no earlier extent 1",
       [](TestPlan &p) { p.sizes->extents[1] = {Add, 0, 1}; }},
      {"its dimensions are not", [](TestPlan &p) { p.sizes.reset(); }}};
  for (const Flaw &flaw : flaws) {
    TestPlan plan = makePlan();
    flaw.apply(plan);
    EXPECT_FALSE(load(plan.write()));
    EXPECT_THAT(convc_last_error(), testing::HasSubstr(flaw.message));
  }
}
