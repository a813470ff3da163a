//===- SelfTests.cpp - Tries the instructions that a plan relies on -------===//
//
// Some helpers were written from a vendor's documents, and have never met its
// hardware. Such a one brings a kernel called "check_" and the field of the
// profile that asks for it. Each of its work-items writes 1 if it is right.
//
//===----------------------------------------------------------------------===//

#include "OpenCL/SelfTests.h"

#include "Advice.h"
#include "Error.h"

#include <algorithm>
#include <cstring>

using namespace convc;
using namespace convc::runtime;
using namespace convc::runtime::opencl;

static bool passes(cl_kernel kernel, cl_device_id device, cl_context context,
                   cl_command_queue queue) {
  const char *action = "test the device";
  auto items = query<std::array<size_t, 3>>(
      cl().clGetKernelWorkGroupInfo, kernel, device,
      CL_KERNEL_COMPILE_WORK_GROUP_SIZE)[0];
  std::vector<cl_int> passed(items);
  size_t bytes = items * sizeof(cl_int);
  Owned<cl_mem> buffer =
      create(action, cl().clCreateBuffer, context,
             CL_MEM_READ_WRITE | CL_MEM_COPY_HOST_PTR, bytes, passed.data());
  cl_mem argument = buffer.get();
  check(cl().clSetKernelArg(kernel, 0, sizeof(cl_mem),
                            static_cast<const void *>(&argument)),
        action);
  check(cl().clEnqueueNDRangeKernel(queue, kernel, 1, nullptr, &items, &items,
                                    0, nullptr, nullptr),
        action);
  check(cl().clEnqueueReadBuffer(queue, argument, CL_TRUE, 0, bytes,
                                 passed.data(), 0, nullptr, nullptr),
        action);
  return std::ranges::all_of(passed, [](cl_int own) { return own == 1; });
}

void opencl::runSelfTests(const schema::Plan &plan, const Programs &programs,
                          const Device &device, cl_context context,
                          cl_command_queue queue) {
  for (const char *field : {"matrix_unit", "dot_product", "subgroups"}) {
    std::string name = concat("check_", field);
    if (std::strstr(plan.preamble()->c_str(), name.c_str()) &&
        !passes(programs.createKernel(name.c_str(), 0).get(), device.id,
                context, queue))
      fail(CONVC_UNSUPPORTED, "'", device.info.name,
           "' gives a wrong result in a small test of the plan's \"", field,
           "\"", adviseSetting(field, "\"\""));
  }
}
