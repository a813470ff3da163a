//===- Launch.h - A dispatch, ready to enqueue ----------------------------===//

#ifndef CONVC_LIB_RUNTIME_OPENCL_LAUNCH_H
#define CONVC_LIB_RUNTIME_OPENCL_LAUNCH_H

#include "OpenCL/Memory.h"

namespace convc::runtime::opencl {

/// A kernel object of its own, with the arguments already set.
class Launch {
public:
  Launch(Owned<cl_kernel> built, const schema::Kernel &planned,
         const schema::Dispatch &dispatch, const Memory &memory);

  /// Passes the inputs and outputs again, after one has been bound.
  void updatePorts(const Memory &memory);
  /// Launches the kernel. `event` receives the launch's event, unless null.
  void enqueue(cl_command_queue queue, cl_event *event) const;

  Owned<cl_kernel> kernel;
  /// The first is zero if the present size leaves it out.
  size_t globalSize, localSize;

private:
  struct PortArgument {
    cl_uint position;
    schema::Space space;
    size_t index;
  };

  template <typename T>
  void pass(cl_uint position, T value);

  std::vector<PortArgument> ports;
  /// The actions that errors name, made once since a run must not allocate.
  std::string passing, launching;
};

} // namespace convc::runtime::opencl

#endif // CONVC_LIB_RUNTIME_OPENCL_LAUNCH_H
