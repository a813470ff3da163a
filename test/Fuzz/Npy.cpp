//===- Npy.cpp - Fuzzes the reader of .npy files --------------------------===//

#include "Fuzz.h"

#include "convc/Runtime/Npy.h"

#include <array>

using namespace convc;

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size) {
  // The seeds have this shape. An array of any other is refused by its header.
  static constexpr std::array<int64_t, 4> kShape = {1, 3, 2, 2};
  static constexpr size_t kElements = 12;
  static constexpr std::array<std::pair<convc_dtype, size_t>, 6> kTypes = {
      {{CONVC_FLOAT32, 4},
       {CONVC_FLOAT16, 2},
       {CONVC_INT8, 1},
       {CONVC_UINT8, 1},
       {CONVC_INT32, 4},
       {CONVC_INT64, 8}}};

  std::string path = fuzz::writeFile({data, size});
  for (auto [type, width] : kTypes) {
    convc_port port = {.name = "x",
                       .dtype = type,
                       .rank = kShape.size(),
                       .shape = kShape.data(),
                       .bytes = kElements * width};
    std::vector<uint8_t> elements;
    std::string error;
    bool isRead = runtime::readNpy(path, port, elements, error);
    fuzz::expect(isRead ? elements.size() == port.bytes : !error.empty(),
                 "an array fills its port, or is refused with a reason");
  }
  return 0;
}
