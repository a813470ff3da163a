//===- KernelBuilder.cpp - Builds one kernel ------------------------------===//

#include "convc/Codegen/KernelBuilder.h"

#include "mlir/Analysis/SliceAnalysis.h"
#include "mlir/Dialect/SCF/IR/SCF.h"

using namespace convc;
using namespace convc::codegen;
using namespace mlir;

//===----------------------------------------------------------------------===//
// Val
//===----------------------------------------------------------------------===//

Val Val::operator[](int64_t lane) const {
  return getWidth() == 1 ? *this : builder->get<kernel::LaneOp>(value, lane);
}

Val Val::of(double number) const {
  return builder->constant(number, getType());
}

Val Val::to(Type element) const {
  Type type = kernel::withWidth(element, getWidth());
  if (type == getType())
    return *this;
  if (isFloat() != isa<FloatType>(element))
    return isFloat() ? builder->get<arith::FPToSIOp>(type, value)
                     : builder->get<arith::SIToFPOp>(type, value);
  if (element.getIntOrFloatBitWidth() >
      getElementType().getIntOrFloatBitWidth())
    return isFloat() ? builder->get<arith::ExtFOp>(type, value)
                     : builder->get<arith::ExtSIOp>(type, value);
  return isFloat() ? builder->get<arith::TruncFOp>(type, value)
                   : builder->get<arith::TruncIOp>(type, value);
}

Val Val::named(StringRef name) const {
  Operation *op = value.getDefiningOp();
  if (op && !name.empty() && !isa<NameLoc>(op->getLoc()) &&
      !isa<arith::ConstantOp, scf::ForOp>(op))
    op->setLoc(NameLoc::get(StringAttr::get(op->getContext(), name)));
  return *this;
}

template <typename FloatOp, typename IntOp>
Val Val::combine(Val other) const {
  if (other.getWidth() < getWidth())
    other = builder->splat(other, getWidth());
  return isFloat() ? builder->get<FloatOp>(value, other)
                   : builder->get<IntOp>(value, other);
}

Val Val::operator+(Val other) const {
  return combine<arith::AddFOp, arith::AddIOp>(other);
}
Val Val::operator-(Val other) const {
  return combine<arith::SubFOp, arith::SubIOp>(other);
}
Val Val::operator*(Val other) const {
  return combine<arith::MulFOp, arith::MulIOp>(other);
}
Val Val::operator/(Val other) const {
  return combine<arith::DivFOp, arith::DivSIOp>(other);
}
Val Val::max(Val other) const {
  return combine<arith::MaxNumFOp, arith::MaxSIOp>(other);
}
Val Val::min(Val other) const {
  return combine<arith::MinNumFOp, arith::MinSIOp>(other);
}
Val Val::less(Val other) const {
  return isFloat() ? builder->get<arith::CmpFOp>(arith::CmpFPredicate::OLT,
                                                 value, other)
                   : builder->get<arith::CmpIOp>(arith::CmpIPredicate::slt,
                                                 value, other);
}
Val Val::equals(Val other) const {
  return isFloat() ? builder->get<arith::CmpFOp>(arith::CmpFPredicate::OEQ,
                                                 value, other)
                   : builder->get<arith::CmpIOp>(arith::CmpIPredicate::eq,
                                                 value, other);
}
Val Val::choose(Val then, Val otherwise) const {
  return builder->get<arith::SelectOp>(value, then, otherwise);
}
Val Val::operator*(double number) const {
  return number == 1 ? *this : *this * of(number);
}

//===----------------------------------------------------------------------===//
// The launch
//===----------------------------------------------------------------------===//

KernelBuilder::KernelBuilder(func::FuncOp kernel)
    : kernel(kernel), builder(kernel.getContext()), scopes(1) {
  builder.setInsertionPointToEnd(kernel.addEntryBlock());
  builder.setInsertionPoint(create<func::ReturnOp>());
}

Location KernelBuilder::getName(StringRef name) {
  return NameLoc::get(builder.getStringAttr(name));
}

KernelBuilder::Ids KernelBuilder::launch(int64_t groupCount, int64_t items,
                                         int64_t subgroupSize) {
  groups = groupCount;
  kernel->setAttr(kernel::kWorkgroupSizeAttr, builder.getI64IntegerAttr(items));
  auto id = [&](kernel::Id kind, int64_t count) {
    return symbol(get<kernel::IdOp>(kind).named(stringifyId(kind)), 0,
                  count - 1);
  };
  Index group = id(kernel::Id::Group, groups);
  groupId = group.getAtom();
  if (subgroupSize == 1)
    return {group, id(kernel::Id::Item, items)};
  kernel->setAttr(kernel::kSubgroupsAttr, builder.getUnitAttr());
  Index subgroup = id(kernel::Id::Subgroup, items / subgroupSize);
  lane = id(kernel::Id::Lane, subgroupSize).getAtom();
  return {group, subgroup * subgroupSize + Index(lane)};
}

Value KernelBuilder::addArgument(unsigned position, Type type, StringRef name) {
  Block &body = kernel.front();
  Value argument = body.insertArgument(position, type, getName(name));
  kernel.setType(builder.getFunctionType(body.getArgumentTypes(), {}));
  return argument;
}

Index KernelBuilder::parameter(StringRef name, ArrayRef<int64_t> values,
                               int64_t max) {
  if (max == 0)
    return 0;
  assert(parameterValues.empty() && "a kernel has at most one parameter");
  parameterValues.assign(values);
  return symbol(addArgument(memories.size(), getI32(), name), 0, max);
}

Value KernelBuilder::bind(Value memory, StringRef name, bool write) {
  if (isLocal(memory))
    return memory;
  Value &argument = arguments[{memory, write}];
  if (!argument) {
    argument = addArgument(memories.size(), memory.getType(), name);
    memories.push_back(memory);
  }
  return argument;
}

Value KernelBuilder::declareLocal(int64_t size, Type element, StringRef name) {
  OpBuilder top = OpBuilder::atBlockBegin(&kernel.front());
  auto type =
      kernel::BufferType::get(top.getContext(), size, element, /*local=*/true);
  IntegerAttr place;
  if (nextPlace) {
    place = top.getI64IntegerAttr(*nextPlace);
    *nextPlace += roundUp(type.getBytes(), 16);
  }
  return kernel::LocalOp::create(top, getName(name), type, place, Value());
}

//===----------------------------------------------------------------------===//
// Indices
//===----------------------------------------------------------------------===//

Index KernelBuilder::symbol(Value value, int64_t min, int64_t max) {
  return atoms.getSymbol(value, min, max, static_cast<int>(scopes.size()));
}

Index KernelBuilder::min(const Index &index, int64_t limit, StringRef name) {
  if (index.getMax() <= limit)
    return index;
  Val value = materialize(index);
  Index least = symbol(value.min(materialize(limit)).named(name),
                       std::min(index.getMin(), limit), limit);
  unclamped.try_emplace(least.getAtom(), index);
  return least;
}

SmallVector<Index, 4> KernelBuilder::split(const Index &index,
                                           ArrayRef<int64_t> shape,
                                           ArrayRef<StringRef> names) {
  SmallVector<Index, 4> position = delinearize(index, shape);
  for (auto [coordinate, name] : llvm::zip(position, names))
    if (const Atom *atom = coordinate.getAtom(); atom && atom->name.empty())
      atom->name = name;
  return position;
}

Val KernelBuilder::materialize(const Atom &atom) {
  if (atom.kind == Atom::Symbol)
    return {*this, atom.value};
  // Atoms share their parts, so there are far more paths than atoms.
  Key key = {reinterpret_cast<uintptr_t>(&atom)};
  if (Value found = find(key))
    return Val(*this, found).named(atom.name);
  Val dividend = materialize(atom.dividend);
  bool isQuotient = atom.kind == Atom::Quotient;
  Val result;
  if (!llvm::isPowerOf2_64(atom.divisor)) {
    Val divisor = materialize(atom.divisor);
    result = isQuotient ? get<arith::DivUIOp>(dividend, divisor)
                        : get<arith::RemUIOp>(dividend, divisor);
  } else if (isQuotient) {
    result =
        get<arith::ShRSIOp>(dividend, materialize(llvm::Log2_64(atom.divisor)));
  } else {
    result = get<arith::AndIOp>(dividend, materialize(atom.divisor - 1));
  }
  scopes.back().emplace(std::move(key), result);
  return result.named(atom.name);
}

Val KernelBuilder::materialize(const Index &index) {
  // What changes least comes first and the constant last, so that partial sums
  // leave loops, and neighbouring accesses differ by an immediate offset.
  SmallVector<Index::Term> terms(index.getTerms());
  llvm::stable_sort(terms, [](const Index::Term &a, const Index::Term &b) {
    return a.atom->depth < b.atom->depth;
  });
  Val sum;
  auto add = [&](int64_t factor, function_ref<Val(int64_t)> scaled) {
    if (!sum)
      sum = scaled(factor);
    else
      sum = factor < 0 ? sum - scaled(-factor) : sum + scaled(factor);
  };
  for (const Index::Term &term : terms)
    add(term.factor, [&](int64_t factor) {
      return materialize(*term.atom) * static_cast<double>(factor);
    });
  if (!sum || index.getOffset() != 0)
    add(index.getOffset(), [&](int64_t offset) {
      return constant(static_cast<double>(offset), getI32());
    });
  return sum;
}

Val KernelBuilder::materialize(const Predicate &predicate) {
  if (predicate.getBounds().empty())
    return constant(predicate.isNever() ? 0 : 1, builder.getI1Type());
  Val all;
  for (const Index &bound : predicate.getBounds()) {
    int64_t offset = bound.getOffset();
    bool isUpper = bound.getTerms().front().factor < 0;
    Val value = materialize((bound - offset) * (isUpper ? -1 : 1));
    Val limit = materialize(isUpper ? offset + 1 : -offset);
    Val test = get<arith::CmpIOp>(isUpper ? arith::CmpIPredicate::slt
                                          : arith::CmpIPredicate::sge,
                                  value, limit);
    all = all ? get<arith::AndIOp>(all, test) : test;
  }
  return all;
}

//===----------------------------------------------------------------------===//
// Values
//===----------------------------------------------------------------------===//

Value KernelBuilder::find(const Key &key) const {
  for (const auto &scope : scopes)
    if (auto found = scope.find(key); found != scope.end())
      return found->second;
  return {};
}

/// Records the result of `op`. Packs and lanes fold at once, so that a vector
/// that is taken apart and put together again is the same value.
Val KernelBuilder::remember(Key key, Operation *op) {
  Value value = op->getResult(0);
  SmallVector<OpFoldResult> folded;
  if (isa<kernel::PackOp, kernel::LaneOp>(op) && succeeded(op->fold(folded))) {
    value = cast<Value>(folded.front());
    op->erase();
  }
  scopes.back().emplace(std::move(key), value);
  return {*this, value};
}

Val KernelBuilder::constant(double number, Type type) {
  Type element = getElementTypeOrSelf(type);
  TypedAttr value;
  if (isa<FloatType>(element))
    value = builder.getFloatAttr(element, number);
  else
    value = builder.getIntegerAttr(
        element,
        APInt(element.getIntOrFloatBitWidth(), static_cast<int64_t>(number),
              /*isSigned=*/true, /*implicitTrunc=*/true));
  return splat(get<arith::ConstantOp>(value), kernel::getWidth(type));
}

Val KernelBuilder::pack(ArrayRef<Val> lanes) {
  if (lanes.size() == 1)
    return lanes.front();
  SmallVector<Value> values(lanes);
  return get<kernel::PackOp>(
      kernel::withWidth(lanes.front().getType(), std::ssize(lanes)),
      ValueRange(values));
}

Val KernelBuilder::select(ArrayRef<Predicate> predicates, Val then,
                          Val otherwise) {
  if (!llvm::all_equal(predicates)) {
    Vals lanes;
    for (int64_t i = 0; i < std::ssize(predicates); ++i) {
      Val kept = then[i];
      lanes.push_back(select(predicates[i], kept, otherwise[i]));
    }
    return pack(lanes);
  }
  const Predicate &predicate = predicates.front();
  if (predicate.isAlways() || predicate.isNever())
    return predicate.isAlways() ? then : otherwise;
  return get<arith::SelectOp>(materialize(predicate), then, otherwise);
}

//===----------------------------------------------------------------------===//
// Control
//===----------------------------------------------------------------------===//

void KernelBuilder::buildIn(Block &block, function_ref<void()> body) {
  OpBuilder::InsertionGuard guard(builder);
  builder.setInsertionPointToStart(&block);
  scopes.emplace_back();
  // An earlier iteration of a loop may have stored.
  ++epoch;
  body();
  scopes.pop_back();
}

Vals KernelBuilder::loop(const Index &count, StringRef name,
                         ArrayRef<Val> carried,
                         function_ref<Vals(Index, Vals)> body) {
  if (count.isConstant() && count.getMax() <= 1)
    return count == 1 ? body(0, Vals(carried)) : Vals(carried);
  auto wrap = [&](ValueRange values) {
    Vals wrapped;
    for (Value value : values)
      wrapped.emplace_back(*this, value);
    return wrapped;
  };
  Val zero = materialize(0), end = materialize(count), one = materialize(1);
  auto op = scf::ForOp::create(builder, getName(name), zero, end, one,
                               SmallVector<Value>(carried),
                               [](OpBuilder &, Location, Value, ValueRange) {});
  buildIn(*op.getBody(), [&] {
    Vals next = body(symbol(op.getInductionVar(), 0, count.getMax() - 1),
                     wrap(op.getRegionIterArgs()));
    create<scf::YieldOp>(ValueRange(SmallVector<Value>(ArrayRef(next))));
  });
  return wrap(op.getResults());
}

void KernelBuilder::loop(const Index &count, StringRef name,
                         function_ref<void(Index)> body) {
  loop(count, name, {}, [&](const Index &i, const Vals &) {
    body(i);
    return Vals();
  });
}

void KernelBuilder::when(const Predicate &predicate,
                         function_ref<void()> body) {
  if (predicate.isAlways())
    body();
  else if (!predicate.isNever())
    when(materialize(predicate), body);
}

void KernelBuilder::when(Val condition, function_ref<void()> body) {
  buildIn(*create<scf::IfOp>(condition, /*withElseRegion=*/false).thenBlock(),
          body);
}

void KernelBuilder::predicateAll(Val condition) {
  BackwardSliceOptions options;
  options.inclusive = options.omitBlockArguments = true;
  SetVector<Operation *> slice;
  (void)getBackwardSlice(Value(condition), &slice, options);
  auto branch = create<scf::IfOp>(condition, /*withElseRegion=*/false);
  for (Operation &op : llvm::make_early_inc_range(
           llvm::make_range(kernel.front().begin(), branch->getIterator())))
    if (!slice.contains(&op) && !isa<kernel::LocalOp>(op))
      op.moveBefore(branch.thenYield());
}
