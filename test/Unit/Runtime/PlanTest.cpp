//===- PlanTest.cpp - Loading and checking plans --------------------------===//

#include "TestPlan.h"
#include "convc/Runtime/convc.hpp"

#include <thread>

using namespace convc;
using namespace convc::test;
using testing::ElementsAre;

static convc_status tryBytes(const Bytes &file) {
  convc_plan *plan = nullptr;
  convc_status status = convc_plan_load_bytes(file.data(), file.size(), &plan);
  EXPECT_EQ(plan != nullptr, status == CONVC_OK);
  convc_plan_free(plan);
  return status;
}

static auto isRefused(const char *message) {
  return failsWith(CONVC_INVALID_PLAN, message);
}

/// Returns a plan with every kind of table, whose variant takes 4x2.
static TestPlan makeFullPlan() {
  TestPlan plan, variant;
  variant.inputs[0].shape = {4, 2};
  plan.binaries = {1, {"binary"}};
  plan.variants = {variant};
  return plan;
}

TEST(Plan, DescribesItsPorts) {
  TestPlan source;
  source.outputs.push_back({"count", schema::DataType::I64, {}});
  runtime::PlanPtr plan = load(source.write());
  ASSERT_TRUE(plan) << convc_last_error();
  EXPECT_EQ(convc_plan_input_count(plan.get()), 1U);
  EXPECT_EQ(convc_plan_output_count(plan.get()), 2U);
  EXPECT_EQ(convc_plan_dispatch_count(plan.get()), 2U);
  EXPECT_EQ(convc_plan_input(plan.get(), 1), nullptr);

  const convc_port &x = *convc_plan_input(plan.get(), 0);
  EXPECT_STREQ(x.name, "x");
  EXPECT_THAT(std::vector(x.shape, x.shape + x.rank), ElementsAre(2, 4));
  EXPECT_EQ(x.bytes, 32U);
  const convc_port &count = *convc_plan_output(plan.get(), 1);
  EXPECT_EQ(count.dtype, CONVC_INT64);
  EXPECT_EQ(count.rank, 0U);
  EXPECT_EQ(count.bytes, 8U);
}

TEST(Plan, FindsPortsByName) {
  TestPlan source;
  source.outputs.push_back({"y2"});
  Bytes bytes = source.write();
  Plan plan = Plan::fromBytes(bytes.data(), bytes.size());
  EXPECT_EQ(plan.findInput("x"), 0U);
  EXPECT_EQ(plan.findOutput("y"), 0U);
  EXPECT_EQ(plan.findOutput("y2"), 1U);
  EXPECT_THROW(plan.findInput("y"), Error);

  size_t index = 0;
  EXPECT_THAT(convc_plan_find_output(plan.get(), "Y", &index),
              failsWith(CONVC_INVALID_ARGUMENT,
                        "there is no output 'Y': the plan has 'y', 'y2'"));
  EXPECT_THAT(convc_plan_find_input(plan.get(), nullptr, &index),
              failsWith(CONVC_INVALID_ARGUMENT, "'name' is null"));
  EXPECT_THAT(convc_plan_find_input(plan.get(), "x", nullptr),
              failsWith(CONVC_INVALID_ARGUMENT, "'index' is null"));
  EXPECT_THAT(convc_plan_find_input(nullptr, "x", &index),
              failsWith(CONVC_INVALID_ARGUMENT, "'plan' is null"));
}

TEST(Library, GivesTheProjectsVersion) {
  EXPECT_STREQ(convc_version(), CONVC_VERSION);
  EXPECT_STREQ(version(), CONVC_VERSION);
}

TEST(Plan, LoadsFromFiles) {
  Bytes bytes = TestPlan().write();
  TemporaryFile file(std::string(bytes.begin(), bytes.end())), empty;
  convc_plan *plan = nullptr;
  ASSERT_EQ(convc_plan_load_file(file.path.c_str(), &plan), CONVC_OK);
  runtime::PlanPtr owner(plan);
  EXPECT_EQ(runtime::getSchema(plan).arena_bytes(), 64U);

  EXPECT_THAT(convc_plan_load_file(empty.path.c_str(), &plan),
              isRefused("is empty"));
  EXPECT_EQ(plan, nullptr);
  EXPECT_THAT(convc_plan_load_file((file.path + "-absent").c_str(), &plan),
              failsWith(CONVC_IO_ERROR, "No such file"));
  EXPECT_THAT(convc_plan_load_file(testing::TempDir().c_str(), &plan),
              failsWith(CONVC_IO_ERROR, "is a folder"));
  EXPECT_THAT(convc_plan_load_file(nullptr, &plan),
              failsWith(CONVC_INVALID_ARGUMENT, "'path' is null"));
}

TEST(Plan, UsesMappedBytesInPlace) {
  Bytes file = TestPlan().write();
  Plan plan = Plan::fromMapped(file.data(), file.size());
  const auto *name = reinterpret_cast<const uint8_t *>(plan.input(0).name);
  EXPECT_TRUE(name > &file.front() && name < &file.back());

  convc_plan *refused = nullptr;
  EXPECT_THAT(convc_plan_load_mapped(&file[4], file.size() - 4, &refused),
              failsWith(CONVC_INVALID_ARGUMENT, "not aligned to 8 bytes"));
}

TEST(Plan, ChoosesAmongVariants) {
  Bytes file = makeFullPlan().write();
  // A variant outlives the plan that it came from.
  Plan plan = Plan::fromBytes(file.data(), file.size()).variant(1);
  EXPECT_EQ(plan.variantCount(), 2U);
  EXPECT_EQ(plan.input(0).shape[0], 4);
  EXPECT_EQ(plan.variant(0).input(0).shape[0], 2);
  EXPECT_EQ(plan.findVariant({{2, 4}}), 0U);
  EXPECT_EQ(plan.findVariant({{4, 2}}), 1U);

  auto throws = [](const char *message) {
    return testing::ThrowsMessage<Error>(testing::HasSubstr(message));
  };
  EXPECT_THAT([&] { plan.findVariant({{8}}); },
              throws("takes 2x4 or 4x2, not 8; to add"));
  EXPECT_THAT([&] { plan.findVariant({{2}, {4}}); }, throws("not 2,4"));
  EXPECT_THAT([&] { plan.variant(2); }, throws("there is no variant 2"));
  EXPECT_THAT([&] { plan.output(1); }, throws("there is no output 1"));
}

TEST(Plan, RefusesEveryTruncation) {
  for (Bytes file = makeFullPlan().write(); !file.empty();) {
    file.pop_back();
    const char *message = file.empty()      ? "is empty"
                          : file.size() < 8 ? "too short"
                                            : "is truncated";
    ASSERT_THAT(tryBytes(file), isRefused(message)) << file.size();
  }
}

TEST(Plan, RefusesEveryFlippedBit) {
  Bytes file = TestPlan().write();
  for (size_t bit = 0; bit < 8 * file.size(); ++bit) {
    file[bit / 8] ^= 1 << bit % 8;
    ASSERT_EQ(tryBytes(file), CONVC_INVALID_PLAN) << bit;
    file[bit / 8] ^= 1 << bit % 8;
  }
}

/// With a matching checksum, only the later checks stand before a crash.
TEST(Plan, SurvivesResealedDamage) {
  Bytes contents = makeFullPlan().write();
  contents.resize(contents.size() - 8);
  for (uint8_t &byte : contents) {
    byte = ~byte;
    ASSERT_THAT(tryBytes(seal(contents)),
                testing::AnyOf(CONVC_OK, CONVC_INVALID_PLAN));
    byte = ~byte;
  }
}

TEST(Plan, TellsKindsOfDamageApart) {
  EXPECT_THAT(tryBytes(Bytes(100, 'a')), isRefused("is not a convc plan"));

  Bytes file = TestPlan().write();
  EXPECT_THAT(tryBytes(seal(file)), isRefused("bytes after its weights"));
  file[runtime::kWeightsAlignment] ^= 1;
  EXPECT_THAT(tryBytes(file), isRefused("checksum does not match"));

  file.resize(file.size() - 8);
  file[3] = 0x7f; // The offset of the root table.
  EXPECT_THAT(tryBytes(seal(file)), isRefused("do not follow the plan schema"));
}

TEST(Plan, RefusesEachInconsistency) {
  using enum schema::Space;
  using schema::DataType::F32, schema::DataType::I8;
  auto argument = [](TestArgument value) {
    return [=](TestPlan &p) { p.dispatches[1].arguments[2] = value; };
  };
  auto image = [](TestImage value) {
    return [=](TestPlan &p) { p.images = {value}; };
  };
  auto shape = [](const std::vector<int64_t> &value) {
    return [=](TestPlan &p) { p.inputs[0].shape = value; };
  };
  auto variant = [](void (*change)(TestPlan &)) {
    return [=](TestPlan &p) { change(p.variants.emplace_back()); };
  };
  auto badType = static_cast<schema::DataType>(99);
  auto badSpace = static_cast<schema::Space>(99);
  const Flaw flaws[] = {
      {"format version 2, newer", [](TestPlan &p) { p.formatVersion = 2; }},
      {"no format version", [](TestPlan &p) { p.formatVersion = 0; }},
      {"weights start at 4100", [](TestPlan &p) { p.weightsOffset = 4100; }},
      {"weight buffer is larger", [](TestPlan &p) { ++p.weightBufferBytes; }},
      {"output 0: unknown data type 99",
       [=](TestPlan &p) { p.outputs[0].type = badType; }},
      {"input 0: a dimension is negative", shape({-2, -4})},
      {"too many elements", shape({1 << 16, 1 << 16})},
      {"too many elements", shape({1LL << 32, 1LL << 32})},
      {"kernel 0: its work-group is empty",
       [](TestPlan &p) { p.kernels[0].workgroupSize = 0; }},
      {"kernel 0: its source is longer than its stream can hold",
       [](TestPlan &p) {
         p.kernels[0].deflated = {0x78, 0x9C};
         p.kernels[0].sourceBytes = 1 << 20;
       }},
      {"an image cannot hold int8", image({1, 1, I8, -1})},
      {"its size is 0x1", image({0, 1, F32, -1})},
      {"its size is 4294967295x", image({UINT32_MAX, UINT32_MAX, F32, -1})},
      {"data lies outside", image({2, 1, F32, 32})},
      {"data lies outside", image({1, 1, F32, -2})},
      {"dispatch 1: there is no kernel 1",
       [](TestPlan &p) { p.dispatches[1].kernel = 1; }},
      {"launches 0 work", [](TestPlan &p) { p.dispatches[0].groups = 0; }},
      {"launches 4294967296 work",
       [](TestPlan &p) { p.dispatches[0].groups = 1 << 30; }},
      {"dispatch 1: argument 2: unknown space 99", argument({badSpace})},
      {"unknown data type", argument({Arena, 0, 0, 32, badType})},
      {"there is no input -1", argument({Input, -1})},
      {"there is no output 1", argument({Output, 1})},
      {"there is no image 0", argument({Image})},
      {"outside the arena", argument({Arena, 0, 48})},
      {"outside the arena", argument({Arena, 0, UINT64_MAX - 15})},
      {"outside the weights", [](TestPlan &p) { p.weightBufferBytes = 32; }},
      {"outside the input", argument({Input, 0, 16})},
      {"outside the output", argument({Output, 0, 0, 33})},
      {"offset 8 is not a multiple of 16", argument({Arena, 0, 8})},
      {"variant 1: dispatch 0: there is no kernel 1",
       variant([](TestPlan &p) { p.dispatches[0].kernel = 1; })},
      {"weights are not the file's",
       variant([](TestPlan &p) { p.weights.resize(100); })},
      {"outputs are not the model's",
       variant([](TestPlan &p) { p.inputs.clear(); })},
      {"variants of its own",
       variant([](TestPlan &p) { p.variants.emplace_back(); })},
      {"beyond a 32-bit index", [](TestPlan &p) {
         p.arenaBytes = 1ULL << 40;
         p.dispatches[0].arguments[2].offset = 1ULL << 34;
       }}};
  for (const Flaw &flaw : flaws) {
    TestPlan plan;
    flaw.apply(plan);
    EXPECT_THAT(tryBytes(plan.write()), isRefused(flaw.message));
  }
}

TEST(Plan, KeepsAnErrorPerThread) {
  convc_status status = tryBytes({});
  std::thread([] {
    EXPECT_STREQ(convc_last_error(), "");
    EXPECT_THAT(tryBytes({1}), isRefused("too short"));
  }).join();
  EXPECT_THAT(status, isRefused("is empty"));
}
