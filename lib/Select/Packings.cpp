//===- Packings.cpp - The weights that a plan already holds ---------------===//

#include "convc/Select/Packings.h"

#include "convc/Support/Diagnostics.h"

using namespace convc;
using namespace convc::schedule;
using namespace convc::selection;
using namespace mlir;

static constexpr StringLiteral kPackingsAttr = "convc.packings";
static constexpr int64_t kPackingFields = 6;

std::optional<Packings> Packings::of(func::FuncOp model) {
  auto entries = model->getAttrOfType<ArrayAttr>(kPackingsAttr);
  if (!entries)
    return std::nullopt;
  Packings packings;
  for (size_t i = 1; i < entries.size(); i += 2) {
    auto layer = dyn_cast<StringAttr>(entries[i - 1]);
    auto form = dyn_cast<DenseI64ArrayAttr>(entries[i]);
    if (layer && form && form.size() >= kPackingFields && form[0] > 0)
      packings.known.emplace(layer.str(), form.asArrayRef());
  }
  return packings;
}

void Packings::attachTo(func::FuncOp model) const {
  Builder b(model.getContext());
  SmallVector<Attribute> entries;
  for (const auto &[layer, form] : known)
    entries.append({b.getStringAttr(layer), b.getDenseI64ArrayAttr(form)});
  model->setAttr(kPackingsAttr, b.getArrayAttr(entries));
}

static Shape getForm(graph::PackingAttr packing,
                     const OperandLayouts &layouts) {
  Shape form = {packing.getBlock(), packing.getWidth(),  packing.getDepth(),
                packing.getAlign(), packing.getKWidth(), packing.getNWidth()};
  form.append(layouts.rewrite);
  return form;
}

static bool canRead(graph::PackingAttr held, graph::PackingAttr wanted,
                    OperandLayouts::Freedom freedom) {
  auto [least, most] = std::minmax({held.getBlock(), wanted.getBlock()});
  return freedom != OperandLayouts::Exact && most % least == 0 &&
         held.getWidth() == wanted.getWidth() &&
         held.getAlign() == wanted.getAlign() &&
         held.getKWidth() == wanted.getKWidth() &&
         (freedom == OperandLayouts::OtherDepths ||
          (held.getDepth() == wanted.getDepth() &&
           held.getNWidth() == wanted.getNWidth()));
}

Shape Packings::getKey(const OperandLayouts &layouts) {
  Shape key = {layouts.freedom};
  for (auto [_, packing] : layouts.weights)
    key.append(getForm(packing, layouts));
  return key;
}

graph::PackingAttr Packings::find(Operation *product, graph::PackingAttr wanted,
                                  const OperandLayouts &layouts) const {
  graph::PackingAttr found;
  for (const auto &[_, form] : llvm::make_range(
           known.equal_range(describeLocation(product->getLoc())))) {
    if (ArrayRef(form).drop_front(kPackingFields) != ArrayRef(layouts.rewrite))
      continue;
    auto held = graph::PackingAttr::get(wanted.getContext(), form[0], form[1],
                                        form[2], form[3], form[4], form[5]);
    if (held == wanted)
      return held;
    if (canRead(held, wanted, layouts.freedom))
      found = held;
  }
  return found;
}

double Packings::countExtraBytes(const OperandLayouts &layouts,
                                 const Workload &workload) const {
  double extra = 0;
  for (auto [product, packing] : layouts.weights) {
    auto producer =
        std::ranges::find(workload.producers, product, &Workload::op);
    const Workload &own =
        producer == workload.producers.end() ? workload : *producer;
    if (!own.hasConstantWeights || find(product, packing, layouts))
      continue;
    bool isFirst = !known.contains(describeLocation(product->getLoc()));
    // Only a plan in f16 promises to be small.
    double copies = !isFirst                ? layouts.growth
                    : own.elementBits == 16 ? layouts.growth - 1
                                            : 0;
    extra += copies * real(own.countWeightBytes());
  }
  return extra;
}

void Packings::add(const OperandLayouts &layouts) {
  for (auto [product, packing] : layouts.weights) {
    graph::PackingAttr held = find(product, packing, layouts);
    if (!held)
      known.emplace(describeLocation(product->getLoc()),
                    getForm(packing, layouts));
    else if (held != packing)
      product->setAttr(kSharedPackingAttr, held);
  }
}
