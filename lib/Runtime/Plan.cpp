//===- Plan.cpp - Loading a plan ------------------------------------------===//

#include "Plan.h"

#include "Checksum.h"
#include "Error.h"
#include "PlanChecks.h"

#include <algorithm>

using namespace convc;
using namespace convc::runtime;

static_assert(FLATBUFFERS_LITTLEENDIAN, "shapes and weights are used in place");
static_assert(CONVC_FLOAT32 == static_cast<int>(schema::DataType::F32) &&
              CONVC_FLOAT16 == static_cast<int>(schema::DataType::F16) &&
              CONVC_INT8 == static_cast<int>(schema::DataType::I8) &&
              CONVC_UINT8 == static_cast<int>(schema::DataType::U8) &&
              CONVC_INT32 == static_cast<int>(schema::DataType::I32) &&
              CONVC_INT64 == static_cast<int>(schema::DataType::I64));

Plan::Plan(Storage file, const schema::Plan &variant)
    : storage(std::move(file)), schema(&variant) {
  auto describe = [&](const schema::Port *port) {
    convc_port described = owners.emplace_back(*port, variant).getLargest();
    described.name = port->name()->c_str();
    return described;
  };
  for (const schema::Port *port : *schema->inputs())
    inputs.push_back(describe(port));
  for (const schema::Port *port : *schema->outputs())
    outputs.push_back(describe(port));
}

Plan Plan::load(const Storage &file, const std::string &name) {
  return {file, checkPlan(file.bytes, name)};
}

Plan Plan::mapFile(const std::string &path) {
  std::string name = concat("'", path, "'");
  Storage file;
  try {
    file = Storage::mapFile(path);
  } catch (const Error &error) {
    fail(error.getStatus(), "cannot read the plan ", name, ": ", error.what(),
         "; give the file that 'convc compile MODEL -o PLAN' wrote");
  }
  return load(file, name);
}

Plan Plan::copyBytes(std::span<const uint8_t> bytes) {
  return load(Storage::copy(bytes), "the buffer");
}

Plan Plan::borrowBytes(std::span<const uint8_t> bytes) {
  if (reinterpret_cast<uintptr_t>(bytes.data()) % sizeof(uint64_t) != 0)
    fail(CONVC_INVALID_ARGUMENT,
         "'data' is not aligned to 8 bytes; align it, or let "
         "convc_plan_load_bytes copy it");
  return load({bytes}, "the buffer");
}

uint64_t Plan::getChecksum() const { return getStoredChecksum(storage.bytes); }

//===----------------------------------------------------------------------===//
// Variants
//===----------------------------------------------------------------------===//

Plan Plan::getVariant(size_t index) const {
  if (index >= countVariants())
    fail(CONVC_INVALID_ARGUMENT, "there is no variant ", index,
         ": the plan has ", countVariants());
  return {storage, runtime::getVariant(getRoot(), index)};
}

/// Appends a shape to a list such as "1x3x8x8,1x4".
static void append(std::string &list, const std::string &shape) {
  list += concat(list.empty() ? "" : ",", shape);
}

size_t Plan::findVariant(std::span<const convc_shape> shapes) const {
  std::string wanted, choices;
  for (const convc_shape &shape : shapes) {
    if (shape.rank != 0)
      nonNull(shape.extents, "extents");
    append(wanted, formatShape({shape.extents, shape.rank}));
  }
  auto takes = [](const convc_port &port, const convc_shape &shape) {
    return takesShape(port, {shape.extents, shape.rank});
  };
  for (size_t i = 0; i < countVariants(); ++i) {
    Plan variant = getVariant(i);
    if (std::ranges::equal(variant.getInputs(), shapes, takes))
      return i;
    std::string taken;
    for (const convc_port &port : variant.getInputs())
      append(taken, formatShapes(port));
    choices += concat(i == 0 ? "" : " or ", taken);
  }
  fail(CONVC_INVALID_ARGUMENT, "the plan takes ", choices, ", not ", wanted,
       "; to add that shape, recompile with --variant ", wanted);
}
