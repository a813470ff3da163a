//===- Options.cpp - Applies the options on inputs and outputs ------------===//

#include "Options.h"

#include "convc/Support/Diagnostics.h"
#include "convc/Support/Limits.h"

#include "llvm/ADT/StringExtras.h"

using namespace convc;
using namespace mlir;

/// Starts an error that concerns the whole file.
static InFlightDiagnostic refuse(MLIRContext &context) {
  return emitError(UnknownLoc::get(&context));
}

//===----------------------------------------------------------------------===//
// Inputs
//===----------------------------------------------------------------------===//

Expected<ImportOptions::InputShape> convc::parseInputShape(StringRef text) {
  ImportOptions::InputShape input;
  StringRef lengths = text;
  // A name may itself hold an equals sign.
  if (text.contains('=')) {
    input.name = text.rsplit('=').first;
    lengths = text.rsplit('=').second;
  }
  for (StringRef part : llvm::split(lengths, 'x')) {
    LengthRange &range = input.lengths.emplace_back();
    bool isWrong = part.consumeInteger(10, range.min) || range.min < 1;
    range.max = range.min;
    if (part.consume_front(".."))
      isWrong |=
          part.consumeInteger(10, range.max) ||
          (part.consume_front("/") && part.consumeInteger(10, range.step));
    if (isWrong || !part.empty() || range.max < range.min || range.step < 1)
      return makeError("expected [NAME=] and positive lengths, such as "
                       "1x3x224x224, or ranges MIN..MAX[/STEP], found {0}",
                       quote(text));
    if (int64_t rest = (range.max - range.min) % range.step)
      return makeError(
          "steps of {0} from {1} miss {2} in {3}; end the range at {4}",
          range.step, range.min, range.max, quote(text), range.max - rest);
    if (range.count() > kMaxRangeCount)
      return makeError(
          "a range has at most {0} lengths, found {1} in {2}; give it a step",
          kMaxRangeCount, range.count(), quote(text));
  }
  return input;
}

std::string ImportOptions::InputShape::format() const {
  return (name.empty() ? "" : name + "=") +
         llvm::join(llvm::map_range(lengths, std::mem_fn(&LengthRange::format)),
                    "x");
}

bool ImportOptions::hasRanges() const {
  return llvm::any_of(inputShapes, [](const InputShape &own) {
    return !llvm::all_of(own.lengths, std::mem_fn(&LengthRange::isFixed));
  });
}

Expected<ImportOptions::InputValue> convc::parseInputValue(StringRef text) {
  auto [name, content] = text.split('=');
  ImportOptions::InputValue value{name.str(), content.str()};
  double number = 0;
  if (name.empty() || (!value.isFile() && content.getAsDouble(number)))
    return makeError("expected NAME=NUMBER or NAME=FILE.npy, found {0}",
                     quote(text));
  return value;
}

static bool isDynamic(int64_t length) { return length < 0; }

/// Spells a declared shape, with `unknown` for each dynamic length.
static std::string formatDeclared(ArrayRef<int64_t> shape, StringRef unknown) {
  if (shape.empty())
    return formatShape(shape);
  auto spell = [&](int64_t length) {
    return isDynamic(length) ? unknown.str() : llvm::itostr(length);
  };
  return llvm::join(llvm::map_range(shape, spell), "x");
}

/// Returns the static shape of `input`. `given`, which `flag` gives, may be
/// null.
static FailureOr<Shape> bindShape(MLIRContext &context, const ModelInput &input,
                                  const Shape *given, StringRef flag) {
  size_t rank = given ? given->size() : input.shape.value_or(Shape()).size();
  if (rank > kMaxRank)
    return refuse(context) << "expected input " << quote(input.name)
                           << " to have a rank of at most " << kMaxRank
                           << ", found " << rank;
  if (given) {
    // Some exporters meant a dynamic length by zero.
    auto fits = [](int64_t declared, int64_t length) {
      return declared <= 0 || declared == length;
    };
    if (input.shape && !std::ranges::equal(*input.shape, *given, fits))
      return refuse(context)
             << "input " << quote(input.name) << " has the shape "
             << formatDeclared(*input.shape, "?") << ", but " << flag
             << " gives " << formatShape(*given)
             << "; only a dynamic dimension can be chosen";
    return *given;
  }
  if (!input.shape)
    return refuse(context) << "input " << quote(input.name)
                           << " declares no shape; give one with --input-shape "
                           << input.name << "=NxCxHxW";

  Shape shape = *input.shape;
  bool hasDynamicBatch = shape.size() > 1 && isDynamic(shape.front());
  if (hasDynamicBatch)
    shape.front() = 1;
  if (llvm::any_of(shape, isDynamic))
    return refuse(context) << "input " << quote(input.name)
                           << " has the dynamic shape "
                           << formatDeclared(*input.shape, "?")
                           << "; bind it with --input-shape " << input.name
                           << "=" << formatDeclared(shape, "N")
                           << ", with a length for each N";
  if (hasDynamicBatch) {
    Diagnostic note(UnknownLoc::get(&context), DiagnosticSeverity::Note);
    note << "input " << quote(input.name)
         << " has a dynamic batch, taken as 1; change it with --input-shape "
         << input.name << "=" << formatShape(shape);
    context.getDiagEngine().emit(std::move(note));
  }
  return shape;
}

/// Returns what `entries`, which `flag` gives, have for each input, or null.
template <typename Entry>
static FailureOr<SmallVector<const Entry *>>
matchNames(MLIRContext &context, StringRef flag,
           const std::vector<Entry> &entries, ArrayRef<ModelInput> inputs) {
  SmallVector<const Entry *> given(inputs.size());
  for (const Entry &entry : entries) {
    if (entry.name.empty())
      continue;
    const ModelInput *input =
        std::ranges::find(inputs, entry.name, &ModelInput::name);
    if (input == inputs.end()) {
      auto getName = [](const ModelInput &other) { return quote(other.name); };
      return refuse(context)
             << flag << " names " << quote(entry.name)
             << ", but the inputs are "
             << llvm::join(llvm::map_range(inputs, getName), ", ");
    }
    if (std::exchange(given[input - inputs.begin()], &entry))
      return refuse(context)
             << flag << " names " << quote(entry.name) << " twice";
  }
  return given;
}

static Expected<graph::HostTensor>
readValue(const ImportOptions &options, const ImportOptions::InputValue &value,
          Type type) {
  if (value.isFile())
    return options.readArray(value, type);
  graph::HostTensor scalar(Shape(), type);
  StringRef text = value.text;
  double real = 0;
  int64_t integer = 0;
  if (!type.isInteger() && !text.getAsDouble(real)) {
    scalar.set(0, real);
    if (std::isinf(scalar.get(0)) == std::isinf(real))
      return scalar;
  } else if (!text.getAsInteger(10, integer)) {
    scalar.setInteger(0, integer);
    if (scalar.getIntegers().front() == integer)
      return scalar;
  }
  return makeError(
      "--input-value gives {0} to input {1}, whose elements are {2}", text,
      quote(value.name), type);
}

static FailureOr<BoundInput> bindInput(MLIRContext &context,
                                       const ImportOptions &options,
                                       const ModelInput &input,
                                       const Shape *given,
                                       const ImportOptions::InputValue *value) {
  BoundInput bound;
  if (value &&
      failed(emitIfError(
          UnknownLoc::get(&context),
          readValue(options, *value, input.elementType).moveInto(bound.value))))
    return failure();
  bool hasOwnShape = value && (value->isFile() || (!given && !input.shape));
  Shape own(hasOwnShape ? bound.value->getShape() : ArrayRef<int64_t>());
  FailureOr<Shape> shape =
      bindShape(context, input, hasOwnShape ? &own : given,
                hasOwnShape ? "--input-value" : "--input-shape");
  if (failed(shape))
    return failure();
  if (int64_t count = countElements(*shape);
      (count == 0 && !value) || count > kMaxElements)
    return refuse(context) << "expected input " << quote(input.name)
                           << " to have 1 to " << kMaxElements
                           << " elements, found the shape "
                           << formatShape(*shape)
                           << "; choose another with --input-shape";
  bound.shape = *shape;
  return bound;
}

/// Returns the name of an axis. Axes of one name are one dimension, and so are
/// the batches that have none.
static std::string getAxisName(const ModelInput &input, size_t axis) {
  if (axis < input.names.size() &&
      llvm::any_of(input.names[axis], llvm::isAlnum))
    return input.names[axis];
  if (axis == 0 && input.shape && input.shape->size() > 1)
    return "batch";
  return llvm::formatv("axis {0} of {1}", axis, quote(input.name));
}

static bool isOpen(const ModelInput &input, size_t axis) {
  return !input.shape ||
         (axis < input.shape->size() && (*input.shape)[axis] <= 0);
}

static LogicalResult
findDimensions(MLIRContext &context, ArrayRef<ModelInput> inputs,
               ArrayRef<const ImportOptions::InputShape *> entries,
               SmallVectorImpl<Dimension> &dimensions) {
  for (bool areKnown : {false, true})
    for (auto [input, entry] : llvm::zip_equal(inputs, entries))
      for (size_t axis = 0; entry && axis < entry->lengths.size(); ++axis) {
        Dimension own = {getAxisName(input, axis), entry->lengths[axis]};
        auto *same = std::ranges::find(dimensions, own.name, &Dimension::name);
        if (!isOpen(input, axis)) {
          if (!own.range.isFixed())
            return refuse(context)
                   << "input " << quote(input.name) << " has the shape "
                   << formatDeclared(*input.shape, "?")
                   << ", but --input-shape gives " << entry->format()
                   << "; only a dynamic dimension can be chosen";
        } else if (same == dimensions.end()) {
          if (!own.range.isFixed())
            dimensions.push_back(own);
        } else if (areKnown && same->range != own.range &&
                   (!own.range.isFixed() || axis < input.names.size())) {
          return refuse(context)
                 << "the model's inputs share the dimension " << quote(own.name)
                 << ", but --input-shape gives it both " << same->range.format()
                 << " and " << own.range.format();
        }
      }
  return success();
}

/// Returns the shape that `entry` or the other inputs' dimensions give `input`,
/// if any, and sets the `numbers` of its axes' dimensions.
static std::optional<Shape>
applyDimensions(const ModelInput &input, const ImportOptions::InputShape *entry,
                ArrayRef<Dimension> dimensions, ArrayRef<int64_t> bounds,
                Shape &numbers) {
  Shape shape = input.shape.value_or(Shape());
  if (entry)
    shape =
        llvm::map_to_vector<6>(entry->lengths, std::mem_fn(&LengthRange::max));
  numbers.assign(shape.size(), -1);
  for (auto [axis, length, number] : llvm::enumerate(shape, numbers)) {
    const auto *own = std::ranges::find(dimensions, getAxisName(input, axis),
                                        &Dimension::name);
    if (own == dimensions.end() || !isOpen(input, axis) ||
        (entry && entry->lengths[axis].isFixed()))
      continue;
    number = own - dimensions.begin();
    length =
        std::cmp_less(number, bounds.size()) ? bounds[number] : own->range.max;
  }
  bool isWhole =
      llvm::none_of(shape, isDynamic) &&
      llvm::any_of(numbers, [](int64_t number) { return number >= 0; });
  return entry || isWhole ? std::optional(shape) : std::nullopt;
}

FailureOr<SmallVector<BoundInput>>
convc::bindInputs(MLIRContext &context, const ImportOptions &options,
                  ArrayRef<ModelInput> inputs,
                  SmallVectorImpl<Dimension> &dimensions) {
  auto shapes =
      matchNames(context, "--input-shape", options.inputShapes, inputs);
  auto values =
      matchNames(context, "--input-value", options.inputValues, inputs);
  if (failed(shapes) || failed(values))
    return failure();
  size_t next = 0;
  for (const ImportOptions::InputShape &entry : options.inputShapes) {
    if (!entry.name.empty())
      continue;
    while (next < inputs.size() && ((*shapes)[next] || (*values)[next]))
      ++next;
    if (next == inputs.size())
      return refuse(context)
             << "--input-shape is given " << options.inputShapes.size()
             << " times, but the model has "
             << inputs.size() - options.inputValues.size() << " input(s)";
    (*shapes)[next] = &entry;
  }
  if (failed(findDimensions(context, inputs, *shapes, dimensions)))
    return failure();
  // Every unbound input is reported, so that one more try is enough.
  SmallVector<BoundInput> bound;
  for (auto [input, entry, value] : llvm::zip_equal(inputs, *shapes, *values)) {
    Shape numbers;
    std::optional<Shape> given =
        applyDimensions(input, entry, dimensions, options.bounds, numbers);
    FailureOr<BoundInput> own =
        bindInput(context, options, input, given ? &*given : nullptr, value);
    if (failed(own))
      continue;
    own->dimensions =
        given && *given == own->shape ? numbers : Shape(own->shape.size(), -1);
    bound.push_back(std::move(*own));
  }
  if (bound.size() != inputs.size())
    return failure();
  return bound;
}

static LogicalResult checkNames(MLIRContext &context, StringRef flag,
                                ArrayRef<std::string> names,
                                function_ref<bool(StringRef)> exists,
                                const Twine &advice) {
  for (const std::string &name : names) {
    if (!exists(name))
      return refuse(context) << flag << " names " << quote(name)
                             << ", but the model has no such tensor" << advice;
    if (llvm::count(names, name) > 1)
      return refuse(context) << flag << " names " << quote(name) << " twice";
  }
  return success();
}

LogicalResult convc::checkCutInputs(MLIRContext &context,
                                    const ImportOptions &options,
                                    function_ref<bool(StringRef)> exists) {
  return checkNames(context, "--inputs", options.inputs, exists, "");
}

//===----------------------------------------------------------------------===//
// Outputs
//===----------------------------------------------------------------------===//

FailureOr<std::vector<std::string>>
convc::selectOutputs(MLIRContext &context, const ImportOptions &options,
                     ArrayRef<std::string> own,
                     function_ref<bool(StringRef)> exists) {
  if (failed(checkNames(context, "--outputs", options.outputs, exists,
                        "; its own outputs are " +
                            llvm::join(llvm::map_range(own, quote), ", "))))
    return failure();
  if (!options.outputs.empty())
    return options.outputs;
  if (own.empty())
    return refuse(context)
           << "the model has no outputs; name some with --outputs";
  return own.vec();
}
