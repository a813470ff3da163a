//===- Memory.cpp - A session's buffers and images ------------------------===//

#include "OpenCL/Memory.h"

#include "Error.h"

#include <algorithm>

using namespace convc;
using namespace convc::runtime;
using namespace convc::runtime::opencl;
using schema::Space;

Memory::Memory(const Plan &plan, cl_context context, cl_command_queue queue,
               const Memory *sibling)
    : context(context), hasSizes(plan.getSchema().sizes()), queue(queue) {
  const schema::Plan &schema = plan.getSchema();
  arena = createBuffer(schema.arena_bytes());
  weights = sibling
                ? retain(sibling->weights.get())
                : createBuffer(schema.weight_buffer_bytes(), plan.getWeights());
  for (const schema::Image *image : *schema.images())
    images.push_back(createImage(*image, plan.getWeights(), sibling));
  for (const convc_port &port : plan.getAllInputs())
    inputs.push_back({port.bytes, createBuffer(port.bytes)});
  for (const convc_port &port : plan.getAllOutputs())
    outputs.push_back({port.bytes, createBuffer(port.bytes)});

  for (const schema::Dispatch *dispatch : *schema.dispatches())
    for (const schema::Argument *argument : *dispatch->arguments()) {
      if (argument->space() == Space::Output)
        ++outputs[argument->index()].uses;
      std::pair place(argument->offset(), argument->bytes());
      if (argument->is_constant() && !constants.contains(place))
        constants[place] =
            createBuffer(place.second, plan.getWeights() + place.first);
    }
}

/// Makes a read-only copy of `contents`, or else a buffer of zeros. Filling it
/// through the queue makes a lazy driver allocate now, and not in the first
/// run, and spares it a copy of the weights on the host.
Owned<cl_mem> Memory::createBuffer(size_t bytes, const uint8_t *contents) {
  // OpenCL has no empty buffers, but takes null for a kernel's pointer.
  if (bytes == 0)
    return nullptr;
  std::string action = concat("allocate ", bytes, " bytes on the device");
  Owned<cl_mem> buffer =
      create(action, cl().clCreateBuffer, context,
             contents ? CL_MEM_READ_ONLY : CL_MEM_READ_WRITE, bytes, nullptr);
  cl_uchar zero = 0;
  check(contents
            ? cl().clEnqueueWriteBuffer(queue, buffer.get(), CL_TRUE, 0, bytes,
                                        contents, 0, nullptr, nullptr)
            : cl().clEnqueueFillBuffer(queue, buffer.get(), &zero, sizeof(zero),
                                       0, bytes, 0, nullptr, nullptr),
        action);
  return buffer;
}

Owned<cl_mem> Memory::createImage(const schema::Image &image,
                                  const uint8_t *weights,
                                  const Memory *sibling) {
  cl_image_format format = {CL_RGBA, CL_FLOAT};
  if (image.type() == schema::DataType::F16)
    format.image_channel_data_type = CL_HALF_FLOAT;
  else if (image.type() == schema::DataType::I32)
    format.image_channel_data_type = CL_SIGNED_INT32;
  cl_image_desc shape = {.image_type = CL_MEM_OBJECT_IMAGE2D,
                         .image_width = image.width(),
                         .image_height = image.height()};

  std::string action = concat("allocate an image of ", image.width(), "x",
                              image.height(), " pixels");
  if (image.data_offset() < 0)
    return create(action, cl().clCreateImage, context, CL_MEM_READ_WRITE,
                  &format, &shape, nullptr);

  ImageKey key{image.data_offset(), image.width(), image.height(),
               image.type()};
  Owned<cl_mem> constant =
      sibling && sibling->weightImages.contains(key)
          ? retain(sibling->weightImages.at(key))
          : create(action, cl().clCreateImage, context,
                   CL_MEM_READ_ONLY | CL_MEM_COPY_HOST_PTR, &format, &shape,
                   const_cast<uint8_t *>(weights + image.data_offset()));
  weightImages[key] = constant.get();
  return constant;
}

cl_mem Memory::get(Space space, size_t index) const {
  auto getCurrent = [](const Port &port) {
    return (port.bound && !port.isStaged() ? port.bound : port.own).get();
  };
  switch (space) {
  case Space::Arena:
    return arena.get();
  case Space::Weights:
    return weights.get();
  case Space::Input:
    return getCurrent(inputs[index]);
  case Space::Output:
    return getCurrent(outputs[index]);
  case Space::Image:
    return images[index].get();
  case Space::Integer:
    break;
  }
  return nullptr;
}

//===----------------------------------------------------------------------===//
// The application's buffers
//===----------------------------------------------------------------------===//

template <typename T>
static T describe(cl_mem buffer, cl_mem_info property) {
  return query<T>(cl().clGetMemObjectInfo, buffer, property);
}

/// Returns whether the first `aBytes` of `a` overlap the first `bBytes` of `b`.
/// Either may be a sub-buffer.
static bool overlap(cl_mem a, size_t aBytes, cl_mem b, size_t bBytes) {
  auto getWhole = [](cl_mem buffer) {
    auto *parent = describe<cl_mem>(buffer, CL_MEM_ASSOCIATED_MEMOBJECT);
    return parent ? parent : buffer;
  };
  auto aStart = describe<size_t>(a, CL_MEM_OFFSET);
  auto bStart = describe<size_t>(b, CL_MEM_OFFSET);
  return getWhole(a) == getWhole(b) && aStart < bStart + bBytes &&
         bStart < aStart + aBytes;
}

void Memory::checkBinding(const Port &port, bool isInput, cl_mem buffer) const {
  auto require = [](bool condition, const char *reason) {
    if (!condition)
      fail(CONVC_INVALID_ARGUMENT, reason);
  };
  require(describe<cl_mem_object_type>(buffer, CL_MEM_TYPE) ==
              CL_MEM_OBJECT_BUFFER,
          "it is an image");
  require(describe<cl_context>(buffer, CL_MEM_CONTEXT) == context,
          "it is of another context; create the session on a queue of that "
          "one, with convc_opencl_session_create");
  size_t bytes = std::min(describe<size_t>(buffer, CL_MEM_SIZE), port.bytes);
  if (bytes < port.bytes && !hasSizes)
    fail(CONVC_INVALID_ARGUMENT, "it holds ", bytes, " bytes, not ",
         port.bytes);
  require(describe<uintptr_t>(buffer, CL_MEM_HOST_PTR) % kBufferAlignment == 0,
          "its host memory is not aligned to 16 bytes");

  auto flags = describe<cl_mem_flags>(buffer, CL_MEM_FLAGS);
  require(isInput || !(flags & CL_MEM_READ_ONLY), "it is CL_MEM_READ_ONLY");
  bool isOnlyWritten = !isInput && port.uses <= 1;
  require(isOnlyWritten || !(flags & CL_MEM_WRITE_ONLY),
          "it is CL_MEM_WRITE_ONLY, and kernels may read it");

  auto requireApart = [&](const std::vector<Port> &others) {
    for (const Port &other : others)
      require(&other == &port || !other.bound ||
                  !overlap(buffer, bytes, other.bound.get(), other.boundBytes),
              "it overlaps the buffer of another port; bind NULL there first");
  };
  requireApart(outputs);
  if (!isInput)
    requireApart(inputs);
}

void Memory::bind(Space space, size_t index, cl_mem buffer) {
  bool isInput = space == Space::Input;
  Port &port = (isInput ? inputs : outputs)[index];
  if (buffer)
    checkBinding(port, isInput, buffer);
  port.bound = retain(buffer);
  port.boundBytes =
      buffer ? std::min(describe<size_t>(buffer, CL_MEM_SIZE), port.bytes) : 0;
}

bool Memory::isStaged() const {
  return std::ranges::any_of(inputs, &Port::isStaged) ||
         std::ranges::any_of(outputs, &Port::isStaged);
}

void Memory::checkStaged() const {
  for (Space space : {Space::Input, Space::Output})
    for (const Port &port : getPorts(space))
      if (port.isStaged() && port.boundBytes < port.usedBytes)
        fail(CONVC_INVALID_ARGUMENT, "the buffer that is bound to ",
             space == Space::Input ? "input " : "output ",
             &port - getPorts(space).data(), " holds ", port.boundBytes,
             " bytes, but this size needs ", port.usedBytes);
}

void Memory::stage(Space space, cl_command_queue into) const {
  for (const Port &port : getPorts(space)) {
    cl_mem from = port.bound.get(), to = port.own.get();
    if (space == Space::Output)
      std::swap(from, to);
    if (port.isStaged() && port.usedBytes > 0)
      check(cl().clEnqueueCopyBuffer(into, from, to, 0, 0, port.usedBytes, 0,
                                     nullptr, nullptr),
            "copy a bound buffer");
  }
}
