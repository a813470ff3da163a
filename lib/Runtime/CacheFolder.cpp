//===- CacheFolder.cpp - Files that are kept between processes ------------===//

#include "convc/Runtime/CacheFolder.h"

#include "Text.h"
#include "convc/Runtime/System.h"

#include <map>
#include <tuple>

using namespace convc::runtime;
namespace fs = std::filesystem;

static std::string findDefaultFolder() {
  if (std::optional<std::string> folder = getEnvironment("CONVC_CACHE_DIR"))
    return *folder;
  std::string base = getUserCacheFolder();
  return base.empty() ? "" : concat(base, "/convc");
}

CacheFolder::CacheFolder(const char *folder, std::string_view kind,
                         uint64_t limit)
    : folder(folder ? folder : findDefaultFolder()),
      prefix(concat("convc-", kind, "-")), limit(limit) {}

bool CacheFolder::create() const {
  std::error_code error;
  fs::create_directories(toPath(folder), error);
  return !folder.empty() && !error;
}

std::string CacheFolder::getPath(uint64_t key) const {
  return folder.empty() ? "" : concat(folder, "/", prefix, key);
}

/// A file's time is that of its last use.
void CacheFolder::markUsed(uint64_t key) const {
  std::error_code ignored;
  fs::last_write_time(toPath(getPath(key)), fs::file_time_type::clock::now(),
                      ignored);
}

/// Deletes the files that were used longest ago, until `room` holds the rest.
/// That includes any that a killed process left unfinished.
void CacheFolder::evict(uint64_t room) const {
  std::multimap<fs::file_time_type, fs::path, std::greater<>> newestFirst;
  // Another process may delete any of them first.
  std::error_code error;
  for (fs::directory_iterator file(toPath(folder), error), end; file != end;
       file.increment(error))
    if (toString(file->path().filename()).starts_with(prefix))
      newestFirst.emplace(file->last_write_time(error), file->path());

  uint64_t total = 0;
  for (const auto &[time, path] : newestFirst) {
    uint64_t bytes = fs::file_size(path, error);
    total += error ? 0 : bytes;
    if (total > room)
      fs::remove(path, error);
  }
}

/// A library cannot catch signals, so an interrupt would leave a temporary file
/// behind. What it leaves of an entry is instead replaced on the next start.
void CacheFolder::write(uint64_t key, std::string_view bytes) const {
  if (bytes.size() > limit || !create())
    return;
  evict(limit - bytes.size());
  std::string path = getPath(key);
  // Another process may have the old file mapped, so that one must not shrink.
  removeFile(path);
  std::ignore = createFile(path, bytes, Readers::Owner);
}
