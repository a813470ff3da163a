//===- SizeTables.cpp - The tables of a plan's sizes ----------------------===//

#include "SizeTables.h"

using namespace convc;
using flatbuffers::FlatBufferBuilder;
using flatbuffers::Offset;

static_assert(Extent::Count == static_cast<int>(schema::Operation::Count) &&
              Extent::Max == static_cast<int>(schema::Operation::Max));

Offset<flatbuffers::Vector<int32_t>>
convc::addIntegers(FlatBufferBuilder &builder, ArrayRef<int64_t> numbers) {
  return builder.CreateVector(
      std::vector<int32_t>(numbers.begin(), numbers.end()));
}

FailureOr<Offset<schema::KernelSet>>
convc::addKernelSet(FlatBufferBuilder &builder, const graph::Sizes &sizes,
                    int64_t dispatches) {
  std::vector<schema::Extent> steps;
  for (auto [kind, lhs, rhs] : sizes.steps) {
    if (!llvm::isInt<32>(lhs))
      return failure();
    steps.emplace_back(static_cast<schema::Operation>(kind), lhs, rhs);
  }
  Shape axes;
  for (const Shape &output : sizes.outputs)
    axes.append(output);
  auto bounds = addIntegers(builder, sizes.bounds),
       shapes = addIntegers(builder, axes),
       values = addIntegers(builder, sizes.values),
       masks = addIntegers(builder, sizes.masks),
       lengths = addIntegers(builder, sizes.maskLengths);
  return schema::CreateKernelSet(builder, bounds, dispatches,
                                 builder.CreateVectorOfStructs(steps), shapes,
                                 values, masks, lengths);
}

Offset<schema::Sizes>
convc::addSizes(FlatBufferBuilder &builder, ArrayRef<Dimension> dimensions,
                const std::vector<Offset<schema::KernelSet>> &sets) {
  std::vector<Offset<schema::Dimension>> tables;
  for (const auto &[name, range] : dimensions)
    tables.push_back(schema::CreateDimensionDirect(
        builder, name.c_str(), range.min, range.max, range.step));
  return schema::CreateSizesDirect(builder, &tables, &sets);
}

Offset<schema::Limit> convc::addLimit(FlatBufferBuilder &builder,
                                      ArrayRef<int64_t> limit) {
  if (limit.size() <= 3)
    return 0;
  std::vector<uint32_t> groups(limit.begin() + 3, limit.end());
  return schema::CreateLimitDirect(builder, limit[0], limit[1], limit[2],
                                   &groups);
}
