//===- ReplayTrial.h - Whether a command buffer is faster -----------------===//

#ifndef CONVC_LIB_RUNTIME_OPENCL_REPLAYTRIAL_H
#define CONVC_LIB_RUNTIME_OPENCL_REPLAYTRIAL_H

#include <algorithm>
#include <array>
#include <limits>

namespace convc::runtime::opencl {

/// Takes turns between launching and replaying in a session's first runs, which
/// the application wants anyway, and then keeps to the faster.
class ReplayTrial {
public:
  static constexpr int kRuns = 16;

  bool isOver() const { return runs == kRuns; }

  bool shouldReplay() const {
    // A provisional extension must win by more than noise to be worth it.
    return isOver() ? best[1] < 0.95 * best[0] : runs % 2 == 1;
  }

  /// Takes the time of a run that followed `shouldReplay`.
  void record(double milliseconds) {
    if (isOver())
      return;
    double &fastest = best[runs++ % 2];
    fastest = std::min(fastest, milliseconds);
  }

private:
  int runs = 0;
  std::array<double, 2> best = {std::numeric_limits<double>::infinity(),
                                std::numeric_limits<double>::infinity()};
};

} // namespace convc::runtime::opencl

#endif // CONVC_LIB_RUNTIME_OPENCL_REPLAYTRIAL_H
