//===- Flushes.cpp - When to submit what is queued ------------------------===//

#include "Flushes.h"

#include "MobileGpu.h"

#include <algorithm>

using namespace convc;
using namespace convc::runtime;

/// In OpenGL ES a flush costs as much as a small dispatch. Flushing after 4,
/// 16, 48, 80... starts any device early and keeps the host ahead of it.
static constexpr size_t kShaderGrowth = 4, kMaxUnflushedShaders = 32;

/// Milliseconds of work for a phone. A layer that is split to keep the display
/// responsive has parts larger than this, so each is submitted by itself.
static constexpr uint64_t kMaxUnflushedFlops = 1'000'000'000;

/// Returns the most dispatches between two flushes, or 0 to leave it open.
static size_t getPeriod(const DeviceInfo &device, MobileGpu family) {
  if (device.backend == schema::Backend::OpenCL) {
    // Elsewhere, launches bound a small network's time, and flushes add to it.
    if (family == MobileGpu::None)
      return 0;
    return family == MobileGpu::PowerVR ? 4 : 10;
  }
  std::string_view model = findAdrenoModel(device.name);
  if (model.empty() || device.vendor == "freedreno")
    return 0;
  // Some of Qualcomm's drivers go wrong unless a flush follows each barrier.
  // These two are known not to, and to lose up to half their speed by it.
  return model == "505" || model == "630" ? 10 : 1;
}

std::vector<bool> runtime::chooseFlushes(const schema::Plan &plan,
                                         const DeviceInfo &device) {
  MobileGpu family = getMobileGpu(device);
  size_t period = getPeriod(device, family);
  bool grows = period == 0 && device.backend == schema::Backend::GLES;

  std::vector<bool> flushes;
  size_t next = 0;
  uint64_t flops = 0;
  // Each kernel set is a run of its own.
  std::vector<size_t> starts = {0};
  if (plan.sizes())
    for (const schema::KernelSet *set : *plan.sizes()->sets())
      starts.push_back(starts.back() + set->dispatches());
  for (size_t issued = 0;
       const schema::Dispatch *dispatch : *plan.dispatches()) {
    if (std::ranges::count(starts, flushes.size()) > 0) {
      issued = flops = 0;
      next = grows ? kShaderGrowth : period;
    }
    ++issued;
    flops += dispatch->flops();
    flushes.push_back(issued == next || (family != MobileGpu::None &&
                                         flops >= kMaxUnflushedFlops));
    if (!flushes.back())
      continue;
    flops = 0;
    next = grows
               ? std::min(issued * kShaderGrowth, issued + kMaxUnflushedShaders)
               : issued + period;
  }
  return flushes;
}
