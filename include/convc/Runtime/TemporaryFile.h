//===- TemporaryFile.h - A file that is not yet whole ---------------------===//
//
// For convc's own tools, and for their main thread only. It uses neither LLVM
// nor exceptions, since one tool has each.
//
//===----------------------------------------------------------------------===//

#ifndef CONVC_RUNTIME_TEMPORARYFILE_H
#define CONVC_RUNTIME_TEMPORARYFILE_H

#include <string>
#include <system_error>

namespace convc::runtime {

/// A file beside its destination, which vanishes unless it is kept. Its name
/// owes nothing to the destination's, which may be as long as a name can be.
class TemporaryFile {
public:
  TemporaryFile() = default;
  TemporaryFile(const TemporaryFile &) = delete;
  TemporaryFile &operator=(const TemporaryFile &) = delete;
  ~TemporaryFile();

  /// Makes the empty file, once. `target` is an absolute path.
  std::error_code create(const std::string &target);
  /// Renames it to its destination.
  std::error_code keep();

  const std::string &getPath() const { return path; }
  const std::string &getDestination() const { return destination; }

  /// Makes an interrupt remove every such file before it ends the process.
  static void removeAllOnSignals();
  /// Removes every such file, for a process that is about to end.
  static void removeAll();

private:
  void forget();

  /// `path` is empty while there is no file.
  std::string path, destination;
  /// The files that exist form a list, which a signal handler can walk.
  TemporaryFile *next = nullptr;
};

} // namespace convc::runtime

#endif // CONVC_RUNTIME_TEMPORARYFILE_H
