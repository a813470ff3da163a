//===- Process.cpp - Streams and interrupts on Windows --------------------===//

#include "convc/Runtime/Process.h"

#include "convc/Runtime/System.h"

#include <fcntl.h>
#include <io.h>
#include <windows.h>

#include <shellapi.h>

#include <cstdlib>
#include <mutex>
#include <utility>

using namespace convc;
using namespace convc::runtime;

/// `main` has them in the ANSI code page, which loses most characters.
std::vector<std::string> runtime::getArguments(int, char **) {
  int count = 0;
  wchar_t **words = CommandLineToArgvW(GetCommandLineW(), &count);
  std::vector<std::string> arguments(count);
  for (int i = 0; i < count; ++i)
    arguments[i] = toString(words[i]);
  LocalFree(static_cast<HLOCAL>(words));
  return arguments;
}

int runtime::getProcessId() { return GetCurrentProcessId(); }

void runtime::prepareOutput() {
  // The console outlives the process.
  static UINT codePage = GetConsoleOutputCP();
  SetConsoleOutputCP(CP_UTF8);
  std::atexit([] {
    std::fflush(nullptr);
    SetConsoleOutputCP(codePage);
  });
}

std::FILE *runtime::takeStandardOutput() {
  int descriptor = _dup(_fileno(stdout));
  if (descriptor < 0 || _dup2(_fileno(stderr), _fileno(stdout)) < 0)
    return nullptr;
  _setmode(_fileno(stdin), _O_BINARY);
  _setmode(descriptor, _O_BINARY);
  return _fdopen(descriptor, "wb");
}

/// Only an attempt tells what a folder's access control list allows.
std::error_code runtime::checkAccess(const std::filesystem::path &folder) {
  HANDLE handle =
      CreateFileW(folder.c_str(), FILE_ADD_FILE,
                  FILE_SHARE_READ | FILE_SHARE_WRITE | FILE_SHARE_DELETE,
                  nullptr, OPEN_EXISTING, FILE_FLAG_BACKUP_SEMANTICS, nullptr);
  if (handle != INVALID_HANDLE_VALUE)
    CloseHandle(handle);
  // The root of a drive allows new folders, though no files.
  else if (GetLastError() == ERROR_ACCESS_DENIED && folder.has_relative_path())
    return make_error_code(std::errc::permission_denied);
  return {};
}

static void CALLBACK handleAlarm(void *, BOOLEAN) {
  TerminateProcess(GetCurrentProcess(), EXIT_FAILURE);
}

void runtime::setAlarm(unsigned seconds) {
  static HANDLE timer;
  if (timer)
    DeleteTimerQueueTimer(nullptr, std::exchange(timer, nullptr), nullptr);
  if (seconds != 0)
    CreateTimerQueueTimer(&timer, nullptr, handleAlarm, nullptr, seconds * 1000,
                          0, WT_EXECUTEONLYONCE);
}

static void (*interruptHandler)();
/// An interrupt arrives on a thread of its own, and waits for this.
static std::recursive_mutex deferral;

static BOOL WINAPI handleInterrupt(DWORD) {
  // It stays locked, while the next handler ends the process.
  deferral.lock();
  interruptHandler();
  return FALSE;
}

void runtime::onInterrupt(void (*cleanUp)()) {
  interruptHandler = cleanUp;
  SetConsoleCtrlHandler(handleInterrupt, TRUE);
}

DeferredInterrupts::DeferredInterrupts() { deferral.lock(); }

DeferredInterrupts::~DeferredInterrupts() { deferral.unlock(); }
