//===- Bindings.cpp - The runtime, for the Python package -----------------===//
//
// convc/_runtime.pyi describes this module, and convc/_model.py wraps it. It
// keeps to the stable ABI of Python 3.11, so that one wheel serves every later
// version.
//
//===----------------------------------------------------------------------===//

#define PY_SSIZE_T_CLEAN
#define Py_LIMITED_API 0x030B0000
#include <Python.h>

#include "convc/Runtime/Npy.h"
#include "convc/Runtime/PlanFormat.h"
#include "convc/Runtime/convc.hpp"

#include <cctype>
#include <cstring>
#include <functional>

using namespace convc;

namespace {
/// The model for one set of input shapes, ready to run.
struct Variant {
  Variant(Plan variant, const Device &device, const SessionOptions &options)
      : plan(std::move(variant)), session(plan, device, options),
        deviceName(device.name()) {}

  void write(size_t index, const Py_buffer &buffer) {
    // The format ends in one of the struct module's letters.
    char letter = std::string_view(buffer.format).back();
    char kind = std::strchr("efd", letter) ? 'f'
                : std::islower(letter)     ? 'i'
                                           : 'u';
    runtime::ArrayView array = {kind,
                                static_cast<size_t>(buffer.itemsize),
                                {buffer.shape, buffer.shape + buffer.ndim},
                                getBytes(buffer)};

    const convc_port &port = plan.input(index);
    std::string error;
    if (!runtime::convertArray(array, port, converted.emplace_back(), error))
      throw std::invalid_argument(std::string("input '") + port.name +
                                  "': " + error);
    session.setInputShape(index, array.shape);
    session.writeInput(index, array.data);
  }

  void run(std::span<const Py_buffer> inputs) {
    converted.clear();
    for (size_t i = 0; i < inputs.size(); ++i)
      write(i, inputs[i]);
    convc_status status = convc_session_run(session.get());
    if (status == CONVC_INVALID_ARGUMENT)
      throw std::invalid_argument(convc_last_error());
    check(status);
    outputs.clear();
    for (size_t i = 0; i < plan.outputCount(); ++i)
      outputs.push_back(session.output(i));
  }

  /// Takes the inputs of that run, and then the outputs. Returns any warning.
  std::string read(std::span<const Py_buffer> buffers) {
    std::vector<std::span<const uint8_t>> arrays;
    for (size_t i = 0; i < buffers.size(); ++i) {
      if (i >= converted.size())
        session.readOutput(i - converted.size(), buffers[i].buf,
                           buffers[i].len);
      bool isConverted = i < converted.size() && !converted[i].empty();
      arrays.push_back(isConverted ? converted[i] : getBytes(buffers[i]));
    }
    return hasHalves ? runtime::describeOverflow(plan.get(), arrays) : "";
  }

  static std::span<const uint8_t> getBytes(const Py_buffer &buffer) {
    return {static_cast<const uint8_t *>(buffer.buf),
            static_cast<size_t>(buffer.len)};
  }

  Plan plan;
  Session session;
  std::string deviceName;
  bool hasHalves = runtime::hasHalves(plan.get());
  /// Of the latest run: each input that had another type, and the outputs.
  std::vector<std::vector<uint8_t>> converted;
  std::vector<convc_port> outputs;
};
} // namespace

static constexpr const char *kCapsuleName = "convc.Variant";
static PyObject *errorType;

/// A message may quote a name or a path that is not in UTF-8.
static PyObject *decode(const std::string &text) {
  return PyUnicode_DecodeUTF8(text.data(), std::ssize(text), "replace");
}

/// Calls `body` without the interpreter's lock. If it throws, sets Python's
/// error and returns false.
template <typename Body>
static bool callUnlocked(Body body) {
  PyObject *type = nullptr;
  std::string message;
  PyThreadState *thread = PyEval_SaveThread();
  try {
    body();
  } catch (const std::bad_alloc &) {
    type = PyExc_MemoryError;
  } catch (const std::invalid_argument &error) {
    type = PyExc_ValueError;
    message = error.what();
  } catch (const std::exception &error) {
    type = errorType;
    message = error.what();
  }
  PyEval_RestoreThread(thread);
  if (PyObject *text = type ? decode(message) : nullptr) {
    PyErr_SetObject(type, text);
    Py_DECREF(text);
  }
  return !type;
}

/// Returns the tuple of what `make` gives for each index, or null if one is.
template <typename Make>
static PyObject *makeTuple(size_t count, Make make) {
  PyObject *tuple = PyTuple_New(count);
  for (size_t i = 0; tuple && i < count; ++i)
    if (PyObject *item = make(i))
      PyTuple_SetItem(tuple, i, item);
    else
      Py_CLEAR(tuple);
  return tuple;
}

static PyObject *describe(const convc_port &port) {
  auto list = [&](const int64_t *lengths) {
    return makeTuple(lengths ? port.rank : 0,
                     [&](size_t i) { return PyLong_FromLongLong(lengths[i]); });
  };
  auto type = static_cast<schema::DataType>(port.dtype);
  return Py_BuildValue("NNNNN", decode(port.name),
                       decode(runtime::getDataTypeName(type)), list(port.shape),
                       list(port.min_shape), list(port.steps));
}

static Variant *getVariant(PyObject *capsule) {
  return static_cast<Variant *>(PyCapsule_GetPointer(capsule, kCapsuleName));
}

static PyObject *wrap(std::unique_ptr<Variant> variant) {
  PyObject *capsule =
      PyCapsule_New(variant.get(), kCapsuleName,
                    [](PyObject *own) { delete getVariant(own); });
  if (!capsule)
    return nullptr;
  const Variant &own = *variant.release();
  auto getInput = [&](size_t i) { return describe(own.plan.input(i)); };
  auto getOutput = [&](size_t i) { return describe(own.plan.output(i)); };
  return Py_BuildValue("NNNN", capsule, decode(own.deviceName),
                       makeTuple(own.plan.inputCount(), getInput),
                       makeTuple(own.plan.outputCount(), getOutput));
}

static PyObject *load(PyObject *, PyObject *arguments) {
  const char *source = nullptr, *selector = nullptr;
  Py_ssize_t size = 0;
  int isPath = 0;
  if (!PyArg_ParseTuple(arguments, "y#pz", &source, &size, &isPath, &selector))
    return nullptr;
  std::vector<std::unique_ptr<Variant>> variants;
  bool isLoaded = callUnlocked([&] {
    Plan plan = isPath ? Plan::fromFile(source) : Plan::fromBytes(source, size);
    Device device = Device::open(plan, selector);
    SessionOptions options;
    for (size_t i = 0; i < plan.variantCount(); ++i) {
      variants.push_back(
          std::make_unique<Variant>(plan.variant(i), device, options));
      options.share = variants.front()->session.get();
    }
  });
  if (!isLoaded)
    return nullptr;
  return makeTuple(variants.size(),
                   [&](size_t i) { return wrap(std::move(variants[i])); });
}

/// Calls `body`, unlocked, with the variant and the arrays in `arguments`: its
/// inputs, and then its outputs if it `hasOutputs`. Returns it, or null.
template <typename Body>
static Variant *callWithArrays(PyObject *arguments, bool hasOutputs,
                               Body body) {
  PyObject *capsule = nullptr, *arrays = nullptr;
  if (!PyArg_ParseTuple(arguments, "OO!", &capsule, &PyTuple_Type, &arrays))
    return nullptr;
  Variant *variant = getVariant(capsule);
  if (!variant)
    return nullptr;

  size_t inputs = variant->plan.inputCount();
  std::vector<Py_buffer> buffers(
      inputs + (hasOutputs ? variant->plan.outputCount() : 0));
  bool isFine = true;
  for (size_t i = 0; isFine && i < buffers.size(); ++i) {
    PyObject *array = PyTuple_GetItem(arrays, i);
    int flags =
        PyBUF_C_CONTIGUOUS | (i < inputs ? PyBUF_FORMAT : PyBUF_WRITABLE);
    isFine = array && PyObject_GetBuffer(array, &buffers[i], flags) == 0;
  }
  isFine = isFine && callUnlocked([&] { body(*variant, buffers); });
  // Not in a destructor: at exit, a daemon thread is unwound without the lock.
  for (Py_buffer &buffer : buffers)
    PyBuffer_Release(&buffer);
  return isFine ? variant : nullptr;
}

static PyObject *run(PyObject *, PyObject *arguments) {
  const Variant *own = callWithArrays(arguments, /*hasOutputs=*/false,
                                      std::mem_fn(&Variant::run));
  auto getOutput = [&](size_t i) { return describe(own->outputs[i]); };
  return own ? makeTuple(own->outputs.size(), getOutput) : nullptr;
}

static PyObject *readOutputs(PyObject *, PyObject *arguments) {
  std::string warning;
  auto read = [&](Variant &own, std::span<const Py_buffer> buffers) {
    warning = own.read(buffers);
  };
  return callWithArrays(arguments, /*hasOutputs=*/true, read) ? decode(warning)
                                                              : nullptr;
}

// NOLINTNEXTLINE(readability-identifier-naming)
PyMODINIT_FUNC PyInit__runtime() {
  static PyMethodDef methods[] = {{"load", load, METH_VARARGS},
                                  {"run", run, METH_VARARGS},
                                  {"read", readOutputs, METH_VARARGS},
                                  {}};
  static PyModuleDef definition = {PyModuleDef_HEAD_INIT, "_runtime", nullptr,
                                   -1, methods};
  errorType = PyErr_NewExceptionWithDoc("convc.Error",
                                        "The compiler or the runtime failed.",
                                        PyExc_RuntimeError, nullptr);
  PyObject *module = errorType ? PyModule_Create(&definition) : nullptr;
  if (module &&
      (PyModule_AddObjectRef(module, "Error", errorType) < 0 ||
       PyModule_AddStringConstant(module, "__version__", convc_version()) < 0))
    Py_CLEAR(module);
  return module;
}
