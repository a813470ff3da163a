//===- main.cpp - Runs an embedded plan from C++ --------------------------===//

#include "square.h"

#include <convc/Runtime/convc.hpp>

#include <array>
#include <cstdio>

int main() {
  auto plan = convc::Plan::fromMapped(square_plan, square_plan_size);
  convc::Session session(plan, convc::Device::open());
  std::array<float, 4> x = {1, 2, 3, 4}, y = {};
  session.writeInput(0, x);
  session.run();
  session.readOutput(0, y);
  std::printf("y: %g %g %g %g\n", y[0], y[1], y[2], y[3]);
}
