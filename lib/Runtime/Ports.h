//===- Ports.h - The shapes that ports take -------------------------------===//

#ifndef CONVC_LIB_RUNTIME_PORTS_H
#define CONVC_LIB_RUNTIME_PORTS_H

#include "convc/Runtime/PlanFormat.h"
#include "convc/Runtime/convc.h"

#include <span>
#include <string>
#include <vector>

namespace convc::runtime {

/// A port that owns what it points to.
class OwnedPort {
public:
  /// Takes an input's ranges from `plan`.
  OwnedPort(const schema::Port &given, const schema::Plan &plan);
  OwnedPort(OwnedPort &&) = default;
  OwnedPort &operator=(OwnedPort &&) = default;

  /// With the largest shape, and any ranges.
  const convc_port &getLargest() const { return largest; }
  const convc_port &getPresent() const { return present; }
  /// The dimension of each axis, or -1.
  std::span<const int32_t> getDimensions() const { return dimensions; }
  /// Sets a length of the present shape.
  void resize(size_t axis, int64_t length);

private:
  std::vector<char> name;
  /// The largest shape, the present one, the least and the steps.
  std::vector<int64_t> lengths;
  std::vector<int32_t> dimensions;
  convc_port largest, present;
};

bool takesShape(const convc_port &port, std::span<const int64_t> shape);

/// Spells the shapes of `port` as --input-shape does.
std::string formatShapes(const convc_port &port);

} // namespace convc::runtime

#endif // CONVC_LIB_RUNTIME_PORTS_H
