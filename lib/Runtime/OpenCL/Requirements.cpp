//===- Requirements.cpp - Whether a device can run a plan -----------------===//

#include "OpenCL/Requirements.h"

#include "Advice.h"
#include "Error.h"

using namespace convc;
using namespace convc::runtime;

static void requireWorkgroup(const schema::Kernel &kernel, uint64_t limit,
                             const opencl::Device &device) {
  if (kernel.workgroup_size() > limit)
    fail(CONVC_UNSUPPORTED, "kernel '", kernel.name()->c_str(),
         "' needs work-groups of ", kernel.workgroup_size(), " items, but '",
         device.info.name, "' allows it ", limit,
         adviseSetting("max_workgroup_size", limit));
}

static void checkImageArguments(const schema::Plan &plan,
                                const DeviceInfo &device) {
  for (const schema::Dispatch *dispatch : *plan.dispatches()) {
    int64_t reads = 0, writes = 0;
    for (const schema::Argument *argument : *dispatch->arguments())
      if (argument->space() == schema::Space::Image)
        ++(argument->is_written() ? writes : reads);
    const char *name = plan.kernels()->Get(dispatch->kernel())->name()->c_str();
    if (reads > device.maxImageReads)
      fail(CONVC_UNSUPPORTED, "kernel '", name, "' reads ", reads,
           " images, but '", device.name, "' allows ", device.maxImageReads,
           adviseSetting("max_image_reads", device.maxImageReads));
    if (writes > device.maxImageWrites)
      fail(CONVC_UNSUPPORTED, "kernel '", name, "' writes ", writes,
           " images, but '", device.name, "' allows ", device.maxImageWrites,
           kRecompile, ", or with --storage buffer");
  }
}

static void checkMemory(const Plan &plan, const opencl::Device &device) {
  auto largest = device.get<cl_ulong>(CL_DEVICE_MAX_MEM_ALLOC_SIZE);
  uint64_t total = 0;
  auto add = [&](const char *what, uint64_t bytes) {
    if (bytes > largest)
      fail(CONVC_UNSUPPORTED, "the plan needs ", bytes, " bytes for ", what,
           ", but '", device.info.name, "' allocates at most ", largest,
           " at once", kShrink);
    total += bytes;
  };

  const schema::Plan &schema = plan.getSchema();
  add("its arena", schema.arena_bytes());
  add("its weights", schema.weight_buffer_bytes());
  for (const convc_port &port : plan.getAllInputs())
    add("an input", port.bytes);
  for (const convc_port &port : plan.getAllOutputs())
    add("an output", port.bytes);
  for (const schema::Image *image : *schema.images())
    add("an image", getImageBytes(*image));

  auto available = device.get<cl_ulong>(CL_DEVICE_GLOBAL_MEM_SIZE);
  if (total > available)
    fail(CONVC_UNSUPPORTED, "the plan needs ", total, " bytes of memory, but '",
         device.info.name, "' has ", available, kShrink);
}

void opencl::checkRequirements(const Plan &plan, const Device &device) {
  const schema::Plan &schema = plan.getSchema();

  std::string missing;
  for (const flatbuffers::String *feature : *schema.features())
    if (!device.supports(feature->c_str()))
      missing += concat(missing.empty() ? "" : ", ", feature->c_str());
  if (!missing.empty())
    fail(CONVC_UNSUPPORTED, "the plan was compiled for target '",
         schema.target()->c_str(), "' and needs ", missing, ", which '",
         device.info.name, "' lacks", kRecompile,
         missing == "images" ? ", or with --storage buffer"
                             : ", or anywhere with --target generic");

  for (const schema::Image *image : *schema.images())
    if (image->width() > device.get<size_t>(CL_DEVICE_IMAGE2D_MAX_WIDTH) ||
        image->height() > device.get<size_t>(CL_DEVICE_IMAGE2D_MAX_HEIGHT))
      fail(CONVC_UNSUPPORTED, "the plan needs an image of ", image->width(),
           "x", image->height(), " pixels, but '", device.info.name,
           "' allows ", device.info.maxImageSize, " a side",
           adviseSetting("max_image_size", device.info.maxImageSize));
  checkImageArguments(schema, device.info);

  for (const schema::Kernel *kernel : *schema.kernels()) {
    requireWorkgroup(*kernel, device.info.maxWorkgroupSize, device);
    if (kernel->uses_int64() && !device.info.hasInt64)
      fail(CONVC_UNSUPPORTED, "kernel '", kernel->name()->c_str(),
           "' needs 64-bit integers, but '", device.info.name,
           "' has the embedded profile without cles_khr_int64; recompile with "
           "--backend gles, which emulates them, or cut the graph before them "
           "with --outputs");
  }
  checkMemory(plan, device);
}

opencl::TightKernel opencl::findTightestKernel(const schema::Plan &plan,
                                               const Programs &programs,
                                               const Device &device) {
  TightKernel tightest;
  for (size_t i = 0; i < plan.kernels()->size(); ++i) {
    const schema::Kernel *kernel = plan.kernels()->Get(i);
    auto limit = query<size_t>(cl().clGetKernelWorkGroupInfo,
                               programs.createKernel(plan, i).get(), device.id,
                               CL_KERNEL_WORK_GROUP_SIZE);
    if (kernel->workgroup_size() > limit &&
        (!tightest.kernel || limit < tightest.limit))
      tightest = {kernel, limit};
  }
  return tightest;
}

void opencl::checkKernels(const schema::Plan &plan, const Programs &programs,
                          const Device &device) {
  // NVIDIA's driver refuses such a kernel as it builds, and its answers here
  // mislead. It reports 256 items even where it has honoured a larger
  // reqd_work_group_size, and accepts more local memory than it reports, which
  // "nvidia_large_local" relies on.
  if (device.info.nvidiaComputeCapability != 0)
    return;
  if (auto [kernel, limit] = findTightestKernel(plan, programs, device); kernel)
    requireWorkgroup(*kernel, limit, device);
  for (size_t i = 0; i < plan.kernels()->size(); ++i) {
    auto bytes = query<cl_ulong>(cl().clGetKernelWorkGroupInfo,
                                 programs.createKernel(plan, i).get(),
                                 device.id, CL_KERNEL_LOCAL_MEM_SIZE);
    if (bytes > static_cast<cl_ulong>(device.info.localMemoryBytes))
      fail(CONVC_UNSUPPORTED, "kernel '",
           plan.kernels()->Get(i)->name()->c_str(), "' needs ", bytes,
           " bytes of local memory, but '", device.info.name, "' has ",
           device.info.localMemoryBytes,
           adviseSetting("local_memory_bytes", device.info.localMemoryBytes));
  }
}
