//===- Process.h - What a program asks of the system ----------------------===//
//
// For the main thread of convc's own tools. A library has no business with any
// of this.
//
//===----------------------------------------------------------------------===//

#ifndef CONVC_RUNTIME_PROCESS_H
#define CONVC_RUNTIME_PROCESS_H

#include <cstdio>
#include <filesystem>
#include <string>
#include <system_error>
#include <vector>

namespace convc::runtime {

/// Returns the command line, with strings as System.h has them.
std::vector<std::string> getArguments(int argc, char **argv);

int getProcessId();

/// Makes a closed pipe or a file size limit a failed write instead of a signal,
/// and has a console show UTF-8.
void prepareOutput();

/// Returns the only stream to standard output, or null. Whatever else is
/// written there goes to standard error. It and standard input carry bytes.
std::FILE *takeStandardOutput();

/// Returns why this user cannot create files in `folder`, if that is known.
std::error_code checkAccess(const std::filesystem::path &folder);

/// Ends the process after `seconds`, unless it is called again. 0 never does.
void setAlarm(unsigned seconds);

/// Makes Ctrl-C, SIGTERM and SIGHUP call `cleanUp` before they end the process.
/// One that is being ignored, as under nohup, stays ignored.
void onInterrupt(void (*cleanUp)());

/// Holds back those interrupts while it lives.
class DeferredInterrupts {
public:
  DeferredInterrupts();
  DeferredInterrupts(const DeferredInterrupts &) = delete;
  DeferredInterrupts &operator=(const DeferredInterrupts &) = delete;
  ~DeferredInterrupts();
};

} // namespace convc::runtime

#endif // CONVC_RUNTIME_PROCESS_H
