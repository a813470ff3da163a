//===- StagedFiles.cpp - Replacing files all or nothing -------------------===//

#include "StagedFiles.h"

#include "convc/Runtime/Process.h"
#include "convc/Runtime/System.h"

#include <system_error>

using namespace convc::run;
using namespace convc::runtime;
namespace fs = std::filesystem;

static void require(std::error_code code, const std::string &destination) {
  if (code)
    throw std::system_error(code, "cannot write '" + destination + "'");
}

/// A rename would replace a device or a pipe, such as /dev/null, with a file.
static bool isWrittenInPlace(const std::string &destination) {
  std::error_code ignored;
  return fs::is_other(toPath(destination), ignored);
}

/// Follows symbolic links, which a rename would replace too.
static fs::path resolve(const std::string &destination) {
  std::error_code code;
  fs::path resolved =
      fs::weakly_canonical(fs::absolute(toPath(destination)), code);
  require(code, destination);
  return resolved;
}

void StagedFiles::checkWritable(const std::string &destination) {
  if (isWrittenInPlace(destination))
    return;
  fs::path resolved = resolve(destination);
  if (!resolved.has_filename() || fs::is_directory(resolved))
    require(make_error_code(std::errc::is_a_directory), destination);

  fs::path folder = resolved.parent_path();
  // On Windows, even the drive may be absent.
  while (!fs::exists(folder) && folder.has_relative_path())
    folder = folder.parent_path();
  if (!fs::is_directory(folder))
    require(make_error_code(std::errc::not_a_directory), destination);
  require(checkAccess(folder), destination);
}

std::string StagedFiles::stage(const std::string &destination) {
  // Again, for a folder that an earlier file has brought into being.
  checkWritable(destination);
  if (isWrittenInPlace(destination))
    return destination;

  fs::path resolved = resolve(destination);
  std::error_code code;
  fs::create_directories(resolved.parent_path(), code);
  require(code, destination);
  for (const TemporaryFile &file : files)
    if (file.getDestination() == toString(resolved))
      throw std::runtime_error("two results would go to '" + destination + "'");
  require(files.emplace_front().create(toString(resolved)), destination);
  return files.front().getPath();
}

void StagedFiles::commit() {
  // An interrupt must not leave the results of two runs side by side.
  DeferredInterrupts deferred;
  for (TemporaryFile &file : files)
    require(file.keep(), file.getDestination());
  files.clear();
}
