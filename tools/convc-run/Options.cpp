//===- Options.cpp - The command line of convc-run ------------------------===//

#include "Options.h"

#include <getopt.h>

#include <charconv>

using namespace convc;
using namespace convc::run;

const char *run::getHelp() {
  return R"(usage: convc-run PLAN [options]

Runs a plan that 'convc compile' wrote, on a device of the plan's back end:
OpenCL or OpenGL ES.

  --input [NAME=]FILE.npy  An input; repeatable. Unnamed ones go in graph order.
  --variant N              Of a plan with several input shapes, the one to run.
                           Default: that of the inputs, else 0.
  --output-dir DIR         Write DIR/output_<i>.npy in graph order. Without it,
                           print each output's largest values.
  --device SEL             gpu, cpu, an index from 'convc devices', or part of a
                           device or platform name. Default: $CONVC_DEVICE, else
                           a GPU, else any device.
  --bench RUNS             Warm up, then print the median time of RUNS runs, from
                           the first enqueue until the device is idle.
  --profile FILE.json      Write and print the median time of each dispatch.
  --json                   Print one JSON object instead of text.
  --serve                  Take no plan, and be a worker of 'convc compile --tune'.
  --help, --version

--bench and --profile use seeded random inputs if none is given. The time to the
first result includes creating the context and building the kernels, which are
then kept in $CONVC_CACHE_DIR (default ~/.cache/convc; empty for no cache).

Exit status: 0 success, 1 a refused input or a failed run, 2 wrong usage.
)";
}

static size_t parseNumber(const std::string &text, size_t least,
                          const std::string &usage) {
  constexpr size_t kMost = 10'000'000;
  size_t number = SIZE_MAX;
  const char *end = text.data() + text.size();
  if (std::from_chars(text.data(), end, number).ptr != end || number < least ||
      number > kMost)
    throw UsageError(usage + " from " + std::to_string(least) + " to " +
                     std::to_string(kMost) + ", not '" + text + "'");
  return number;
}

Options run::parseOptions(std::vector<std::string> arguments) {
  static const option kFlags[] = {
      {"input", required_argument, nullptr, 'i'},
      {"output-dir", required_argument, nullptr, 'o'},
      {"device", required_argument, nullptr, 'd'},
      {"bench", required_argument, nullptr, 'b'},
      {"profile", required_argument, nullptr, 'p'},
      {"variant", required_argument, nullptr, 'n'},
      {"json", no_argument, nullptr, 'j'},
      {"serve", no_argument, nullptr, 's'},
      {"help", no_argument, nullptr, 'h'},
      {"version", no_argument, nullptr, 'v'},
      {}};
  // '-' returns operands in place, as flag 1, and ':' leaves the messages to
  // us. "h::" gives what follows -h in its word as a value, so -hlep is not -h.
  constexpr const char *kShortFlags = "-:h::";

  int argc = std::ssize(arguments);
  std::vector<char *> argv(argc + 1);
  for (int i = 0; i < argc; ++i)
    argv[i] = arguments[i].data();

  Options options;
  std::vector<std::string> operands;
  while (optind < argc) {
    std::string word = argv[optind];
    int flag = getopt_long(argc, argv.data(), kShortFlags, kFlags, nullptr);
    if (flag == -1)
      break;
    if (flag == ':' || (flag != 1 && optarg && *optarg == '\0'))
      throw UsageError("option '" + word + "' needs a value");
    if (flag == 'h' && optarg)
      flag = '?';
    switch (flag) {
    case 1:
      operands.push_back(word);
      break;
    case 'i':
      options.inputs.emplace_back(optarg);
      break;
    case 'o':
      options.outputDir = optarg;
      break;
    case 'd':
      options.device = optarg;
      break;
    case 'b':
      options.benchRuns =
          parseNumber(optarg, 1, "--bench takes a number of runs");
      break;
    case 'n':
      options.variant = parseNumber(optarg, 0, "--variant takes an index");
      break;
    case 'p':
      options.profile = optarg;
      break;
    case 'j':
      options.json = true;
      break;
    case 's':
      if (argc != 2)
        throw UsageError("--serve takes no other argument");
      options.serve = true;
      return options;
    case 'h':
      options.help = true;
      return options;
    case 'v':
      options.version = true;
      return options;
    default:
      throw UsageError("unknown option '" + word + "'");
    }
  }

  operands.insert(operands.end(), &argv[optind], &argv[argc]);
  if (operands.empty())
    throw UsageError("no plan given");
  if (operands.size() > 1)
    throw UsageError("unexpected argument '" + operands[1] +
                     "': give one plan, and each input after --input");
  options.plan = operands.front();
  return options;
}
