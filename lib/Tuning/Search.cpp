//===- Search.cpp - Shares kernels' trials among workers ------------------===//

#include "Search.h"

#include "llvm/Support/FormatVariadic.h"

using namespace convc;
using namespace convc::tuning;
using namespace std::chrono_literals;
using llvm::formatv;

/// Most schedules are out after a glance; one that may win gets a closer look.
static constexpr protocol::Repeats kGlance = {.runs = 4, .milliseconds = 15};
static constexpr protocol::Repeats kCloserLook = {.runs = 24,
                                                  .milliseconds = 60};

static int64_t countWorkers(const Runner &runner) {
  // A build would take cores from the kernels that are being timed.
  if (runner.isCpu())
    return 1;
  // A board has little memory, and sshd refuses many logins at once.
  return runner.isLocal ? std::clamp<int64_t>(runner.hostCores, 1, 16)
                        : std::clamp<int64_t>(runner.hostCores / 2, 1, 8);
}

/// Returns how many schedules share a plan, and so the fixed cost of loading
/// one. Each has a result and weights of its own, which all must fit in memory.
static size_t getTrialSize(const KernelCopy &kernel, const Runner &runner,
                           const Target &target) {
  return std::clamp<int64_t>(8 * target.maxScratchBytes / kernel.bytes, 2,
                             runner.isCpu() ? 3 : 8);
}

Search::Search(MutableArrayRef<KernelSearch> kernels,
               const Surroundings &surroundings, ArrayRef<Runner> runners,
               double deadline, double patience)
    : kernels(kernels), surroundings(surroundings), patience(patience),
      deadline(deadline) {
  std::scoped_lock lock(mutex);
  for (const Runner &runner : runners) {
    std::mutex &device = devices.emplace_back();
    for (int64_t i = countWorkers(runner); i > 0; --i, ++workers)
      threads.emplace_back(&Search::work, this, std::cref(runner),
                           std::ref(device));
  }
}

Search::~Search() {
  deadline = 0;
  for (std::thread &thread : threads)
    thread.join();
}

double Search::awaitSecondsPerKernel(double time) {
  std::unique_lock lock(mutex);
  changed.wait_for(lock, std::chrono::duration<double>(time - now()),
                   [&] { return workers == 0; });
  return builds > 0 ? buildSeconds / static_cast<double>(builds) : 0;
}

//===----------------------------------------------------------------------===//
// One trial
//===----------------------------------------------------------------------===//

/// Sets each entrant's time. The caller holds the device's lock.
llvm::Error Search::time(Trial &trial, const Probe &probe,
                         protocol::Repeats repeats, Worker &worker) {
  auto times = worker.profile(probe.owners.size(), repeats, getTimeout());
  if (!times)
    return times.takeError();
  // A coarse timer may give zero, and times are divided by each other.
  for (Trial::Entrant &entrant : trial.entrants)
    entrant.microseconds = 1e-3;
  double launch = 1e6 * schedule::getLaunchSeconds(surroundings.target);
  for (auto [owner, microseconds] : llvm::zip_equal(probe.owners, *times))
    if (owner)
      trial.entrants[*owner].microseconds += microseconds + launch;
  return llvm::Error::success();
}

/// Checks the cost model's choice, then the others from the fastest on, until
/// one is right or none can win.
llvm::Error Search::check(Job &job, Worker &worker) {
  Trial &trial = job.trial;
  const KernelCopy &kernel = job.kernel->subject.kernel;
  if (!trial.expected)
    trial.expected = computeReference(kernel);
  auto order = llvm::to_vector(llvm::seq(trial.entrants.size()));
  std::ranges::sort(order, {}, [&](size_t i) {
    return std::pair(trial.entrants[i].candidate != 0,
                     trial.entrants[i].microseconds);
  });
  for (size_t i : order) {
    Trial::Entrant &entrant = trial.entrants[i];
    if (entrant.microseconds >= trial.record)
      break;
    Expected<protocol::Sketch> found =
        worker.sketch(i * kernel.results, kernel.results, getTimeout());
    if (!found)
      return found.takeError();
    // Without a host reference, the cost model's choice is taken to be right.
    if (!trial.expected)
      trial.expected = *found;
    entrant.isChecked = agree(kernel, *found, *trial.expected);
    if (entrant.isChecked)
      trial.record = entrant.microseconds;
    else
      entrant.microseconds = kNever;
  }
  return llvm::Error::success();
}

llvm::Error Search::run(Job &job, Worker &worker, std::mutex &device) {
  Trial &trial = job.trial;
  Expected<Probe> probe = buildProbe(
      job.kernel->subject.kernel,
      llvm::map_to_vector(trial.entrants,
                          [](const Trial::Entrant &e) { return e.schedule; }),
      surroundings);
  if (!probe)
    return probe.takeError();
  double begun = now();
  if (llvm::Error error = worker.load(probe->plan.bytes, getTimeout()))
    return error;
  job.builds = probe->plan.kernels;
  job.buildSeconds = now() - begun;

  std::unique_lock turn(device);
  begun = now();
  if (llvm::Error error = time(trial, *probe, kGlance, worker))
    return error;
  // Some drivers finish building a kernel when it first runs.
  job.buildSeconds += now() - begun;
  if (llvm::none_of(trial.entrants, [&](const Trial::Entrant &entrant) {
        return entrant.microseconds < trial.record;
      }))
    return llvm::Error::success();
  if (llvm::Error error = time(trial, *probe, kCloserLook, worker))
    return error;
  turn.unlock();
  return check(job, worker);
}

//===----------------------------------------------------------------------===//
// Sharing the work
//===----------------------------------------------------------------------===//

/// The playoffs come after the trials that are under way, and take a round for
/// as many kernels as there are workers, though not every kernel needs one.
/// They get at most a quarter of the time.
bool Search::isTimeForPlayoffs() const {
  double rounds =
      1 + 0.7 * static_cast<double>(llvm::divideCeil(kernels.size(), workers));
  double perRound =
      trialSeconds / static_cast<double>(std::max<size_t>(trials, 1));
  return now() + std::min(rounds * perRound, (deadline - start) / 4) > deadline;
}

/// Waits for a trial to run. Returns nothing when the search is over.
std::optional<Search::Job> Search::takeJob(const Runner &runner) {
  std::unique_lock lock(mutex);
  // A signal and the passing of time notify nobody, so the wait has a limit.
  for (; !isOver(); changed.wait_for(lock, 50ms)) {
    KernelSearch *next =
        std::ranges::max_element(kernels, {}, &KernelSearch::getPriority);
    bool isIdle = next->getPriority() == 0;
    isInPlayoffs |= isTimeForPlayoffs() || (isIdle && running == 0);
    if (isInPlayoffs) {
      for (KernelSearch &kernel : kernels)
        if (std::optional<Trial> trial = kernel.proposePlayoff()) {
          ++running;
          return Job{&kernel, *trial};
        }
      // A trial that is still running may give its kernel a playoff.
      if (running == 0)
        break;
    } else if (!isIdle) {
      ++running;
      return Job{next, next->propose(getTrialSize(next->subject.kernel, runner,
                                                  surroundings.target))};
    }
  }
  return std::nullopt;
}

void Search::complete(const Job &job, llvm::Error outcome, double seconds) {
  std::scoped_lock lock(mutex);
  --running;
  changed.notify_all();
  auto warn = [&](const Trial::Entrant &entrant, StringRef why) {
    llvm::errs() << formatv(
        "warning: dropped a {0} schedule of {1}: {2}\n",
        job.kernel->subject.candidates[entrant.candidate].second,
        job.kernel->subject.key, why);
  };
  ArrayRef<Trial::Entrant> entrants = job.trial.entrants;
  if (outcome) {
    std::string why = toString(std::move(outcome));
    if (entrants.size() == 1 && !isOver())
      warn(entrants.front(), why);
    return job.kernel->recordFailure(job.trial);
  }
  for (const Trial::Entrant &entrant : entrants)
    if (entrant.microseconds == kNever)
      warn(entrant, "its output is wrong");
  job.kernel->record(job.trial);
  ++trials;
  schedules += entrants.size();
  builds += job.builds;
  trialSeconds += seconds;
  buildSeconds += job.buildSeconds;
}

/// The life of one thread, which replaces its worker after each failure.
void Search::work(const Runner &runner, std::mutex &device) {
  constexpr int kMaxFailedStarts = 3;
  Worker worker(runner);
  for (int failedStarts = 0; failedStarts < kMaxFailedStarts && !isOver();) {
    if (llvm::Error error = worker.start(getTimeout())) {
      std::string why = toString(std::move(error));
      std::scoped_lock lock(mutex);
      if (++failedStarts == kMaxFailedStarts)
        llvm::errs() << formatv("warning: gave up on `{0}`: {1}\n",
                                runner.command, why);
      continue;
    }
    failedStarts = 0;
    std::optional<Job> job = takeJob(runner);
    if (!job)
      break;
    double begun = now();
    llvm::Error outcome = run(*job, worker, device);
    complete(*job, std::move(outcome), now() - begun);
  }
  std::scoped_lock lock(mutex);
  --workers;
  changed.notify_all();
}

void Search::printProgress() const {
  double before = 0, after = 0;
  size_t count = 0;
  for (const KernelSearch &kernel : kernels) {
    before += kernel.getTimes().first;
    after += kernel.getTimes().second;
    count += kernel.getWinner() ? 1 : 0;
  }
  llvm::errs() << formatv(
      "tuning: {0:F0} s, {1} schedules of {2}/{3} kernels: {4:F3} ms -> {5:F3} "
      "ms ({6:F2}x)\n",
      now() - start, schedules, count, kernels.size(), before / 1e3,
      after / 1e3, count > 0 ? before / after : 1);
}

void Search::finish() {
  std::chrono::duration<double> interval(
      std::clamp((deadline - start) / 20, 1.0, 10.0));
  std::unique_lock lock(mutex);
  for (bool isDone = false; !isDone; printProgress())
    isDone = changed.wait_for(lock, interval, [&] { return workers == 0; });
}
