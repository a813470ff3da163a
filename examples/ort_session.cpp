//===- ort_session.cpp - The digit classifier, in ONNX Runtime ------------===//
//
// Usage: ort_session PREFIX/lib/libconvc_onnxruntime.so digits.onnx
//
//===----------------------------------------------------------------------===//

#include <onnxruntime_cxx_api.h>

#include <algorithm>
#include <array>
#include <cstdio>

static Ort::Session openOnConvc(Ort::Env &env, const char *library,
                                const char *model) {
  env.RegisterExecutionProviderLibrary("convc", library);
  std::vector<Ort::ConstEpDevice> devices = env.GetEpDevices();
  std::erase_if(devices, [](Ort::ConstEpDevice device) {
    return device.EpName() != std::string("ConvcExecutionProvider");
  });
  std::unordered_map<std::string, std::string> flags = {{"precision", "f16"}};
  Ort::SessionOptions options;
  options.AppendExecutionProvider_V2(env, devices, flags);
  // Only for this example: any node that is left to the CPU is an error.
  options.AddConfigEntry("session.disable_cpu_ep_fallback", "1");
  return {env, model, options};
}

int main(int argc, char **argv) try {
  if (argc != 3)
    throw std::invalid_argument("give the provider's library and digits.onnx");
  Ort::Env env;
  Ort::Session session = openOnConvc(env, argv[1], argv[2]);

  // A stroke down the middle.
  std::array<int64_t, 4> shape = {1, 1, 8, 8};
  Ort::Value image = Ort::Value::CreateTensor<float>(
      Ort::AllocatorWithDefaultOptions(), shape.data(), shape.size());
  for (int i = 0; i < 64; ++i)
    image.GetTensorMutableData<float>()[i] = i % 8 == 3 || i % 8 == 4 ? 1 : 0;

  const char *input = "image", *output = "probabilities";
  std::vector<Ort::Value> results =
      session.Run(Ort::RunOptions(), &input, &image, 1, &output, 1);
  const float *scores = results[0].GetTensorData<float>();
  std::printf("digit %td\n", std::max_element(scores, scores + 10) - scores);
} catch (const std::exception &error) {
  std::fprintf(stderr, "error: %s\n", error.what());
  return 1;
}
