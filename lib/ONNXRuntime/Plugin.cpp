//===- Plugin.cpp - The functions that ONNX Runtime calls -----------------===//
//
// No exception leaves any of them.
//
//===----------------------------------------------------------------------===//

#include "Provider.h"

using namespace convc;
using namespace convc::ort;

/// Turns what `body` throws into a status.
template <typename Body>
static OrtStatus *guard(Body body) noexcept {
  try {
    body();
    return nullptr;
  } catch (const std::exception &error) {
    return Ort::GetApi().CreateStatus(ORT_FAIL, error.what());
  }
}

namespace {

/// How to run one fused node.
struct ComputeInfo : OrtNodeComputeInfo {
  explicit ComputeInfo(std::unique_ptr<Subgraph> subgraph)
      : OrtNodeComputeInfo{}, subgraph(std::move(subgraph)) {
    ort_version_supported = kApiVersion;
    CreateState = [](auto *, auto *, void **state) -> OrtStatus * {
      *state = nullptr;
      return nullptr;
    };
    Compute = [](OrtNodeComputeInfo *self, void *, OrtKernelContext *kernel) {
      Subgraph &subgraph = *static_cast<ComputeInfo *>(self)->subgraph;
      return guard([&] { subgraph.run(Ort::KernelContext(kernel)); });
    };
    ReleaseState = [](auto *, void *) {};
  }

  std::unique_ptr<Subgraph> subgraph;
};

struct Ep : OrtEp {
  Ep(const OrtSessionOptions *options, const OrtLogger *logger)
      : OrtEp{},
        provider(Ort::ConstSessionOptions(options), Ort::Logger(logger)) {
    ort_version_supported = kApiVersion;
    GetName = [](auto *) noexcept { return kProviderName; };
    GetCapability = getCapability;
    Compile = compile;
    ReleaseNodeComputeInfos = [](auto *, OrtNodeComputeInfo **infos,
                                 size_t count) noexcept {
      for (size_t i = 0; i < count; ++i)
        delete static_cast<ComputeInfo *>(infos[i]);
    };
  }

  static OrtStatus *getCapability(OrtEp *self, const OrtGraph *graph,
                                  OrtEpGraphSupportInfo *info) noexcept {
    return guard([&] {
      Provider &provider = static_cast<Ep *>(self)->provider;
      OrtNodeFusionOptions fusion = {.ort_version_supported = kApiVersion,
                                     .drop_constant_initializers = true};
      for (const Nodes &group : provider.claim(Ort::ConstGraph(graph))) {
        std::vector<const OrtNode *> nodes(group.begin(), group.end());
        Ort::ThrowOnError(Ort::GetEpApi().EpGraphSupportInfo_AddNodesToFuse(
            info, nodes.data(), nodes.size(), &fusion));
      }
    });
  }

  static OrtStatus *compile(OrtEp *self, const OrtGraph **graphs,
                            const OrtNode **fused, size_t count,
                            OrtNodeComputeInfo **infos, OrtNode **) noexcept {
    return guard([&] {
      Provider &provider = static_cast<Ep *>(self)->provider;
      for (size_t i = 0; i < count; ++i) {
        std::unique_ptr<Subgraph> subgraph =
            provider.take(Ort::ConstGraph(graphs[i]).GetNodes());
        subgraph->connect(Ort::ConstNode(fused[i]));
        infos[i] = std::make_unique<ComputeInfo>(std::move(subgraph)).release();
      }
    });
  }

  Provider provider;
};

struct Factory : OrtEpFactory {
  Factory() : OrtEpFactory{} {
    ort_version_supported = kApiVersion;
    GetName = [](auto *) noexcept { return kProviderName; };
    GetVendor = [](auto *) noexcept { return "convc"; };
    GetVendorId = [](auto *) noexcept { return uint32_t{0}; };
    GetVersion = [](auto *) noexcept { return convc_version(); };
    GetSupportedDevices = getSupportedDevices;
    CreateEp = [](auto *, auto *, auto *, size_t,
                  const OrtSessionOptions *options, const OrtLogger *logger,
                  OrtEp **ep) noexcept {
      return guard(
          [&] { *ep = std::make_unique<Ep>(options, logger).release(); });
    };
    ReleaseEp = [](auto *, OrtEp *ep) noexcept {
      delete static_cast<Ep *>(ep);
    };

    // Every tensor that ONNX Runtime sees is in the host's memory.
    IsStreamAware = [](auto *) noexcept { return false; };
    CreateAllocator = [](auto *, auto *, auto *,
                         OrtAllocator **allocator) noexcept -> OrtStatus * {
      *allocator = nullptr;
      return nullptr;
    };
    ReleaseAllocator = [](auto *, auto *) noexcept {};
    CreateDataTransfer =
        [](auto *, OrtDataTransferImpl **transfer) noexcept -> OrtStatus * {
      *transfer = nullptr;
      return nullptr;
    };
  }

  /// ONNX Runtime knows nothing of OpenCL's devices, so the provider is listed
  /// once, with the CPU. Its option `device` chooses the real one.
  static OrtStatus *getSupportedDevices(OrtEpFactory *self,
                                        const OrtHardwareDevice *const *devices,
                                        size_t count, OrtEpDevice **supported,
                                        size_t room, size_t *found) noexcept {
    *found = 0;
    return guard([&] {
      for (size_t i = 0; i < count && *found < std::min<size_t>(room, 1); ++i)
        if (Ort::ConstHardwareDevice(devices[i]).Type() ==
            OrtHardwareDeviceType_CPU)
          Ort::ThrowOnError(Ort::GetEpApi().CreateEpDevice(
              self, devices[i], nullptr, nullptr, &supported[(*found)++]));
    });
  }
};

} // namespace

// NOLINTBEGIN(readability-identifier-naming)

extern "C" OrtStatus *CreateEpFactories(const char *, const OrtApiBase *base,
                                        const OrtLogger *,
                                        OrtEpFactory **factories, size_t room,
                                        size_t *count) {
  const OrtApi *api = base->GetApi(kApiVersion);
  if (!api)
    return base->GetApi(1)->CreateStatus(ORT_FAIL,
                                         "convc needs a newer ONNX Runtime");
  Ort::InitApi(api);
  static Factory factory;
  *count = std::min<size_t>(room, 1);
  std::fill_n(factories, *count, &factory);
  return nullptr;
}

extern "C" OrtStatus *ReleaseEpFactory(OrtEpFactory *) { return nullptr; }

// NOLINTEND(readability-identifier-naming)
