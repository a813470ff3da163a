//===- Programs.cpp - Building a plan's kernels ---------------------------===//

#include "OpenCL/Programs.h"

#include "Advice.h"
#include "BinaryCache.h"
#include "Error.h"
#include "Source.h"

#include <algorithm>
#include <cstring>
#include <future>
#include <thread>

using namespace convc;
using namespace convc::runtime;
using opencl::Owned;

/// Every kernel is OpenCL C 1.2, but a helper may test for a feature that
/// drivers declare only under 3.0, such as the integer dot product.
static const char *chooseBuildOptions(const schema::Plan &plan,
                                      const DeviceInfo &device) {
  if (device.version.starts_with("OpenCL 3.") &&
      std::strstr(plan.preamble()->c_str(), "defined(__opencl_c_"))
    return "-cl-std=CL3.0 -cl-uniform-work-group-size -w";
  // OpenCL C 1.2 has no subgroups.
  if (std::strstr(plan.preamble()->c_str(), "cl_khr_subgroups"))
    return "-cl-std=CL2.0 -cl-uniform-work-group-size -w";
  return "-cl-std=CL1.2 -w";
}

static size_t chooseThreads(const DeviceInfo &device,
                            const convc_session_options &options) {
  if (options.build_threads != 0)
    return options.build_threads;
  // Each program costs a start of the compiler, which is a loss where builds
  // take turns on one lock, as PoCL's do.
  if (device.nvidiaComputeCapability == 0)
    return 1;
  // NVIDIA's take turns for only a part of each.
  return std::clamp(std::thread::hardware_concurrency(), 1U, 8U);
}

opencl::Programs::Programs(const schema::Plan &plan, const Device &device,
                           cl_context context,
                           const convc_session_options &options)
    : device(device.id), context(context),
      threads(chooseThreads(device.info, options)),
      buildOptions(chooseBuildOptions(plan, device.info)) {
  key = getBinaryKey(plan, device.info, buildOptions);
}

/// A driver that cannot give its log must not hide that the build failed.
static std::string getLog(cl_program program, cl_device_id device) {
  try {
    return opencl::query<std::string>(opencl::cl().clGetProgramBuildInfo,
                                      program, device, CL_PROGRAM_BUILD_LOG);
  } catch (const Error &error) {
    return error.what();
  }
}

Owned<cl_program> opencl::Programs::build(const schema::Plan &plan,
                                          Owned<cl_program> program) const {
  cl_int code = cl().clBuildProgram(program.get(), 1, &device, buildOptions,
                                    nullptr, nullptr);
  if (code == CL_BUILD_PROGRAM_FAILURE)
    fail(CONVC_DEVICE_ERROR, "'",
         query<std::string>(cl().clGetDeviceInfo, device, CL_DEVICE_NAME),
         "' cannot build the kernels compiled for target '",
         plan.target()->c_str(), "'", kRecompile, ". The driver's log:\n",
         getLog(program.get(), device));
  check(code, "build the kernels");
  return program;
}

template <typename Create>
void opencl::Programs::buildAll(size_t count, Create createProgram) {
  programs.clear();
  programs.resize(count);
  size_t workers = std::min(threads, count);
  auto work = [&](size_t first) {
    for (size_t i = first; i < count; i += workers)
      programs[i] = createProgram(i);
  };
  // A future waits when it is destroyed, so no worker outlives a failure.
  std::vector<std::future<void>> others;
  for (size_t i = 1; i < workers; ++i)
    others.push_back(std::async(work, i));
  work(0);
  for (std::future<void> &other : others)
    other.get();
}

static bool needs(const schema::Plan &plan, std::string_view feature) {
  return std::any_of(plan.features()->begin(), plan.features()->end(),
                     [&](const auto *own) { return own->c_str() == feature; });
}

/// Turns NVIDIA's PTX for sm_90 into PTX for sm_90a, with the instructions that
/// kernels/warpgroup_nvidia.cl has left in comments. Returns false if there are
/// none.
static bool retarget(std::string &ptx) {
  constexpr std::string_view kMarker = "// sm_90a: ", kTarget = ".target sm_90";
  size_t at = ptx.find(kMarker), target = ptx.find(kTarget);
  if (at == std::string::npos || target == std::string::npos)
    return false;
  for (; at != std::string::npos; at = ptx.find(kMarker, at))
    ptx.replace(at, kMarker.size(), kMarker.size(), ' ');
  if (size_t end = target + kTarget.size(); ptx[end] != 'a')
    ptx.insert(end, "a");
  return true;
}

Owned<cl_program>
opencl::Programs::createFromBinary(const std::string &binary) const {
  size_t size = binary.size();
  // A binary may be text, which its driver then reads up to a null.
  const auto *data = reinterpret_cast<const unsigned char *>(binary.c_str());
  return create("load a binary", cl().clCreateProgramWithBinary, context, 1,
                &device, &size, &data, nullptr);
}

void opencl::Programs::compile(const schema::Plan &plan) {
  const auto &kernels = *plan.kernels();
  size_t count = std::min<size_t>(threads, kernels.size());
  buildAll(count, [&](size_t first) {
    std::string source = plan.preamble()->str();
    for (size_t i = first; i < kernels.size(); i += count)
      source.append("\n").append(getSource(*kernels[i]));
    const char *text = source.c_str();
    Owned<cl_program> program =
        build(plan, create("create the program", cl().clCreateProgramWithSource,
                           context, 1, &text, nullptr));
    // Without its instructions, such a kernel would run and give zeros.
    if (source.find("warpgroup_arrive();") == std::string::npos ||
        !needs(plan, "nvidia_wgmma"))
      return program;
    std::string ptx = getBinary(program.get());
    if (!retarget(ptx))
      fail(CONVC_UNSUPPORTED,
           "the plan needs nvidia_wgmma, but the driver gives no PTX for "
           "sm_90",
           adviseSetting("matrix_warpgroups", "false"));
    return build(plan, createFromBinary(ptx));
  });
}

void opencl::Programs::load(const schema::Plan &plan,
                            std::span<const std::string_view> binaries) {
  buildAll(binaries.size(), [&](size_t i) {
    return build(plan, createFromBinary(std::string(binaries[i])));
  });
  // A binary that lacks a kernel must fail here, where the source can take
  // over.
  for (size_t i = 0; i < plan.kernels()->size(); ++i)
    createKernel(plan, i);
}

std::string opencl::Programs::getBinary(cl_program program) const {
  // A program answers for every device of its context.
  auto devices = queryList<cl_device_id>(cl().clGetProgramInfo, program,
                                         CL_PROGRAM_DEVICES);
  auto sizes = queryList<size_t>(cl().clGetProgramInfo, program,
                                 CL_PROGRAM_BINARY_SIZES);
  size_t own = std::ranges::find(devices, device) - devices.begin();
  if (own >= sizes.size() || sizes[own] == 0)
    fail(CONVC_UNSUPPORTED, "the driver gives no binaries");

  std::vector<std::string> all(sizes.size());
  std::vector<char *> places(sizes.size());
  for (size_t i = 0; i < sizes.size(); ++i) {
    all[i].resize(sizes[i]);
    places[i] = all[i].data();
  }
  check(cl().clGetProgramInfo(program, CL_PROGRAM_BINARIES,
                              places.size() * sizeof(char *),
                              static_cast<void *>(places.data()), nullptr),
        "fetch the kernels' binary");
  return std::move(all[own]);
}

std::vector<std::string> opencl::Programs::save() const {
  std::vector<std::string> binaries;
  binaries.reserve(programs.size());
  for (const Owned<cl_program> &program : programs)
    binaries.push_back(getBinary(program.get()));
  return binaries;
}

Owned<cl_kernel> opencl::Programs::createKernel(const schema::Plan &plan,
                                                size_t index) const {
  return createKernel(plan.kernels()->Get(index)->name()->c_str(), index);
}

Owned<cl_kernel> opencl::Programs::createKernel(const char *name,
                                                size_t index) const {
  return create(concat("create kernel '", name, "'"), cl().clCreateKernel,
                programs[index % programs.size()].get(), name);
}
