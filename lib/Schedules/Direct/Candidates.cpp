//===- Candidates.cpp - The register tiles that are worth ranking ---------===//
//
// This leaves out only what is illegal or can hardly win: the cost model ranks
// the rest, and the tuner times the best of those.
//
//===----------------------------------------------------------------------===//

#include "Direct.h"

using namespace convc;
using namespace convc::schedule;
using graph::ConvShape;
using graph::Core;

namespace {
class Enumerator {
public:
  Enumerator(const Workload &workload, const Request &request, Form form,
             Visit visit)
      : workload(workload), shape(workload.shape), target(*workload.target),
        request(request), form(form), visit(visit) {}

  void addAlone();
  void addFused();

private:
  Tiling begin() const;
  bool add(const Tiling &tiling);
  bool addWithinBudgets(Tiling tiling);
  void addWorkgroups(Tiling tiling);
  bool addSubgroupTiles(Tiling tiling);

  const Workload &workload;
  const ConvShape &shape;
  const Target &target;
  const Request &request;
  Form form;
  Visit visit;
};
} // namespace

Tiling Enumerator::begin() const {
  Tiling tiling = beginTiling(workload);
  // The packed core is for a target with no portable way to multiply halves.
  if (form == Form::Depthwise && workload.elementBits == 16 &&
      !target.packedHalves.empty() && !target.halfArithmetic &&
      !workload.inlinedWindow &&
      (workload.enclosingItems || !workload.input.isPlanar))
    tiling.core = Core::Packed;
  return tiling;
}

bool Enumerator::add(const Tiling &tiling) {
  if (!direct::whyIllegal(workload, form, tiling).empty())
    return false;
  visit(DirectAttr::get(workload.op->getContext(), form, tiling));
  return true;
}

bool Enumerator::addWithinBudgets(Tiling tiling) {
  return fitBudgets(workload, tiling) &&
         canInlineWindow(workload, request, tiling,
                         2 * tiling.tile.getPixels() * tiling.depth) &&
         add(tiling);
}

/// Adds a register tile in each shape of work-group.
void Enumerator::addWorkgroups(Tiling tiling) {
  int64_t vectors = ceilDiv(countOutputs(workload), tiling.tile.channels);
  int64_t steps = shape.getGroupInputs() / tiling.depth;
  for (int64_t channels = 1; channels <= std::min<int64_t>(64, 2 * vectors - 1);
       ++channels) {
    if (!llvm::isPowerOf2_64(channels) && vectors % channels != 0)
      continue;
    for (int64_t sum = 1;
         sum == 1 || (sum <= steps && sum * channels <= kMaxItems); sum *= 2) {
      // Without fast local memory, only a layer with few outputs shares sums.
      if (sum > 1 && !target.staging && shape.getPixels() > 4)
        break;
      // A last step that only some of them have is guarded, and may spill.
      if (target.maxRegisters && tiling.depth > 4 && steps % sum != 0)
        continue;
      tiling.workgroup = {channels, 1, sum};
      int64_t tiles = direct::countPixelBlocks(tiling, shape), previous = 0;
      for (int64_t items : {16, 32, 64, 128, 256}) {
        tiling.workgroup.pixels = std::min(items / (channels * sum), tiles);
        if (std::exchange(previous, tiling.workgroup.pixels) !=
            tiling.workgroup.pixels)
          addWithinBudgets(tiling);
      }
    }
  }
}

/// Returns whether the subgroup core has any candidate.
bool Enumerator::addSubgroupTiles(Tiling tiling) {
  // Fewer channels would idle most lanes, and a lane holds no whole texel.
  if (target.subgroups.empty() || workload.isInteger ||
      shape.getGroupInputs() < 8 || shape.getGroupOutputs() < 8 ||
      shape.getPixels() <= 4 || workload.output.isImage)
    return false;
  bool isFound = false;
  tiling.core = Core::Subgroup;
  tiling.depth = codegen::kSubgroupSize;
  for (int64_t channels : {1, 2})
    for (int64_t columns : {2, 4, 8})
      for (int64_t subgroups : {1, 2, 4}) {
        tiling.tile = {channels, 1, columns};
        tiling.workgroup = {codegen::kSubgroupSize, subgroups, 1};
        isFound |= addWithinBudgets(tiling);
      }
  return isFound;
}

/// The rows and columns of a tile. A fused operation has only the first six.
static constexpr std::pair<int64_t, int64_t> kTilePixels[] = {
    {1, 1}, {1, 2}, {1, 4}, {2, 2}, {2, 4}, {1, 7}, {2, 1}, {4, 1}};

void Enumerator::addAlone() {
  Tiling tiling = begin();
  if (addSubgroupTiles(tiling))
    return;

  SmallVector<codegen::Tile, 32> tiles;
  for (int64_t channels : {4, 8, 16})
    for (auto [rows, columns] : kTilePixels)
      if (channels == 4 || (channels == 8 && tiling.core == Core::Packed) ||
          (channels <= shape.getGroupOutputs() && columns != 7))
        tiles.push_back({channels, rows, columns});
  // Between row-major tensors, vectors can run along the row.
  if (workload.input.isPlanar && workload.output.isPlanar &&
      !workload.input.isImage && !workload.inlinedWindow)
    for (int64_t channels : {1, 2})
      for (int64_t rows : {1, 2, 3, 4})
        for (int64_t columns : {4, 8})
          tiles.push_back({channels, rows, columns});

  for (codegen::Tile tile : tiles) {
    if (tile.rows > shape.height || tile.columns >= 2 * shape.width)
      continue;
    tiling.tile = tile;
    // A deep step keeps many loads in flight, and shares a block's scale.
    for (int64_t depth : {4, 8, 16, 32}) {
      tiling.depth = depth;
      if (depth == 4 ||
          (shape.window.getTaps() == 1 && shape.getGroupInputs() % depth == 0 &&
           tile.getSize() * depth <= 512))
        addWorkgroups(tiling);
    }
  }
}

void Enumerator::addFused() {
  ConvShape boxed = workload.crop(shape);
  int64_t items = workload.enclosingItems;
  Tiling tiling = begin();
  tiling.depth = shape.isPointwise() && shape.getGroupInputs() % 8 == 0 ? 8 : 4;
  for (int64_t channels : {4, 8})
    for (auto [rows, columns] : ArrayRef(kTilePixels).take_front(6)) {
      tiling.tile = {channels, rows, columns};
      if (rows > boxed.height || columns > boxed.width ||
          tiling.tile.getSize() > target.maxAccumulators)
        continue;
      tiling.workgroup = {std::min(ceilDiv(boxed.channels, channels), items), 1,
                          1};
      add(tiling);
      // Few outputs keep the work-group busy only by sharing their sums.
      if (boxed.getPixels() > 1)
        continue;
      for (int64_t sum = 2;
           items % sum == 0 && sum * tiling.depth <= shape.getGroupInputs();
           sum *= 2) {
        tiling.workgroup = {items / sum, 1, sum};
        add(tiling);
      }
    }
}

/// Returns whether the matrix unit is sure to be faster. Only a thin layer, or
/// one whose groups are smaller than its fragments, is worth keeping from it.
static bool suitsMatrixUnit(const Workload &workload) {
  const ConvShape &shape = workload.shape;
  return canUseMatrixUnit(workload) && shape.getPixels() > 4 &&
         std::min(shape.getGroupInputs(), shape.getGroupOutputs()) >= 8 &&
         (shape.groups == 1 || workload.padsGroups ||
          shape.getGroupOutputs() %
                  workload.target->matrixSums.getExtent('n') ==
              0);
}

void DirectAttr::enumerate(const Workload &workload, const Request &request,
                           Visit visit) {
  if (!workload.isProduct() || !workload.producers.empty())
    return;
  const ConvShape &shape = workload.shape;
  Form form = shape.isDepthwise()   ? Form::Depthwise
              : shape.isPointwise() ? Form::Pointwise
                                    : Form::Direct;
  if (request.algorithm == "direct")
    form = Form::Direct;
  else if (request.algorithm == "pointwise")
    form = Form::Pointwise;
  else if (!request.isOpen())
    return;

  Enumerator enumerator(workload, request, form, visit);
  if (workload.enclosingItems) {
    if (!isFusedOnMatrixUnit(workload))
      enumerator.addFused();
  } else if (!request.isOpen() || request.isLastResort ||
             !suitsMatrixUnit(workload)) {
    enumerator.addAlone();
  }
}
