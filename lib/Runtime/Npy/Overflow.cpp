//===- Overflow.cpp - Notices when halves have overflowed -----------------===//

#include "Error.h"
#include "Npy/Array.h"
#include "convc/Runtime/Introspection.h"
#include "convc/Runtime/Npy.h"
#include "convc/Runtime/PlanFormat.h"

#include <algorithm>

using namespace convc;
using namespace convc::runtime;

/// Plans from before dispatches had a precision show it by what they store.
static bool usesHalves(const schema::Plan &plan,
                       const schema::Dispatch &dispatch) {
  if (const flatbuffers::String *precision = dispatch.precision();
      precision && precision->string_view() == "f16")
    return true;
  return std::ranges::any_of(getLayers(dispatch),
                             [&](const schema::Dispatch *layer) {
                               return usesHalves(plan, *layer);
                             }) ||
         std::any_of(
             dispatch.arguments()->begin(), dispatch.arguments()->end(),
             [&](const schema::Argument *argument) {
               using enum schema::Space;
               schema::Space space = argument->space();
               return space != Input && space != Output &&
                      (space == Image
                           ? plan.images()->Get(argument->index())->type()
                           : argument->type()) == schema::DataType::F16;
             });
}

bool runtime::hasHalves(const convc_plan *plan) noexcept {
  const schema::Plan &tables = getSchema(plan);
  return std::any_of(tables.dispatches()->begin(), tables.dispatches()->end(),
                     [&](const auto *own) { return usesHalves(tables, *own); });
}

/// Returns whether an element has all the bits of its `exponent` set.
template <typename Bits>
static bool hasSpecial(std::span<const uint8_t> data, Bits exponent) {
  // Without an early exit, the loop is vectorised.
  Bits found = 0;
  for (size_t i = 0; i < data.size() / sizeof(Bits); ++i)
    found |= (npy::load<Bits>(data, i) & exponent) == exponent;
  return found;
}

static bool isFinite(const convc_port &port, std::span<const uint8_t> data) {
  if (port.dtype == CONVC_FLOAT16)
    return !hasSpecial<uint16_t>(data, 0x7c00);
  return port.dtype != CONVC_FLOAT32 || !hasSpecial<uint32_t>(data, 0x7f800000);
}

std::string runtime::describeOverflow(
    const convc_plan *plan,
    std::span<const std::span<const uint8_t>> arrays) noexcept {
  size_t inputs = convc_plan_input_count(plan);
  for (size_t i = inputs; i < arrays.size(); ++i) {
    const convc_port &output = *convc_plan_output(plan, i - inputs);
    if (isFinite(output, arrays[i]))
      continue;
    for (size_t j = 0; j < inputs; ++j)
      if (!isFinite(*convc_plan_input(plan, j), arrays[j]))
        return "";
    return concat("output '", output.name,
                  "' has a NaN or an infinity, though the inputs are finite: "
                  "a layer may have overflowed f16; compile with --calibrate "
                  "DIR, which keeps such layers in f32, or with --precision "
                  "f32");
  }
  return "";
}
