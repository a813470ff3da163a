//===- InteropTest.cpp - The application's OpenCL objects -----------------===//

#include "DeviceTest.h"
#include "OpenCL/Device.h"
#include "convc/Runtime/convc_opencl.hpp"

using namespace convc;
using namespace convc::test;
using runtime::opencl::cl;
using runtime::opencl::Owned;

namespace {
class Interop : public DeviceTest {
protected:
  void SetUp() override {
    DeviceTest::SetUp();
    if (IsSkipped())
      return;
    runtime::DeviceList devices;
    runtime::opencl::appendDevices(devices);
    id = static_cast<runtime::opencl::Device &>(*devices.front()).id;
    context = make(cl().clCreateContext, nullptr, 1, &id, nullptr, nullptr);
    queue = make(cl().clCreateCommandQueue, context.get(), id, 0);
    cached.cache_dir = cache.c_str();
  }

  template <typename Create, typename... Arguments>
  static auto make(Create create, Arguments... arguments)
      -> Owned<decltype(create(arguments..., nullptr))> {
    return runtime::opencl::create("create an object", create, arguments...);
  }

  Owned<cl_mem> makeBuffer(Values values, cl_mem_flags flags = 0) {
    return make(cl().clCreateBuffer, context.get(),
                flags | CL_MEM_COPY_HOST_PTR, sizeof(values), &values);
  }

  Values read(cl_mem buffer) {
    Values values{};
    EXPECT_EQ(cl().clEnqueueReadBuffer(queue.get(), buffer, CL_TRUE, 0,
                                       sizeof(values), &values, 0, nullptr,
                                       nullptr),
              CL_SUCCESS);
    return values;
  }

  Plan plan{load(TestPlan().write()).release()};
  SessionOptions cached;
  cl_device_id id = nullptr;
  Owned<cl_context> context;
  Owned<cl_command_queue> queue;
};
} // namespace

TEST_F(Interop, RunsOverTheApplicationsBuffers) {
  cached.replay = CONVC_REPLAY_ALWAYS;
  Session own = opencl::createSession(plan, queue.get(), cached);
  EXPECT_EQ(convc_opencl_session_queue(own.get()), queue.get());
  EXPECT_EQ(convc_opencl_session_context(own.get()), context.get());

  // A recording must not hold on to the buffers that it first saw.
  for (float x : {0.0F, 1.0F, 2.0F}) {
    Owned<cl_mem> y = makeBuffer({}, CL_MEM_WRITE_ONLY);
    opencl::bindInput(own, 0, makeBuffer({x}, CL_MEM_READ_ONLY).get());
    opencl::bindOutput(own, 0, y.get());
    own.run();
    own.run();
    EXPECT_EQ(read(y.get())[0], x + 2);
  }

  opencl::bindInput(own, 0, nullptr);
  opencl::bindOutput(own, 0, nullptr);
  EXPECT_THROW(own.run(), Error);
  Values values{};
  own.writeInput(0, values);
  EXPECT_EQ(own.profile(plan).size(), 2U);
  own.readOutput(0, values);
  EXPECT_EQ(values, kOutputOfZeros);
}

TEST_F(Interop, RunsBetweenEvents) {
  Session own(plan, opencl::adoptDevice(context.get(), id), cached);
  EXPECT_NE(convc_opencl_session_queue(own.get()), queue.get());
  Owned<cl_mem> x = makeBuffer({}), y = makeBuffer({});
  opencl::bindInput(own, 0, x.get());
  opencl::bindOutput(own, 0, y.get());

  Owned<cl_event> ready = make(FIND(clCreateUserEvent), context.get());
  cl_event done = nullptr;
  opencl::enqueue(own, {ready.get()}, &done);
  Owned<cl_event> owner(done);
  // The run sees an input that is written only after it was submitted.
  float first = 5;
  cl().clEnqueueWriteBuffer(queue.get(), x.get(), CL_TRUE, 0, sizeof(first),
                            &first, 0, nullptr, nullptr);
  cl().clFinish(queue.get());
  FIND(clSetUserEventStatus)(ready.get(), CL_COMPLETE);
  ASSERT_EQ(FIND(clWaitForEvents)(1, &done), CL_SUCCESS);
  EXPECT_EQ(read(y.get())[0], 7);
}

TEST_F(Interop, RefusesBuffersThatKernelsCannotUse) {
  Session own = opencl::createSession(plan, queue.get(), cached);
  auto refused = [](const char *message) {
    return failsWith(CONVC_INVALID_ARGUMENT, message);
  };
  auto bindInput = [&](const Owned<cl_mem> &buffer) {
    return convc_opencl_bind_input(own.get(), 0, buffer.get());
  };
  auto bindOutput = [&](const Owned<cl_mem> &buffer) {
    return convc_opencl_bind_output(own.get(), 0, buffer.get());
  };
  EXPECT_THAT(
      bindInput(make(cl().clCreateBuffer, context.get(), 0, 8, nullptr)),
      refused("to 'x': it holds 8 bytes, not 32"));
  EXPECT_THAT(bindInput(makeBuffer({}, CL_MEM_WRITE_ONLY)),
              refused("CL_MEM_WRITE_ONLY"));
  EXPECT_THAT(bindOutput(makeBuffer({}, CL_MEM_READ_ONLY)),
              refused("CL_MEM_READ_ONLY"));
  EXPECT_THAT(convc_opencl_bind_output(own.get(), 1, nullptr),
              refused("there is no output 1"));
  alignas(16) std::array<float, 9> host{};
  EXPECT_THAT(bindInput(make(cl().clCreateBuffer, context.get(),
                             CL_MEM_USE_HOST_PTR, 32, &host[1])),
              refused("not aligned"));

  ASSERT_EQ(create({}), CONVC_OK) << convc_last_error();
  EXPECT_THAT(convc_opencl_bind_input(session.get(), 0, makeBuffer({}).get()),
              refused("another context"));

  Owned<cl_mem> whole =
      make(cl().clCreateBuffer, context.get(), 0, 8192, nullptr);
  auto slice = [&](size_t origin) {
    cl_buffer_region region = {origin, 32};
    return make(FIND(clCreateSubBuffer), whole.get(), 0,
                CL_BUFFER_CREATE_TYPE_REGION, &region);
  };
  EXPECT_EQ(bindInput(whole), CONVC_OK);
  EXPECT_THAT(bindOutput(slice(0)), refused("overlaps"));
  EXPECT_EQ(bindOutput(slice(4096)), CONVC_OK);
}

TEST_F(Interop, RefusesQueuesThatDoNotFit) {
  ASSERT_EQ(create({}), CONVC_OK) << convc_last_error();
  options.share = session.get();
  convc_session *created = nullptr;
  EXPECT_THAT(
      convc_opencl_session_create(plan.get(), queue.get(), &options, &created),
      failsWith(CONVC_INVALID_ARGUMENT, "another context"));

  Owned<cl_command_queue> unordered(cl().clCreateCommandQueue(
      context.get(), id, CL_QUEUE_OUT_OF_ORDER_EXEC_MODE_ENABLE, nullptr));
  if (!unordered)
    GTEST_SKIP() << "no out-of-order queues";
  EXPECT_THAT(convc_opencl_session_create(plan.get(), unordered.get(), nullptr,
                                          &created),
              failsWith(CONVC_INVALID_ARGUMENT, "out of order"));
}
