//===- Programs.h - Building a plan's kernels -----------------------------===//

#ifndef CONVC_LIB_RUNTIME_OPENCL_PROGRAMS_H
#define CONVC_LIB_RUNTIME_OPENCL_PROGRAMS_H

#include "OpenCL/Device.h"

namespace convc::runtime::opencl {

/// Kernel i of a plan is in program i modulo the number of programs, so that
/// several threads can build them.
class Programs final : public runtime::Programs {
public:
  Programs(const schema::Plan &plan, const Device &device, cl_context context,
           const convc_session_options &options);

  void compile(const schema::Plan &plan) override;
  void load(const schema::Plan &plan,
            std::span<const std::string_view> binaries) override;
  std::vector<std::string> save() const override;

  /// Returns a new object for kernel `index`, with no arguments set.
  Owned<cl_kernel> createKernel(const schema::Plan &plan, size_t index) const;
  /// The same by name. Every program has the kernels of the preamble.
  Owned<cl_kernel> createKernel(const char *name, size_t index) const;

  /// Whether building may use threads of its own.
  bool isParallel() const { return threads > 1; }

private:
  /// Replaces the programs with `count` that `createProgram(i)` returns.
  template <typename Create>
  void buildAll(size_t count, Create createProgram);
  Owned<cl_program> build(const schema::Plan &plan,
                          Owned<cl_program> program) const;
  Owned<cl_program> createFromBinary(const std::string &binary) const;
  std::string getBinary(cl_program program) const;

  cl_device_id device;
  cl_context context;
  size_t threads;
  const char *buildOptions;
  std::vector<Owned<cl_program>> programs;
};

} // namespace convc::runtime::opencl

#endif // CONVC_LIB_RUNTIME_OPENCL_PROGRAMS_H
