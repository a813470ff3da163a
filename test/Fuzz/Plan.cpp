//===- Plan.cpp - Fuzzes the loading of plans -----------------------------===//

#include "Fuzz.h"

#include "convc/Runtime/Handles.h"
#include "convc/Runtime/Npy.h"

#define XXH_INLINE_ALL
#include <xxhash.h>

#include <cstring>

using namespace convc;

static void checkPorts(const convc_plan *plan, size_t fileSize) {
  for (auto *getPort : {convc_plan_input, convc_plan_output})
    for (size_t i = 0; const convc_port *port = getPort(plan, i); ++i)
      fuzz::expect(port->bytes >= runtime::countElements(*port) &&
                       std::strlen(port->name) < fileSize,
                   "a port has a name, and bytes for its elements");
}

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size) {
  // With a wrong checksum, no mutation would reach the checks behind it.
  std::vector<uint8_t> bytes(data, data + size);
  if (uint64_t checksum = 0; size > sizeof(checksum)) {
    checksum = XXH64(data, size - sizeof(checksum), 0);
    std::memcpy(&bytes[size - sizeof(checksum)], &checksum, sizeof(checksum));
  }

  convc_plan *loaded = nullptr;
  convc_status status = convc_plan_load_bytes(bytes.data(), size, &loaded);
  runtime::PlanPtr plan(loaded);
  fuzz::expect(status == (plan ? CONVC_OK : CONVC_INVALID_PLAN) || size == 0,
               "a plan is loaded, or refused as invalid");
  for (size_t i = 0; plan && i < convc_plan_variant_count(loaded); ++i) {
    convc_plan *variant = nullptr;
    fuzz::expect(convc_plan_variant(loaded, i, &variant) == CONVC_OK,
                 "every variant of a loaded plan opens");
    checkPorts(runtime::PlanPtr(variant).get(), size);
  }
  return 0;
}
