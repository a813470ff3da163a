//===- Samples.cpp - The folder of --calibrate ----------------------------===//

#include "Samples.h"

#include "convc/Runtime/Clock.h"
#include "convc/Runtime/Npy.h"
#include "convc/Support/Diagnostics.h"

#include "llvm/Support/FileSystem.h"
#include "llvm/Support/Path.h"

#include <minizip/unzip.h>
#include <sstream>

using namespace convc;
using graph::HostTensor;
namespace fs = llvm::sys::fs;

static bool isArchive(StringRef path) {
  return path.ends_with_insensitive(".npz");
}

/// Extracts the array `name` of an .npz file, as far as that many `elements`
/// take.
static Expected<std::stringstream>
extract(const std::string &path, const std::string &name, int64_t elements) {
  std::unique_ptr<void, decltype(&unzClose)> archive(unzOpen64(path.c_str()),
                                                     unzClose);
  if (!archive)
    return makeError("cannot read {0}: it is not an archive of numpy.savez",
                     quote(path));
  if (unzLocateFile(archive.get(), (name + ".npy").c_str(), 1) != UNZ_OK)
    return makeError("{0} has no array {1}; name each as its input, as in "
                     "numpy.savez(file, **{{{1}: array})",
                     quote(path), quote(name));

  // An array that is larger than any right one shows that in its header.
  std::array<char, 1 << 16> chunk;
  int64_t room = 8 * elements + std::ssize(chunk);
  std::stringstream contents;
  int status = unzOpenCurrentFile(archive.get());
  while (status >= 0 && contents.tellp() < room &&
         (status = unzReadCurrentFile(archive.get(), chunk.data(),
                                      chunk.size())) > 0)
    contents.write(chunk.data(), status);
  if (status < 0 || unzCloseCurrentFile(archive.get()) != UNZ_OK)
    return makeError("cannot read {0}: its array {1} is damaged", quote(path),
                     quote(name));
  return contents;
}

static Expected<HostTensor> readMember(const std::string &path,
                                       const std::string &name,
                                       RankedTensorType type) {
  Expected<std::stringstream> contents =
      extract(path, name, type.getNumElements());
  return contents ? readArray(path, name, type, &*contents)
                  : contents.takeError();
}

Expected<Tensors> Samples::readFile(const std::string &path) const {
  if (!isArchive(path) && inputs.size() != 1)
    return makeError("{0} holds one array, and the model has {1} inputs; save "
                     "each sample with numpy.savez, by their names",
                     quote(path), inputs.size());
  Tensors arrays;
  for (const auto &[name, type] : inputs) {
    Expected<HostTensor> array = isArchive(path) ? readMember(path, name, type)
                                                 : readArray(path, name, type);
    if (!array)
      return array.takeError();
    for (int64_t i : llvm::seq(array->size()))
      if (double value = array->get(i); !std::isfinite(value))
        return makeError("{0}: element {1} of {2} is {3}; a sample must be "
                         "finite",
                         quote(path), i, quote(name),
                         std::isnan(value) ? "NaN" : "infinite");
    arrays.push_back(*array);
  }
  return arrays;
}

static Expected<std::vector<std::string>> listFiles(StringRef folder) {
  std::vector<std::string> files;
  std::error_code error;
  for (fs::directory_iterator entry(folder, error), end; entry != end && !error;
       entry.increment(error)) {
    // macOS leaves a hidden twin beside each file that it copies.
    StringRef name = llvm::sys::path::filename(entry->path());
    if (!name.starts_with('.') &&
        (isArchive(name) || name.ends_with_insensitive(".npy")))
      files.push_back(entry->path());
  }
  if (error)
    return makeError("--calibrate: cannot read the folder {0}: {1}",
                     quote(folder), error.message());
  if (files.empty())
    return makeError(
        "--calibrate: the folder {0} is empty of samples; expected "
        ".npy or .npz files",
        quote(folder));
  llvm::sort(files);
  for (const std::string &file : files)
    if (!fs::is_regular_file(file))
      return makeError("cannot read {0}: it is not a file", quote(file));
  return files;
}

Expected<Shape> Samples::findShape(StringRef folder, const std::string &name) {
  Expected<std::vector<std::string>> files = listFiles(folder);
  if (!files)
    return files.takeError();
  const std::string &path = files->front();
  std::stringstream header;
  if (llvm::Error error = isArchive(path)
                              ? extract(path, name, 0).moveInto(header)
                              : llvm::Error::success())
    return error;
  std::vector<int64_t> shape;
  std::string message;
  if (!(isArchive(path) ? runtime::readNpyShape(header, shape, message)
                        : runtime::readNpyShape(path, shape, message)))
    return makeError("cannot read {0}: {1}", quote(path), message);
  return Shape(ArrayRef(shape));
}

Expected<Samples> Samples::open(StringRef folder, mlir::func::FuncOp model) {
  Samples samples;
  if (llvm::Error error = listFiles(folder).moveInto(samples.files))
    return error;
  Shape batches;
  for (auto [i, input] : llvm::enumerate(model.getArguments())) {
    auto name = model.getArgAttrOfType<mlir::StringAttr>(i, graph::kNameAttr);
    samples.inputs.push_back(
        {name ? name.str() : "input_" + std::to_string(i),
         RankedTensorType::get(getShape(input), getElementType(input))});
    batches.push_back(getRank(input) > 1 ? getShape(input).front() : 1);
  }

  if (!batches.empty() && batches.front() > 1 && llvm::all_equal(batches)) {
    Samples items = samples;
    items.perRun = batches.front();
    for (Input &input : items.inputs)
      input.type =
          RankedTensorType::Builder(input.type).dropDim(0).insertDim(1, 0);
    if (llvm::expectedToOptional(items.readFile(items.files.front())))
      samples = items;
  }
  for (const std::string &file : samples.files)
    if (llvm::Error error = samples.readFile(file).takeError())
      return error;
  return samples;
}

Expected<Tensors> Samples::read(size_t run) const {
  Tensors batch;
  for (const Input &input : inputs) {
    Shape shape(input.type.getShape());
    if (perRun > 1)
      shape.front() = static_cast<int64_t>(perRun);
    batch.emplace_back(shape, input.type.getElementType());
  }
  // The first samples fill up the last batch.
  for (size_t item = 0; item < perRun; ++item) {
    Expected<Tensors> own =
        readFile(files[(run * perRun + item) % files.size()]);
    if (!own)
      return own.takeError();
    for (auto [whole, part] : llvm::zip_equal(batch, *own))
      llvm::copy(part.getBytes(),
                 &whole.getBytes()[item * part.getBytes().size()]);
  }
  return batch;
}

llvm::Error
Samples::forEach(const Twine &task, size_t runs,
                 function_ref<llvm::Error(Tensors, bool &)> visit) const {
  constexpr double kQuietMs = 2000;
  runtime::Clock::time_point spoken = runtime::Clock::now();
  runs = std::min(runs, countRuns());
  bool stop = false;
  for (size_t run = 0; run < runs && !stop; ++run) {
    Expected<Tensors> batch = read(run);
    if (llvm::Error error =
            batch ? visit(std::move(*batch), stop) : batch.takeError())
      return error;
    if (runtime::getMsSince(spoken) < kQuietMs)
      continue;
    spoken = runtime::Clock::now();
    llvm::errs() << task << ": " << std::min((run + 1) * perRun, files.size())
                 << " of " << std::min(runs * perRun, files.size())
                 << " samples\n";
  }
  return llvm::Error::success();
}
