//===- BinaryCache.cpp - Built kernels, kept between processes ------------===//
//
// The cache is a folder with a file for each key. A file is each binary after
// its 64-bit size, then a checksum whose seed is the key. One that is still
// being written fails that checksum, so processes need no lock.
//
//===----------------------------------------------------------------------===//

#include "BinaryCache.h"

#include "Checksum.h"
#include "Error.h"
#include "convc/Runtime/CacheFolder.h"

#include <cstring>

using namespace convc;
using namespace convc::runtime;

using BinaryViews = std::vector<std::string_view>;

static constexpr size_t kDefaultCacheBytes = size_t{256} << 20;

uint64_t runtime::getBinaryKey(const schema::Plan &plan,
                               const DeviceInfo &device,
                               std::string_view buildOptions) {
  // Plans hold keys that were made from the driver's own name.
  const std::string &name =
      device.sharedName.empty() ? device.name : device.sharedName;
  uint64_t key = 0;
  for (std::string_view part : std::initializer_list<std::string_view>{
           device.platform, device.vendor, name, device.version, device.driver,
           buildOptions, plan.preamble()->c_str()})
    key = hashBytes(part, key);
  for (const schema::Kernel *kernel : *plan.kernels()) {
    key = hashBytes(kernel->source()->c_str(), key);
    if (const auto *deflated = kernel->deflated())
      key = hashBytes(
          {reinterpret_cast<const char *>(deflated->data()), deflated->size()},
          key);
  }
  return key;
}

//===----------------------------------------------------------------------===//
// Entries
//===----------------------------------------------------------------------===//

static std::string pack(const std::vector<std::string> &binaries,
                        uint64_t key) {
  std::string entry;
  auto appendNumber = [&](uint64_t number) {
    entry.append(reinterpret_cast<const char *>(&number), sizeof(number));
  };
  for (const std::string &binary : binaries) {
    appendNumber(binary.size());
    entry += binary;
  }
  appendNumber(hashBytes(entry, key));
  return entry;
}

/// Returns nothing for a damaged entry, which could crash a driver.
static BinaryViews unpack(std::span<const uint8_t> entry, uint64_t key) {
  if (!hasValidChecksum(entry, key))
    return {};
  BinaryViews binaries;
  std::string_view rest(reinterpret_cast<const char *>(entry.data()),
                        entry.size() - kChecksumBytes);
  while (rest.size() >= sizeof(uint64_t)) {
    uint64_t size = 0;
    std::memcpy(&size, rest.data(), sizeof(size));
    binaries.push_back(rest.substr(sizeof(size), size));
    rest.remove_prefix(sizeof(size) + binaries.back().size());
  }
  return binaries;
}

//===----------------------------------------------------------------------===//
// Building
//===----------------------------------------------------------------------===//

/// Returns false if the driver or the file system fails `step`. Running out of
/// host memory still throws.
template <typename Step>
static bool attempt(Step step) {
  try {
    step();
    return true;
  } catch (const std::runtime_error &) {
    return false;
  }
}

static bool load(Programs &programs, const schema::Plan &plan,
                 const BinaryViews &binaries) {
  return !binaries.empty() && attempt([&] { programs.load(plan, binaries); });
}

static BinaryViews findEmbedded(const schema::Plan &plan, uint64_t key) {
  BinaryViews binaries;
  if (plan.binaries())
    for (const schema::Binary *binary : *plan.binaries())
      if (binary->key() == key)
        binaries.emplace_back(
            reinterpret_cast<const char *>(binary->data()->data()),
            binary->data()->size());
  return binaries;
}

static bool loadFromCache(Programs &programs, const schema::Plan &plan,
                          const CacheFolder &cache) {
  Storage entry;
  if (!attempt(
          [&] { entry = Storage::mapFile(cache.getPath(programs.key)); }) ||
      !load(programs, plan, unpack(entry.bytes, programs.key)))
    return false;
  cache.markUsed(programs.key);
  return true;
}

const char *runtime::buildPrograms(Programs &programs, const schema::Plan &plan,
                                   const convc_session_options &options) {
  if (plan.kernels()->size() == 0)
    return "source";
  if (load(programs, plan, findEmbedded(plan, programs.key)))
    return "plan";
  CacheFolder cache(options.cache_dir, "kernels",
                    options.cache_bytes != 0 ? options.cache_bytes
                                             : kDefaultCacheBytes);
  if (loadFromCache(programs, plan, cache))
    return "cache";

  programs.compile(plan);
  // The folder goes first, because a driver may take long to give its binaries.
  if (cache.create())
    attempt([&] {
      cache.write(programs.key, pack(programs.save(), programs.key));
    });
  return "source";
}
