//===- StagedFiles.h - Replacing files all or nothing ---------------------===//

#ifndef CONVC_TOOLS_CONVC_RUN_STAGEDFILES_H
#define CONVC_TOOLS_CONVC_RUN_STAGEDFILES_H

#include "convc/Runtime/TemporaryFile.h"

#include <list>
#include <string>

namespace convc::run {

/// Files that are written beside their destinations, and take their names only
/// once all are complete. Without a commit, they vanish.
class StagedFiles {
public:
  /// Throws if `destination` plainly cannot be written. Changes nothing.
  static void checkWritable(const std::string &destination);

  /// Creates any missing folders, and returns the path to write to.
  std::string stage(const std::string &destination);

  /// Gives every staged file its name.
  void commit();

private:
  /// The newest first, which is the quickest order to keep them in.
  std::list<runtime::TemporaryFile> files;
};

} // namespace convc::run

#endif // CONVC_TOOLS_CONVC_RUN_STAGEDFILES_H
