//===- CommandLine.cpp - The flags of convc's subcommands -----------------===//

#include "CommandLine.h"

#include "convc/Driver/Commands.h"
#include "convc/Driver/Output.h"
#include "convc/Report/Commands.h"
#include "convc/Support/Flags.h"
#include "convc/Tuning/Commands.h"

#include "llvm/ADT/StringExtras.h"

using namespace convc;
namespace cl = llvm::cl;

/// How long `convc report` tests a device, and then tunes on it.
static constexpr double kReportSeconds = 60;

namespace {
/// Parses a string option that has a fixed set of values.
class ChoiceParser : public cl::parser<std::string> {
public:
  using parser::parser;

  static bool parse(cl::Option &option, StringRef, StringRef text,
                    std::string &value) {
    value = text;
    if (llvm::is_contained(llvm::split(option.ValueStr, '|'), text))
      return false;
    return option.error("expected " + option.ValueStr + ", found '" + text +
                        "'");
  }
};
using Choice = cl::opt<std::string, false, ChoiceParser>;

/// Parses the name of a file, which an unset shell variable would leave empty.
class FileParser : public cl::parser<std::string> {
public:
  using parser::parser;

  static bool parse(cl::Option &option, StringRef, StringRef text,
                    std::string &value) {
    value = text;
    return text.empty() && option.error("expected a file's name");
  }
  StringRef getValueName() const override { return "file"; }
};
using File = cl::opt<std::string, false, FileParser>;

struct CommandLine {
  cl::SubCommand compile{"compile", "Compile a model to a plan"};
  cl::SubCommand verify{"verify", "Compare a device with the host reference"};
  cl::SubCommand inspect{"inspect", "Describe a plan"};
  cl::SubCommand devices{"devices",
                         "List the devices and the built-in targets"};
  cl::SubCommand merge{"merge-tuning", "Merge tuning databases"};
  cl::SubCommand fit{"fit", "Fit a profile's cost model to tuning databases"};
  cl::SubCommand deviceReport{"report",
                              "Test and time a device, for a bug report"};

  cl::SubCommandGroup compilers{&compile, &verify};
  cl::SubCommandGroup deviceUsers{&compile, &verify, &devices, &deviceReport};
  cl::SubCommandGroup tuners{&compile, &verify, &deviceReport};
  cl::SubCommandGroup reporters{&inspect, &devices};
  cl::SubCommandGroup writers{&compile, &merge, &fit, &deviceReport};
  cl::SubCommandGroup databaseReaders{&merge, &fit};
  cl::sub compiling{compilers};

  HelpLetter help;
  cl::opt<std::string> model{cl::Positional, cl::Required, compiling,
                             cl::desc("<model.onnx|.tflite|.mlir>")};
  cl::opt<std::string> plan{cl::Positional, cl::Required, cl::sub(inspect),
                            cl::desc("<plan>")};
  cl::list<std::string> databases{cl::Positional, cl::OneOrMore,
                                  cl::sub(databaseReaders),
                                  cl::desc("<database>...")};
  File output{Letter{"o"}, cl::Required, cl::sub(writers),
              cl::desc("The file to write")};
  cl::opt<std::string> target{
      "target", compiling, cl::value_desc("native|name|file.json"),
      cl::desc("Default: native, or generic without a device")};
  cl::opt<std::string> start{"target", cl::Required, cl::sub(fit),
                             cl::value_desc("name|file.json"),
                             cl::desc("The profile to start from")};
  cl::opt<std::string> device{"device", cl::sub(deviceUsers),
                              cl::value_desc("gpu|cpu|index|name"),
                              cl::desc("Default: $CONVC_DEVICE, or a GPU")};
  std::string backends = llvm::join(
      llvm::map_range(Backend::getAll(), std::mem_fn(&Backend::name)), "|");
  Choice backend{"backend", cl::sub(deviceUsers), cl::value_desc(backends),
                 cl::desc("Default: the target's, or opencl")};
  Choice precision{"precision", compiling, cl::value_desc("f32|f16|int8"),
                   cl::desc("How tensors and weights are held; default f32")};
  cl::list<std::string> layers{
      "layer-precision", compiling, cl::value_desc("glob=f32|f16|int8"),
      cl::desc("The precision of the nodes of that name; repeatable")};
  File samples{"calibrate", compiling, cl::value_desc("dir"),
               cl::desc("Sample inputs, as .npy or .npz files")};
  cl::opt<double> maxError{
      "max-error", compiling, cl::value_desc("error"),
      cl::desc("Find the fastest mix of precisions within this")};
  Choice storage{"storage", compiling, cl::value_desc("auto|buffer|image"),
                 cl::init("auto"),
                 cl::desc("Where tensors and weights are held")};
  Choice layout{"layout", compiling,
                cl::value_desc("auto|nchw|nhwc|nc4hw4|nc16hw16"),
                cl::init("auto"), cl::desc("The layout between layers")};
  Choice algorithm{
      "conv-algo", compiling,
      cl::value_desc(
          "auto|direct|pointwise|implicit-gemm|winograd-2|winograd-4"),
      cl::init("auto"), cl::desc("The schedule of convolutions")};
  Choice weights{"weights", compiling, cl::value_desc("int8|int4"),
                 cl::desc("Quantise weights")};
  cl::opt<unsigned> block{"weight-block", compiling, cl::value_desc("n"),
                          cl::init(32),
                          cl::desc("Input channels per scale; default 32")};
  cl::list<std::string> shapes{
      "input-shape", compiling, cl::value_desc("[name=]1x3x224x224"),
      cl::desc("The shape of an input, in which a length may be a range, "
               "MIN..MAX[/STEP]; repeatable")};
  cl::list<std::string> variants{
      "variant", cl::sub(compile), cl::value_desc("[name=]8x3x224x224,..."),
      cl::desc("Also compile for these input shapes; repeatable")};
  cl::opt<bool> embed{"embed-binaries", cl::sub(compile),
                      cl::desc("Add the kernels as the device builds them")};
  cl::list<std::string> outputs{"outputs", compiling, cl::CommaSeparated,
                                cl::value_desc("name,..."),
                                cl::desc("Cut the graph at these tensors")};
  cl::list<std::string> cutInputs{
      "inputs", compiling, cl::CommaSeparated, cl::value_desc("name,..."),
      cl::desc("Cut the graph above these tensors")};
  cl::list<std::string> values{
      "input-value", compiling, cl::value_desc("name=number|file.npy"),
      cl::desc("Make an input a constant; repeatable")};
  cl::opt<double> tune{"tune", cl::sub(tuners), cl::value_desc("seconds"),
                       cl::desc("Measure schedules for this long")};
  cl::list<std::string> runners{
      "runner", cl::sub(tuners), cl::value_desc("command"),
      cl::desc("Tune through this, as in 'ssh board'; repeatable")};
  File database{"tuning-db", compiling,
                cl::desc("Tuned schedules; --tune adds to it")};
  cl::opt<std::string> dump{"dump-dir", compiling, cl::value_desc("dir"),
                            cl::desc("Write each phase's IR and each kernel")};
  cl::opt<bool> explain{"explain", compiling,
                        cl::desc("Say why each schedule was chosen")};
  cl::list<std::string> inputs{"input", cl::sub(verify),
                               cl::value_desc("[name=]file.npy"),
                               cl::desc("An input; seeded random by default")};
  cl::opt<bool> json{"json", cl::sub(reporters), cl::desc("Print JSON")};
  File html{"html", cl::sub(inspect), cl::desc("Write a self-contained page")};
  File profile{"profile", cl::sub(inspect),
               cl::desc("Add what convc-run --profile measured to the page")};

  const Backend &getBackend() const {
    return backend.empty() ? getDefaultBackend(target, device)
                           : *Backend::find(backend);
  }
  llvm::Error readPrecisions(CompileOptions &options) const;
  Expected<CompileOptions> getCompileOptions() const;
};
} // namespace

template <typename Texts>
static llvm::Error parseShapes(const Texts &texts,
                               std::vector<ImportOptions::InputShape> &shapes) {
  for (StringRef text : texts)
    if (llvm::Error error =
            parseInputShape(text).moveInto(shapes.emplace_back()))
      return error;
  return llvm::Error::success();
}

llvm::Error CommandLine::readPrecisions(CompileOptions &options) const {
  bool searches = maxError.getNumOccurrences() > 0;
  if (searches && (maxError <= 0 || !std::isfinite(maxError.getValue())))
    return llvm::createStringError("--max-error needs a positive number");
  if (precision == "int8" && !weights.empty())
    return llvm::createStringError(
        "--precision int8 quantises the weights itself; drop --weights");
  precision::Mix &mix = options.pipeline.mix;
  StringRef needsSamples = searches              ? "--max-error"
                           : precision == "int8" ? "--precision int8"
                                                 : "";
  for (StringRef text : layers) {
    if (llvm::Error error =
            precision::Rule::parse(text).moveInto(mix.rules.emplace_back()))
      return error;
    if (mix.rules.back().precision == graph::Precision::Int8)
      needsSamples = "int8 in --layer-precision";
  }
  if (!needsSamples.empty() && samples.empty())
    return llvm::createStringError(
        needsSamples + " needs --calibrate, with a folder of sample inputs");

  // A search may use every type, unless it is told the narrowest.
  bool isOpen = searches && precision.empty();
  mix.integers = precision == "int8" || (isOpen && weights.empty());
  options.pipeline.half = isOpen || mix.integers || precision == "f16";
  options.namesPrecision = !precision.empty();
  options.maxError = maxError;
  options.samples = samples;
  return llvm::Error::success();
}

Expected<CompileOptions> CommandLine::getCompileOptions() const {
  if (block.getNumOccurrences() > 0 && weights.empty())
    return llvm::createStringError("--weight-block needs --weights");
  if (block == 0 || block > kMaxElements)
    return llvm::createStringError(
        "--weight-block needs a positive number of channels");
  if (tune.getNumOccurrences() > 0 &&
      (std::isnan(tune.getValue()) || tune <= 0 || tune > 1e6))
    return llvm::createStringError(
        "--tune needs a positive number of seconds, up to a million");
  if (!runners.empty() && tune == 0 && !deviceReport)
    return llvm::createStringError("--runner needs --tune");

  int64_t bits = weights.empty() ? 0 : weights == "int8" ? 8 : 4;
  CompileOptions options{
      .model = model,
      .target = target,
      .backend = &getBackend(),
      .device = device,
      .import = {.outputs = {outputs.begin(), outputs.end()},
                 .inputs = {cutInputs.begin(), cutInputs.end()},
                 .readArray = readInputValue},
      .pipeline = {.storage = storage,
                   .layout = layout,
                   .algorithm = algorithm,
                   .weightBits = bits,
                   .weightBlock = block,
                   .explain = explain},
      .database = database,
      .dumpDirectory = dump,
      .tuneSeconds = tune,
      .runners = {runners.begin(), runners.end()},
      .embedBinaries = embed};
  if (llvm::Error error = readPrecisions(options))
    return error;
  if (llvm::Error error = parseShapes(shapes, options.import.inputShapes))
    return error;
  for (StringRef text : values)
    if (llvm::Error error = parseInputValue(text).moveInto(
            options.import.inputValues.emplace_back()))
      return error;
  for (StringRef list : variants)
    if (llvm::Error error = parseShapes(llvm::split(list, ','),
                                        options.variants.emplace_back()))
      return error;
  return options;
}

static ExitStatus reportUsage(llvm::Error error) {
  (void)report(std::move(error));
  return kWrongUsage;
}

static ExitStatus getStatus(LogicalResult result) {
  return succeeded(result) ? kSuccess : kFailure;
}

static ExitStatus run(const CommandLine &line) {
  if (line.inspect) {
    if (line.html.empty() && !line.profile.empty())
      return reportUsage(llvm::createStringError("--profile needs --html"));
    return getStatus(
        runInspect({line.plan, line.json, line.html, line.profile}));
  }
  if (line.devices)
    return getStatus(runDevices(line.getBackend(), line.device, line.json));
  if (line.merge)
    return getStatus(
        tuning::runMerge(llvm::to_vector(line.databases), line.output));
  if (line.fit)
    return getStatus(tuning::runFit(llvm::to_vector(line.databases), line.start,
                                    line.output));
  if (!line.compile && !line.verify && !line.deviceReport)
    return reportUsage(llvm::createStringError(
        "expected compile, verify, inspect, devices, "
        "merge-tuning, fit or report; see convc --help"));
  Expected<CompileOptions> options = line.getCompileOptions();
  if (!options)
    return reportUsage(options.takeError());
  if (line.deviceReport) {
    if (options->tuneSeconds == 0)
      options->tuneSeconds = kReportSeconds;
    return getStatus(tuning::runReport(*options, line.output));
  }
  return getStatus(line.compile
                       ? runCompile(*options, tuning::chooseSetups, line.output)
                       : runVerify(*options, tuning::chooseSetups,
                                   llvm::to_vector(line.inputs)));
}

ExitStatus convc::runCommandLine(int argc, char **argv) {
  // MLIR and LLVM register options of their own.
  for (auto &[name, option] : cl::getRegisteredOptions())
    if (name != "help" && name != "version")
      option->setHiddenFlag(cl::ReallyHidden);
  CommandLine line;
  cl::SetVersionPrinter(
      [](raw_ostream &os) { os << "convc " << convc_version() << '\n'; });
  if (!cl::ParseCommandLineOptions(argc, argv,
                                   "Compiles convolutional networks for GPUs\n",
                                   &llvm::errs()))
    return kWrongUsage;
  return run(line);
}
