//===- Source.cpp - A kernel's source -------------------------------------===//

#include "Source.h"

#include "Boundary.h"
#include "convc/Runtime/Introspection.h"

// Of this library, only the zlib decoder is used.
#define STB_IMAGE_IMPLEMENTATION
#define STB_IMAGE_STATIC
#define STBI_NO_FAILURE_STRINGS
#define STBI_NO_STDIO
#define STBI_NO_THREAD_LOCALS
#define STBI_ONLY_PNG
#include <stb/stb_image.h>

using namespace convc;

std::string runtime::getSource(const schema::Kernel &kernel) {
  const auto *deflated = kernel.deflated();
  if (!deflated)
    return kernel.source()->c_str();
  std::string source(kernel.source_bytes(), '\0');
  auto size = static_cast<int>(source.size());
  if (stbi_zlib_decode_buffer(source.data(), size,
                              reinterpret_cast<const char *>(deflated->data()),
                              static_cast<int>(deflated->size())) != size)
    fail(CONVC_INVALID_PLAN, "the source of kernel '", kernel.name()->c_str(),
         "' does not inflate to ", size, " bytes");
  return source;
}

convc_status runtime::getSource(const schema::Kernel &kernel,
                                std::string &source) noexcept {
  return guard([&] { source = getSource(kernel); });
}
