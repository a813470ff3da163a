//===- Native.cpp - The target of a real device ---------------------------===//

#include "convc/Backends/Native.h"

#include "convc/Backends/Backend.h"

#include "llvm/ADT/StringExtras.h"

using namespace convc;

static StringRef getAdrenoFamily(StringRef name) {
  StringRef model = name.drop_until(llvm::isDigit);
  if (model.empty() || model.front() < '6')
    return name.contains("Adreno(TM) X") ? "adreno-7xx" : "adreno";
  return model.front() == '6' ? "adreno-6xx" : "adreno-7xx";
}

static StringRef getMaliFamily(StringRef name) {
  // Midgard's names have a T in place of the G.
  StringRef model = name.split("-G").second.take_while(llvm::isDigit);
  if (model.empty())
    return "mali";
  return llvm::is_contained({"31", "51", "52", "71", "72", "76"}, model)
             ? "mali-bifrost"
             : "mali-valhall";
}

/// Returns the name of the built-in target nearest to `device`, or an empty
/// string.
static StringRef getFamily(const runtime::DeviceInfo &device) {
  // From compute capability 8.6 on, a unit has Hopper's 128 lanes.
  if (device.nvidiaComputeCapability > 0)
    return device.nvidiaComputeCapability >= 86 ? "nvidia-sm90" : "nvidia-sm80";
  if (device.type != "gpu")
    return "";
  runtime::MobileGpu mobile = runtime::getMobileGpu(device);
  if (mobile == runtime::MobileGpu::Adreno)
    return getAdrenoFamily(device.name);
  if (mobile == runtime::MobileGpu::Mali)
    return getMaliFamily(device.name);
  // AMD's own drivers call a device by its instruction set.
  if (device.name.starts_with("gfx11"))
    return "amd-rdna3";
  if (device.name.starts_with("gfx90a"))
    return "amd-cdna";
  if (llvm::is_contained(device.extensions,
                         "cl_intel_subgroup_matrix_multiply_accumulate"))
    return "intel-arc";
  std::string identity =
      device.name + " " + device.vendor + " " + device.version;
  // Only OpenCL tells NVIDIA's generations apart.
  if (device.backend == schema::Backend::GLES &&
      StringRef(device.vendor).starts_with("NVIDIA"))
    return "nvidia-sm90";
  for (auto [vendor, family] : {std::pair("Intel", "intel-xe"),
                                {"AMD", "amd-rdna"},
                                {"Advanced Micro Devices", "amd-rdna"},
                                {"Apple", "apple"}})
    if (StringRef(identity).contains(vendor))
      return family;
  return "";
}

StringRef convc::dropModel(StringRef name) {
  auto [rest, model] = name.rsplit(' ');
  return rest.contains("Adreno") && model.find_first_of("0123456789") == 0
             ? rest
             : name;
}

Target convc::getNativeTarget(const runtime::DeviceInfo &device) {
  const Backend &backend = Backend::of(device);
  StringRef family = getFamily(device);
  Target target = cantFail(backend.adopt(
      cantFail(Target::load(family.empty() ? backend.genericTarget : family))));
  backend.fitToDevice(target, device);
  target.name = device.name;
  if (device.type == "cpu")
    target.memoryLatencyCycles = 0;
  return target;
}
