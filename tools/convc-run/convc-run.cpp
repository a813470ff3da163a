//===- convc-run.cpp - Runs, times and profiles a plan --------------------===//

#include "Report.h"
#include "Serve.h"
#include "StagedFiles.h"
#include "convc/Runtime/Npy.h"
#include "convc/Runtime/Process.h"
#include "convc/Runtime/System.h"

#include <cerrno>
#include <cstdio>
#include <fstream>

using namespace convc;
using namespace convc::run;
using runtime::toPath;

static void checkDestinations(const Plan &plan, const Options &options) {
  if (options.outputDir)
    for (size_t i = 0; i < plan.outputCount(); ++i)
      StagedFiles::checkWritable(getOutputPath(*options.outputDir, i));
  if (!options.profile)
    return;
  StagedFiles::checkWritable(*options.profile);
  std::error_code ignored;
  if (std::filesystem::equivalent(toPath(*options.profile),
                                  toPath(options.plan), ignored))
    throw std::runtime_error("the profile would overwrite " + options.plan +
                             "; give --profile another name");
}

static void stageResults(const Plan &plan, const Results &results,
                         const Options &options, StagedFiles &files) {
  if (options.outputDir) {
    std::string error;
    for (size_t i = 0; i < results.outputs.size(); ++i)
      if (!runtime::writeNpy(files.stage(getOutputPath(*options.outputDir, i)),
                             results.outputs[i].describe(plan.output(i)),
                             results.outputs[i].data, error))
        throw std::runtime_error(error);
  }
  if (options.profile) {
    std::ofstream file(toPath(files.stage(*options.profile)));
    file << formatProfile(plan, results);
    file.close();
    if (!file)
      throw std::system_error(errno, std::generic_category(),
                              "cannot write '" + *options.profile + "'");
  }
}

/// Returns the variant that --variant names, or else that of the inputs.
static Plan loadVariant(const Options &options) {
  Plan plan = Plan::fromFile(options.plan);
  size_t index = options.variant.value_or(0);
  std::string error;
  if (!options.variant &&
      !runtime::findVariant(plan.get(), options.inputs, index, error))
    throw std::runtime_error(error);
  return plan.variant(index);
}

static void runPlan(const Options &options) {
  Clock::time_point start = Clock::now();
  Plan plan = loadVariant(options);
  double loadMs = getMsSince(start);

  // Refuse what can be refused before the slow kernel build.
  std::vector<runtime::Input> inputs;
  std::string error;
  if (!runtime::readInputs(plan.get(), options.inputs,
                           options.benchRuns || options.profile, inputs, error))
    throw std::runtime_error(error);
  checkDestinations(plan, options);
  Results results = execute(plan, inputs, options);
  results.loadMs = loadMs;

  std::vector<std::span<const uint8_t>> arrays;
  arrays.reserve(inputs.size() + results.outputs.size());
  for (const runtime::Input &input : inputs)
    arrays.emplace_back(input.data);
  for (const Output &output : results.outputs)
    arrays.emplace_back(output.data);
  if (runtime::hasHalves(plan.get()))
    if (std::string warning = runtime::describeOverflow(plan.get(), arrays);
        !warning.empty())
      std::fprintf(stderr, "warning: %s\n", warning.c_str());

  StagedFiles files;
  stageResults(plan, results, options, files);
  printReport(plan, results, options);
  files.commit();
}

int main(int argc, char **argv) {
  runtime::prepareOutput();
  runtime::TemporaryFile::removeAllOnSignals();
  try {
    Options options = parseOptions(runtime::getArguments(argc, argv));
    if (options.help)
      std::fputs(getHelp(), stdout);
    else if (options.version)
      std::printf("convc-run %s\n", convc_version());
    else if (options.serve)
      serve();
    else
      runPlan(options);
    return 0;
  } catch (const UsageError &error) {
    std::fprintf(stderr, "error: %s; see 'convc-run --help'\n", error.what());
    return 2;
  } catch (const std::bad_alloc &) {
    std::fputs("error: out of host memory\n", stderr);
  } catch (const std::exception &error) {
    std::fprintf(stderr, "error: %s\n", error.what());
  }
  return 1;
}
