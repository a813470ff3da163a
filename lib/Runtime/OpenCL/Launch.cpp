//===- Launch.cpp - A dispatch, ready to enqueue --------------------------===//

#include "OpenCL/Launch.h"

#include "Error.h"

using namespace convc;
using namespace convc::runtime;
using namespace convc::runtime::opencl;
using schema::Space;

static bool isBuffer(const schema::Argument &argument) {
  return argument.space() != Space::Image && argument.space() != Space::Integer;
}

template <typename T>
void Launch::pass(cl_uint position, T value) {
  // NOLINTNEXTLINE(bugprone-*): a cl_mem is passed by the pointer's size.
  check(cl().clSetKernelArg(kernel.get(), position, sizeof(T), &value),
        passing);
}

Launch::Launch(Owned<cl_kernel> built, const schema::Kernel &planned,
               const schema::Dispatch &dispatch, const Memory &memory)
    : kernel(std::move(built)),
      globalSize(size_t{dispatch.groups()} * planned.workgroup_size()),
      localSize(planned.workgroup_size()) {
  const char *name = planned.name()->c_str();
  passing = concat("set an argument of kernel '", name, "'");
  launching = concat("launch kernel '", name, "'");

  size_t passed = 0;
  for (const schema::Argument *argument : *dispatch.arguments())
    passed += isBuffer(*argument) && !argument->is_offset_only() ? 2 : 1;
  auto declared =
      query<cl_uint>(cl().clGetKernelInfo, kernel.get(), CL_KERNEL_NUM_ARGS);
  if (passed != declared)
    fail(CONVC_INVALID_PLAN, "the plan is inconsistent: kernel '", name,
         "' has ", declared, " parameters, but is passed ", passed,
         "; recompile the model");

  cl_uint position = 0;
  for (const schema::Argument *argument : *dispatch.arguments()) {
    Space space = argument->space();
    auto index = static_cast<size_t>(argument->index());
    if (argument->is_constant()) {
      pass(position++, memory.getConstant(*argument));
      pass(position++, cl_uint{0});
      continue;
    }
    if (space == Space::Integer) {
      pass(position++, cl_int{argument->index()});
    } else if (!isBuffer(*argument) || !argument->is_offset_only()) {
      if (space == Space::Input || space == Space::Output)
        ports.push_back({position, space, index});
      pass(position++, memory.get(space, index));
    }
    if (isBuffer(*argument))
      pass(position++, static_cast<cl_uint>(argument->offset() /
                                            getElementBytes(argument->type())));
  }
}

void Launch::updatePorts(const Memory &memory) {
  for (auto [position, space, index] : ports)
    pass(position, memory.get(space, index));
}

void Launch::enqueue(cl_command_queue queue, cl_event *event) const {
  check(cl().clEnqueueNDRangeKernel(queue, kernel.get(), 1, nullptr,
                                    &globalSize, &localSize, 0, nullptr, event),
        launching);
}
