//===- TestPlan.cpp - Small plans made by hand ----------------------------===//

#include "TestPlan.h"

#define XXH_INLINE_ALL
#include <xxhash.h>

#include <unistd.h>

#include <fstream>
#include <span>

using namespace convc;
using namespace convc::test;

TestPlan::TestPlan() {
  using enum schema::Space;
  kernels = {{"scale", R"(
    WORKGROUP(4) kernel void scale(global const float *x, uint xAt,
                                   global const float *w, uint wAt,
                                   global float *y, uint yAt, int bias) {
      uint i = get_global_id(0);
      y[yAt + i] = x[xAt + i] * w[wAt + i] + bias;
    })",
              4}};
  dispatches = {
      {0, 2, {{Input}, {Weights, 0, 16}, {Arena, 0, 32}, {Integer, 3}}},
      {0, 2, {{Arena, 0, 32}, {Weights, 0, 16}, {Output}, {Integer, -1}}}};
}

template <typename T>
static void append(Bytes &file, std::span<const T> values) {
  for (std::byte byte : std::as_bytes(values))
    file.push_back(static_cast<uint8_t>(byte));
}

Bytes test::seal(Bytes contents) {
  uint64_t checksum = XXH64(contents.data(), contents.size(), /*seed=*/0);
  append<uint64_t>(contents, {&checksum, 1});
  return contents;
}

flatbuffers::Offset<schema::Plan>
TestPlan::addTables(flatbuffers::FlatBufferBuilder &builder) const {
  auto each = [](const auto &items, auto writeItem) {
    std::vector<decltype(writeItem(items[0]))> offsets;
    offsets.reserve(items.size());
    for (const auto &item : items)
      offsets.push_back(writeItem(item));
    return offsets;
  };
  auto writePort = [&](const TestPort &port) {
    return CreatePortDirect(builder, port.name.c_str(), port.type, &port.shape,
                            port.dimensions.empty() ? nullptr
                                                    : &port.dimensions);
  };
  auto featureList = each(features, [&](const std::string &feature) {
    return builder.CreateString(feature);
  });
  auto inputList = each(inputs, writePort);
  auto outputList = each(outputs, writePort);
  auto kernelList = each(kernels, [&](const TestKernel &kernel) {
    return schema::CreateKernelDirect(
        builder, kernel.name.c_str(), kernel.source.c_str(),
        kernel.workgroupSize, kernel.localBytes, kernel.storageBlocks, false,
        kernel.deflated.empty() ? nullptr : &kernel.deflated,
        kernel.sourceBytes);
  });
  auto imageList = each(images, [&](const TestImage &image) {
    return CreateImage(builder, image.width, image.height, image.type,
                       image.dataOffset);
  });
  auto dispatchList = each(dispatches, [&](const TestDispatch &dispatch) {
    auto arguments = each(dispatch.arguments, [&](const TestArgument &a) {
      return CreateArgument(builder, a.space, a.index, a.type, a.offset,
                            a.bytes, /*tensor=*/0, /*is_written=*/false,
                            a.binding);
    });
    auto limit =
        dispatch.limit.empty()
            ? 0
            : schema::CreateLimitDirect(builder, /*extent=*/0, /*first=*/1,
                                        /*stride=*/1, &dispatch.limit);
    auto list = builder.CreateVector(arguments);
    auto layer = builder.CreateString("layer"),
         algorithm = builder.CreateString("elementwise"),
         layout = builder.CreateString("nchw"),
         storage = builder.CreateString("buffer");
    schema::DispatchBuilder table(builder);
    table.add_kernel(dispatch.kernel);
    table.add_groups(dispatch.groups);
    table.add_arguments(list);
    table.add_layer(layer);
    table.add_algo(algorithm);
    table.add_layout(layout);
    table.add_storage(storage);
    table.add_flops(dispatch.flops);
    table.add_limit(limit);
    return table.Finish();
  });
  auto binaryList = each(binaries.programs, [&](const std::string &program) {
    Bytes data(program.begin(), program.end());
    return schema::CreateBinaryDirect(builder, binaries.key, "device", &data);
  });
  auto variantList = each(variants, [&](const TestPlan &variant) {
    return variant.addTables(builder);
  });
  flatbuffers::Offset<schema::Sizes> sizeTables;
  if (sizes) {
    std::vector<int32_t> bounds = {sizes->max}, none;
    std::vector dimensions = {
        schema::CreateDimensionDirect(builder, "rows", 1, sizes->max, 1)};
    std::vector sets = {CreateKernelSetDirect(
        builder, &bounds, dispatches.size(), &sizes->extents, &sizes->shapes,
        &sizes->values, &none, &none)};
    sizeTables = CreateSizesDirect(builder, &dimensions, &sets);
  }
  return CreatePlanDirect(
      builder, formatVersion, "test", &featureList, &inputList, &outputList,
      preamble.c_str(), &kernelList, &imageList, &dispatchList, arenaBytes,
      weightsOffset, weights.size() * sizeof(float), weightBufferBytes,
      /*peak_flops=*/0, /*peak_bytes_per_second=*/0, &binaryList, &variantList,
      backend, sizeTables);
}

Bytes TestPlan::write() const {
  flatbuffers::FlatBufferBuilder builder;
  FinishPlanBuffer(builder, addTables(builder));
  Bytes file;
  append<uint8_t>(file, {builder.GetBufferPointer(), builder.GetSize()});
  file.resize(weightsOffset);
  append<float>(file, weights);
  return seal(file);
}

runtime::PlanPtr test::load(const Bytes &file) {
  convc_plan *plan = nullptr;
  convc_plan_load_bytes(file.data(), file.size(), &plan);
  return runtime::PlanPtr(plan);
}

TemporaryFile::TemporaryFile(std::string_view contents)
    : path(testing::TempDir() + "convc-XXXXXX") {
  close(mkstemp(path.data()));
  std::ofstream(path, std::ios::binary) << contents;
}

TemporaryFile::~TemporaryFile() { unlink(path.c_str()); }
