//===- Commands.cpp - convc merge-tuning and convc fit --------------------===//

#include "convc/Tuning/Commands.h"

#include "convc/Driver/Output.h"
#include "convc/Support/Diagnostics.h"
#include "convc/Tuning/Fit.h"

using namespace convc;
using namespace convc::tuning;

LogicalResult tuning::runMerge(ArrayRef<std::string> databases,
                               StringRef output) {
  if (output == "-")
    return report(makeError(
        "-o must name a file, since the databases are merged into it"));
  std::vector<Section> sections;
  for (const std::string &path : databases) {
    Expected<Database> database = Database::read(path);
    if (!database)
      return report(database.takeError());
    llvm::append_range(sections, database->getSections());
  }
  if (llvm::Error error = Database::update(output, sections).takeError())
    return report(std::move(error));
  return success();
}

LogicalResult tuning::runFit(ArrayRef<std::string> databases, StringRef target,
                             StringRef output) {
  if (llvm::Error error = checkOutput(output, "-o", "profile",
                                      llvm::to_vector_of<StringRef>(databases)))
    return report(std::move(error));
  Expected<Target> fitted = fitProfile(databases, target, llvm::errs());
  if (!fitted)
    return report(fitted.takeError());
  auto write = [&](raw_ostream &os) {
    os << llvm::formatv("{0:2}\n", llvm::json::Value(fitted->toJSON()));
    return success();
  };
  return writeFile(output, write);
}
