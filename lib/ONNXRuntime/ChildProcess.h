//===- ChildProcess.h - Running a program ---------------------------------===//

#ifndef CONVC_LIB_ONNXRUNTIME_CHILDPROCESS_H
#define CONVC_LIB_ONNXRUNTIME_CHILDPROCESS_H

#include <filesystem>
#include <string>
#include <vector>

namespace convc::ort {

/// A new private folder, which goes with all that is in it.
class TemporaryFolder {
public:
  TemporaryFolder();
  TemporaryFolder(const TemporaryFolder &) = delete;
  TemporaryFolder &operator=(const TemporaryFolder &) = delete;
  ~TemporaryFolder();

  std::string getPath(const char *name) const { return path / name; }

private:
  std::filesystem::path path;
};

/// Runs `command` to its end, with its output and errors in the new file `log`.
/// Throws if it cannot start, or a signal ends it. There is no exit status,
/// since a host that handles SIGCHLD may take that away.
void runProgram(std::vector<std::string> command, const std::string &log);

} // namespace convc::ort

#endif // CONVC_LIB_ONNXRUNTIME_CHILDPROCESS_H
