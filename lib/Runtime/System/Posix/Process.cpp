//===- Process.cpp - Streams and signals on POSIX -------------------------===//

#include "convc/Runtime/Process.h"

#include <pthread.h>
#include <unistd.h>

#include <array>
#include <cerrno>
#include <csignal>

using namespace convc;
using namespace convc::runtime;

std::vector<std::string> runtime::getArguments(int argc, char **argv) {
  return {argv, argv + argc};
}

int runtime::getProcessId() { return getpid(); }

void runtime::prepareOutput() {
  std::signal(SIGPIPE, SIG_IGN);
  std::signal(SIGXFSZ, SIG_IGN);
}

std::FILE *runtime::takeStandardOutput() {
  int descriptor = dup(STDOUT_FILENO);
  if (descriptor < 0 || dup2(STDERR_FILENO, STDOUT_FILENO) < 0)
    return nullptr;
  return fdopen(descriptor, "wb");
}

std::error_code runtime::checkAccess(const std::filesystem::path &folder) {
  if (access(folder.c_str(), W_OK | X_OK) != 0)
    return {errno, std::generic_category()};
  return {};
}

void runtime::setAlarm(unsigned seconds) { alarm(seconds); }

static constexpr std::array kSignals = {SIGINT, SIGTERM, SIGHUP};

static void (*interruptHandler)();
static pthread_t mainThread;

static void handleSignal(int signal) {
  // On a driver's thread, this would race with the main one.
  if (!pthread_equal(pthread_self(), mainThread)) {
    pthread_kill(mainThread, signal);
    return;
  }
  interruptHandler();
  std::signal(signal, SIG_DFL);
  std::raise(signal);
}

void runtime::onInterrupt(void (*cleanUp)()) {
  interruptHandler = cleanUp;
  mainThread = pthread_self();
  DeferredInterrupts deferred;
  for (int signal : kSignals)
    if (std::signal(signal, handleSignal) == SIG_IGN)
      std::signal(signal, SIG_IGN);
}

/// How many DeferredInterrupts live, and the mask from before the first.
static int depth;
static sigset_t previousMask;

DeferredInterrupts::DeferredInterrupts() {
  sigset_t signals;
  sigemptyset(&signals);
  for (int signal : kSignals)
    sigaddset(&signals, signal);
  if (depth++ == 0)
    pthread_sigmask(SIG_BLOCK, &signals, &previousMask);
}

DeferredInterrupts::~DeferredInterrupts() {
  if (--depth == 0)
    pthread_sigmask(SIG_SETMASK, &previousMask, nullptr);
}
