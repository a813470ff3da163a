//===- Sizes.cpp - How a model depends on its sizes -----------------------===//

#include "convc/Dialect/Graph/IR/Sizes.h"

#include "convc/Support/Limits.h"

#include "mlir/IR/Builders.h"

using namespace convc;
using namespace convc::graph;
using namespace mlir;

static constexpr StringLiteral kSizesAttr = "graph.sizes";

int64_t Sizes::add(Extent extent) {
  if (auto found = numbers.find(extent); found != numbers.end())
    return found->second;
  Step step = {Extent::Constant, extent.getMax(), 0};
  if (const Extent::Node *node = extent.getNode()) {
    step = {node->kind, node->lhs.getMax(), 0};
    if (node->kind >= Extent::Add)
      step = {node->kind, add(node->lhs), add(node->rhs)};
  }
  steps.push_back(step);
  return numbers[extent] = std::ssize(steps) - 1;
}

int64_t Sizes::addValue(Extent extent) {
  int64_t step = add(extent);
  if (!llvm::is_contained(values, step))
    values.push_back(step);
  return llvm::find(values, step) - values.begin();
}

SmallVector<Dimension> Sizes::getBounded() const {
  SmallVector<Dimension> bounded = dimensions;
  for (auto [dimension, bound] : llvm::zip_equal(bounded, bounds))
    dimension.range.max = bound;
  return bounded;
}

std::vector<Extent> Sizes::evaluate(ExtentPool &pool) {
  std::vector<Extent> extents;
  numbers.clear();
  for (auto [kind, lhs, rhs] : steps) {
    if (kind == Extent::Count)
      extents.push_back(pool.addCount(lhs, kMaxElements));
    else if (kind == Extent::Length)
      extents.push_back(pool.getLength(lhs));
    else
      extents.push_back(kind == Extent::Constant
                            ? Extent(lhs)
                            : Extent::apply(kind, extents[lhs], extents[rhs]));
    numbers.emplace(extents.back(), std::ssize(extents) - 1);
  }
  return extents;
}

//===----------------------------------------------------------------------===//
// The attribute
//===----------------------------------------------------------------------===//

void Sizes::attachTo(ModuleOp module) const {
  Builder b(module.getContext());
  auto getLists = [&](ArrayRef<Shape> lists) {
    return b.getArrayAttr(llvm::map_to_vector(lists, [&](const Shape &list) {
      return Attribute(b.getDenseI64ArrayAttr(list));
    }));
  };
  SmallVector<StringRef> names;
  SmallVector<Shape> ranges, program;
  for (auto [own, bound] : llvm::zip_equal(dimensions, bounds)) {
    names.push_back(own.name);
    ranges.push_back({own.range.min, own.range.max, own.range.step, bound});
  }
  for (auto [kind, lhs, rhs] : steps)
    program.push_back({kind, lhs, rhs});
  module->setAttr(
      kSizesAttr,
      b.getDictionaryAttr(
          {{"names", b.getStrArrayAttr(names)},
           {"ranges", getLists(ranges)},
           {"steps", getLists(program)},
           {"inputs", getLists(inputs)},
           {"outputs", getLists(outputs)},
           {"hidden", getLists({values, masks, maskLengths, {counts}})}}));
}

void Sizes::removeFrom(ModuleOp module) { module->removeAttr(kSizesAttr); }

bool Sizes::fits(func::FuncOp model) const {
  auto match = [](TypeRange types, ArrayRef<Shape> own, size_t hidden) {
    return types.size() == own.size() + hidden &&
           llvm::equal(types.take_front(own.size()), own,
                       [](Type type, const Shape &axes) {
                         return cast<ShapedType>(type).getRank() ==
                                std::ssize(axes);
                       });
  };
  return match(model.getArgumentTypes(), inputs,
               (values.empty() ? 0 : 1) + (masks.empty() ? 0 : 1)) &&
         match(model.getResultTypes(), outputs, counts > 0 ? 1 : 0);
}

/// Reads the lists called `name`, which are of `length` unless that is zero.
static bool readLists(DictionaryAttr all, StringRef name, size_t length,
                      SmallVectorImpl<Shape> &lists) {
  auto array = all.getAs<ArrayAttr>(name);
  return array && llvm::all_of(array, [&](Attribute entry) {
           auto list = dyn_cast<DenseI64ArrayAttr>(entry);
           return list &&
                  (lists.emplace_back(list.asArrayRef()).size() == length ||
                   length == 0);
         });
}

static bool areWithin(ArrayRef<int64_t> numbers, int64_t least, int64_t end) {
  return llvm::all_of(numbers,
                      [&](int64_t i) { return i >= least && i < end; });
}

static bool read(DictionaryAttr all, Sizes &sizes) {
  SmallVector<Shape> ranges, program, hidden;
  auto names = all.getAs<ArrayAttr>("names");
  if (!readLists(all, "ranges", 4, ranges) ||
      !readLists(all, "steps", 3, program) ||
      !readLists(all, "inputs", 0, sizes.inputs) ||
      !readLists(all, "outputs", 0, sizes.outputs) ||
      !readLists(all, "hidden", 0, hidden) || hidden.size() != 4 ||
      hidden[1].size() != hidden[2].size() || hidden[3].size() != 1 || !names ||
      names.size() != ranges.size())
    return false;
  for (auto [name, own] : llvm::zip_equal(names, ranges)) {
    LengthRange range = {own[0], own[1], own[2]};
    if (!isa<StringAttr>(name) || !areWithin(own, 1, kMaxElements) ||
        !areWithin(own[3], range.min, range.max + 1) ||
        range.count() > kMaxRangeCount)
      return false;
    sizes.dimensions.push_back({cast<StringAttr>(name).str(), range});
    sizes.bounds.push_back(own[3]);
  }
  sizes.values = hidden[0];
  sizes.masks = hidden[1];
  sizes.maskLengths = hidden[2];
  sizes.counts = hidden[3][0];
  for (const Shape &step : program) {
    int64_t end = step[0] == Extent::Length  ? std::ssize(ranges)
                  : step[0] == Extent::Count ? sizes.counts
                                             : std::ssize(sizes.steps);
    if (!areWithin(step[0], 0, Extent::Max + 1) ||
        (step[0] != Extent::Constant && !areWithin({step[1], step[2]}, 0, end)))
      return false;
    sizes.steps.push_back(
        {static_cast<Extent::Kind>(step[0]), step[1], step[2]});
  }
  auto areSteps = [&](const Shape &list) {
    return areWithin(list, 0, std::ssize(program));
  };
  auto areDimensions = [&](const Shape &list) {
    return areWithin(list, -1, std::ssize(ranges));
  };
  return areSteps(sizes.values) && areSteps(sizes.masks) &&
         llvm::all_of(sizes.outputs, areSteps) &&
         llvm::all_of(sizes.inputs, areDimensions);
}

FailureOr<std::optional<Sizes>> Sizes::of(ModuleOp module) {
  std::optional<Sizes> sizes;
  if (!module->hasAttr(kSizesAttr))
    return sizes;
  auto all = module->getAttrOfType<DictionaryAttr>(kSizesAttr);
  if (!all || !read(all, sizes.emplace()))
    return module.emitError("expected graph.sizes as an importer writes it");
  return sizes;
}
