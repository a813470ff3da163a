//===- CacheFolder.h - Files that are kept between processes --------------===//
//
// For convc's own use, and no part of the stable API.
//
//===----------------------------------------------------------------------===//

#ifndef CONVC_RUNTIME_CACHEFOLDER_H
#define CONVC_RUNTIME_CACHEFOLDER_H

#include <cstdint>
#include <string>
#include <string_view>

namespace convc::runtime {

/// One kind of entry in convc's cache, with a file for each key. There is no
/// lock, so a reader must recognise an entry that is not yet whole.
class CacheFolder {
public:
  /// `folder` is as `convc_session_options::cache_dir`. The entries of this
  /// `kind` take at most `limit` bytes.
  CacheFolder(const char *folder, std::string_view kind, uint64_t limit);

  /// Creates the folder. Returns false if there is to be none, or that fails.
  bool create() const;

  /// Returns the path of an entry, which may be absent. It is empty for no
  /// cache.
  std::string getPath(uint64_t key) const;

  /// Makes an entry the last to be evicted.
  void markUsed(uint64_t key) const;

  /// Adds or replaces an entry, if it can.
  void write(uint64_t key, std::string_view bytes) const;

private:
  void evict(uint64_t room) const;

  std::string folder;
  /// Starts the name of every file that this may delete.
  std::string prefix;
  uint64_t limit;
};

} // namespace convc::runtime

#endif // CONVC_RUNTIME_CACHEFOLDER_H
