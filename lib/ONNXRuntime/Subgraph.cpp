//===- Subgraph.cpp - Nodes that the provider runs as one -----------------===//

#include "Subgraph.h"

#include "convc/Runtime/Introspection.h"

#include <unistd.h>

#include <algorithm>
#include <cstring>
#include <span>
#include <utility>

using namespace convc;
using namespace convc::ort;

/// An input that follows from shapes is a constant up to this size, so that it
/// can be a Reshape's target, say.
static constexpr size_t kMaxConstantBytes = 512;

static Device openDevice(const Options &options) {
  auto get = [&](const char *name) {
    return options.given.contains(name) ? options.given.at(name) : "";
  };
  std::string selector = get("device");
  if (get("backend") == "gles" && !selector.starts_with("gles"))
    selector.insert(0, "gles:");
  Device device = Device::open(selector.empty() ? nullptr : selector.c_str());
  check(runtime::shareContext(device.get()));
  return device;
}

Context::Context(const Options &options, Ort::Logger logger)
    : options(options), logger(logger), device(openDevice(options)),
      compiler(options, device, logger), process(getpid()) {}

//===----------------------------------------------------------------------===//
// Compiling
//===----------------------------------------------------------------------===//

static ONNXTensorElementDataType getType(const convc_port &port) {
  switch (port.dtype) {
  case CONVC_FLOAT32:
    return ONNX_TENSOR_ELEMENT_DATA_TYPE_FLOAT;
  case CONVC_FLOAT16:
    return ONNX_TENSOR_ELEMENT_DATA_TYPE_FLOAT16;
  case CONVC_INT8:
    return ONNX_TENSOR_ELEMENT_DATA_TYPE_INT8;
  case CONVC_UINT8:
    return ONNX_TENSOR_ELEMENT_DATA_TYPE_UINT8;
  case CONVC_INT32:
    return ONNX_TENSOR_ELEMENT_DATA_TYPE_INT32;
  case CONVC_INT64:
    return ONNX_TENSOR_ELEMENT_DATA_TYPE_INT64;
  }
  return ONNX_TENSOR_ELEMENT_DATA_TYPE_UNDEFINED;
}

/// A flag such as --outputs gives a plan other ports than the model's.
static void checkPorts(const std::vector<Port> &expected, const Plan &plan,
                       const convc_port *getPort(const convc_plan *, size_t)) {
  auto matches = [&, index = size_t{0}](const Port &own) mutable {
    const convc_port *port = getPort(plan.get(), index++);
    bool isBoolean = own.type == ONNX_TENSOR_ELEMENT_DATA_TYPE_BOOL;
    return port && port->name == own.name &&
           (isBoolean ? port->dtype == CONVC_UINT8
                      : getType(*port) == own.type);
  };
  if (!std::ranges::all_of(expected, matches) ||
      getPort(plan.get(), expected.size()))
    throw std::runtime_error("the plan's inputs or outputs are not the nodes'");
}

Subgraph::Compiled Subgraph::compile(const Bindings &bindings) const {
  Plan plan = context.compiler.compile(model.body, model.declare(bindings));
  std::vector<Port> inputs;
  for (size_t i = 0; i < bindings.size(); ++i)
    if (!bindings[i].value)
      inputs.push_back(
          {model.inputs[i].name, model.inputs[i].type, bindings[i].shape});
  checkPorts(inputs, plan, convc_plan_input);
  for (size_t i = 0; i < inputs.size(); ++i)
    if (!std::ranges::equal(inputs[i].shape,
                            std::span(plan.input(i).shape, plan.input(i).rank)))
      throw std::runtime_error("the plan takes another shape for '" +
                               inputs[i].name + "'");
  checkPorts(model.outputs, plan, convc_plan_output);

  SessionOptions options;
  if (context.options.cacheDir)
    options.cache_dir = context.options.cacheDir->c_str();
  Session session(plan, context.device, options);
  log(context.logger, ORT_LOGGING_LEVEL_INFO,
      model.description + ": " + std::to_string(plan.dispatchCount()) +
          " dispatches on " + context.device.name());
  return {std::move(plan), std::move(session)};
}

void Subgraph::prepare() {
  Bindings bindings;
  for (const Port &input : model.inputs) {
    if (input.followsFromShapes || std::ranges::count(input.shape, -1) > 0)
      return;
    bindings.push_back({input.shape});
  }
  try {
    variants.emplace(bindings, compile(bindings));
  } catch (const Refusal &) {
    // What looks like a scalar may have any rank, which only a run can show.
    if (context.options.isNested ||
        std::ranges::count(bindings, Binding()) == 0)
      throw;
  }
}

std::shared_ptr<Ort::Session>
Subgraph::openSession(const std::string &declarations,
                      bool usesProvider) const {
  // A process has one environment, and this is a reference to it.
  Ort::Env environment;
  Ort::SessionOptions options;
  for (const auto &[key, value] : context.options.inherited)
    options.AddConfigEntry(key.c_str(), value.c_str());
  // Its threads must leave the cores to the rest of the model.
  if (!context.options.inherited.contains("session.force_spinning_stop"))
    options.AddConfigEntry("session.force_spinning_stop", "1");
  if (usesProvider) {
    std::vector<Ort::ConstEpDevice> devices = environment.GetEpDevices();
    std::erase_if(devices, [](Ort::ConstEpDevice device) {
      return std::strcmp(device.EpName(), kProviderName) != 0;
    });
    std::unordered_map<std::string, std::string> given(
        context.options.given.begin(), context.options.given.end());
    given[kNestedOption] = "1";
    options.AppendExecutionProvider_V2(environment, {devices.at(0)}, given);
  }
  std::string file = model.body + declarations;
  return std::make_shared<Ort::Session>(environment, file.data(), file.size(),
                                        options);
}

std::shared_ptr<Ort::Session> Subgraph::getCpuSession() {
  if (!cpuSession)
    cpuSession = openSession(model.declare(), /*usesProvider=*/false);
  return cpuSession;
}

Subgraph::Variant Subgraph::specialize(const Bindings &bindings) {
  auto fallBack = [&](const std::exception &error) {
    log(context.logger, ORT_LOGGING_LEVEL_WARNING,
        "for these shapes, the CPU runs " + model.description + ": " +
            error.what());
    return getCpuSession();
  };
  try {
    return compile(bindings);
  } catch (const Refusal &refusal) {
    if (context.options.isNested)
      return fallBack(refusal);
    // Now that the shapes are known, the nodes can be split as a fixed model's.
    return openSession(model.declare(bindings), /*usesProvider=*/true);
  } catch (const std::exception &error) {
    return fallBack(error);
  }
}

//===----------------------------------------------------------------------===//
// Running
//===----------------------------------------------------------------------===//

static std::vector<size_t>
findIndices(const std::vector<Port> &ports,
            const std::vector<Ort::ConstValueInfo> &values) {
  std::map<std::string, size_t> places;
  for (size_t i = 0; i < values.size(); ++i)
    places[values[i].GetName()] = i;
  std::vector<size_t> indices(ports.size());
  for (size_t i = 0; i < ports.size(); ++i)
    indices[i] = places.at(ports[i].name);
  return indices;
}

void Subgraph::connect(Ort::ConstNode fused) {
  inputIndices = findIndices(model.inputs, fused.GetInputs());
  outputIndices = findIndices(model.outputs, fused.GetOutputs());
}

Bindings Subgraph::getBindings(Ort::KernelContext kernel) const {
  Bindings bindings(model.inputs.size());
  for (size_t i = 0; i < bindings.size(); ++i) {
    Ort::ConstValue input = kernel.GetInput(inputIndices[i]);
    bindings[i].shape = input.GetTensorTypeAndShapeInfo().GetShape();
    // A plan has no empty inputs.
    size_t bytes = input.GetTensorSizeInBytes();
    if (bytes <= (model.inputs[i].followsFromShapes ? kMaxConstantBytes : 0))
      bindings[i].value.emplace(
          static_cast<const char *>(input.GetTensorRawData()), bytes);
  }
  return bindings;
}

void Subgraph::run(Compiled &compiled, const Bindings &bindings,
                   Ort::KernelContext kernel) const {
  Session &session = compiled.session;
  for (size_t i = 0, port = 0; i < bindings.size(); ++i) {
    if (bindings[i].value)
      continue;
    Ort::ConstValue input = kernel.GetInput(inputIndices[i]);
    session.writeInput(port++, input.GetTensorRawData(),
                       input.GetTensorSizeInBytes());
  }
  session.run();
  for (size_t i = 0; i < outputIndices.size(); ++i) {
    const convc_port &port = session.output(i);
    Ort::UnownedValue output =
        kernel.GetOutput(outputIndices[i], port.shape, port.rank);
    session.readOutput(i, output.GetTensorMutableRawData(), port.bytes);
  }
}

void Subgraph::run(Ort::Session &session, Ort::KernelContext kernel) const {
  // The session lacks the inputs that are constants to it.
  std::vector<std::string> taken = session.GetInputNames();
  std::vector<const char *> inputNames, outputNames;
  std::vector<const OrtValue *> inputs;
  for (size_t i = 0; i < model.inputs.size(); ++i)
    if (std::ranges::count(taken, model.inputs[i].name) > 0) {
      inputNames.push_back(model.inputs[i].name.c_str());
      inputs.push_back(kernel.GetInput(inputIndices[i]));
    }
  for (const Port &output : model.outputs)
    outputNames.push_back(output.name.c_str());

  std::vector<OrtValue *> handles(outputNames.size());
  Ort::ThrowOnError(Ort::GetApi().Run(
      session, nullptr, inputNames.data(), inputs.data(), inputs.size(),
      outputNames.data(), outputNames.size(), handles.data()));
  std::vector<Ort::Value> results(handles.begin(), handles.end());
  for (size_t i = 0; i < results.size(); ++i) {
    Ort::UnownedValue output = kernel.GetOutput(
        outputIndices[i], results[i].GetTensorTypeAndShapeInfo().GetShape());
    std::copy_n(static_cast<const char *>(results[i].GetTensorRawData()),
                results[i].GetTensorSizeInBytes(),
                static_cast<char *>(output.GetTensorMutableRawData()));
  }
}

void Subgraph::run(Ort::KernelContext kernel) {
  if (context.process != getpid())
    throw std::runtime_error(
        "OpenCL cannot be used in a fork of a process that has used it");
  Bindings bindings = getBindings(kernel);
  std::scoped_lock lock(mutex);
  auto found = variants.find(bindings);
  if (found == variants.end() && variants.size() >= context.options.maxShapes) {
    if (!std::exchange(hasMetLimit, true))
      log(context.logger, ORT_LOGGING_LEVEL_WARNING,
          "for any further shapes, the CPU runs " + model.description +
              "; raise max_shapes from " + std::to_string(variants.size()) +
              " to compile for more");
    return run(*getCpuSession(), kernel);
  }
  if (found == variants.end())
    found = variants.emplace(bindings, specialize(bindings)).first;
  if (auto *compiled = std::get_if<Compiled>(&found->second))
    return run(*compiled, bindings, kernel);
  run(*std::get<std::shared_ptr<Ort::Session>>(found->second), kernel);
}
