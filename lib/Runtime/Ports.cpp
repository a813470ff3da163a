//===- Ports.cpp - The shapes that ports take -----------------------------===//

#include "Ports.h"

#include "Text.h"

using namespace convc;
using namespace convc::runtime;

OwnedPort::OwnedPort(const schema::Port &given, const schema::Plan &plan)
    : name(given.name()->c_str(),
           given.name()->c_str() + given.name()->size() + 1) {
  size_t rank = given.shape()->size();
  lengths.assign(4 * rank, 1);
  dimensions.assign(rank, -1);
  for (size_t axis = 0; axis < rank; ++axis) {
    for (size_t copy = 0; copy < 3; ++copy)
      lengths[copy * rank + axis] = given.shape()->Get(axis);
    if (!given.dimensions() || given.dimensions()->Get(axis) < 0)
      continue;
    dimensions[axis] = given.dimensions()->Get(axis);
    const schema::Dimension &own =
        *plan.sizes()->dimensions()->Get(dimensions[axis]);
    lengths[2 * rank + axis] = own.min();
    lengths[3 * rank + axis] = own.step();
  }
  largest = present = {.name = name.data(),
                       .dtype = static_cast<convc_dtype>(given.type()),
                       .rank = rank,
                       .shape = lengths.data(),
                       .bytes = getPortBytes(given)};
  present.shape += rank;
  if (given.dimensions()) {
    largest.min_shape = largest.shape + 2 * rank;
    largest.steps = largest.shape + 3 * rank;
  }
}

void OwnedPort::resize(size_t axis, int64_t length) {
  lengths[present.rank + axis] = length;
  present.bytes = getElementBytes(static_cast<schema::DataType>(present.dtype));
  for (int64_t own : std::span(present.shape, present.rank))
    present.bytes *= own;
}

bool runtime::takesShape(const convc_port &port,
                         std::span<const int64_t> shape) {
  if (shape.size() != port.rank)
    return false;
  for (size_t axis = 0; axis < port.rank; ++axis) {
    int64_t length = shape[axis],
            least = (port.steps ? port.min_shape : port.shape)[axis];
    if (length < least || length > port.shape[axis] ||
        (port.steps && (length - least) % port.steps[axis] != 0))
      return false;
  }
  return true;
}

std::string runtime::formatShapes(const convc_port &port) {
  if (!port.steps)
    return formatShape({port.shape, port.rank});
  std::string text;
  for (size_t axis = 0; axis < port.rank; ++axis) {
    text += concat(axis == 0 ? "" : "x", port.min_shape[axis]);
    if (port.min_shape[axis] != port.shape[axis])
      text += concat("..", port.shape[axis]);
    if (port.steps[axis] != 1)
      text += concat("/", port.steps[axis]);
  }
  return text;
}
