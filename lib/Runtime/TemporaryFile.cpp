//===- TemporaryFile.cpp - A file that is not yet whole -------------------===//

#include "convc/Runtime/TemporaryFile.h"

#include "convc/Runtime/Process.h"
#include "convc/Runtime/System.h"

using namespace convc::runtime;

/// The head of the list. It changes only while interrupts are deferred.
static TemporaryFile *newest;

TemporaryFile::~TemporaryFile() {
  if (path.empty())
    return;
  DeferredInterrupts deferred;
  removeFile(path);
  forget();
}

std::error_code TemporaryFile::create(const std::string &target) {
  static size_t count;
  std::string stem = toString(toPath(target).replace_filename(".convc-")) +
                     std::to_string(getProcessId()) + "-";
  destination = target;
  DeferredInterrupts deferred;
  // Unlike mkstemp, this leaves the permissions to the umask.
  while (path.empty()) {
    std::string name = stem + std::to_string(count++) + ".tmp";
    std::error_code error = createFile(name, "", Readers::Default);
    if (!error)
      path = std::move(name);
    else if (error != std::errc::file_exists)
      return error;
  }
  next = newest;
  newest = this;
  return {};
}

std::error_code TemporaryFile::keep() {
  DeferredInterrupts deferred;
  std::error_code error;
  std::filesystem::rename(toPath(path), toPath(destination), error);
  if (!error)
    forget();
  return error;
}

void TemporaryFile::forget() {
  TemporaryFile **link = &newest;
  while (*link != this)
    link = &(*link)->next;
  *link = next;
  path.clear();
}

void TemporaryFile::removeAll() {
  for (const TemporaryFile *file = newest; file; file = file->next)
    removeFile(file->path);
}

void TemporaryFile::removeAllOnSignals() { onInterrupt(removeAll); }
