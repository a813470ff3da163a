//===- KernelBuilder.h - Builds one kernel --------------------------------===//
//
// A thin layer over OpBuilder, so that a schedule reads like the kernel that it
// makes. Numbers are `Val`s, which are operations at once. Coordinates are
// `Index`es, which stay symbolic until `materialize`.
//
//===----------------------------------------------------------------------===//

#ifndef CONVC_CODEGEN_KERNELBUILDER_H
#define CONVC_CODEGEN_KERNELBUILDER_H

#include "convc/Codegen/Index.h"
#include "convc/Dialect/Kernel/IR/Kernel.h"

#include "mlir/Dialect/Arith/IR/Arith.h"
#include "mlir/Dialect/Func/IR/FuncOps.h"

#include <map>

namespace convc::codegen {

class KernelBuilder;

/// A scalar or a vector in a kernel. Its operators serve floats and integers,
/// and repeat a scalar on the right across a vector.
class Val {
public:
  Val() = default;
  Val(KernelBuilder &builder, Value value) : builder(&builder), value(value) {}

  operator Value() const { return value; }
  explicit operator bool() const { return static_cast<bool>(value); }
  bool operator==(const Val &other) const { return value == other.value; }
  Type getType() const { return value.getType(); }
  Type getElementType() const { return mlir::getElementTypeOrSelf(value); }
  int64_t getWidth() const { return kernel::getWidth(getType()); }
  bool isFloat() const { return isa<mlir::FloatType>(getElementType()); }

  /// Returns one lane. A scalar is all of its lanes.
  Val operator[](int64_t lane) const;
  /// Returns `number` with this value's type.
  Val of(double number) const;
  /// Converts each lane to `element`. Integers are signed.
  Val to(Type element) const;
  /// Names the variable that holds this value, unless it has a name.
  Val named(StringRef name) const;

  Val operator+(Val other) const;
  Val operator-(Val other) const;
  Val operator*(Val other) const;
  Val operator/(Val other) const;
  Val operator*(double number) const;
  Val max(Val other) const;
  Val min(Val other) const;
  /// These give conditions, which `choose` takes.
  Val less(Val other) const;
  Val equals(Val other) const;
  Val choose(Val then, Val otherwise) const;

private:
  template <typename FloatOp, typename IntOp>
  Val combine(Val other) const;

  KernelBuilder *builder = nullptr;
  Value value;
};

using Vals = SmallVector<Val>;

/// Fills an empty kernel function. An operation without effects is created
/// once, however often it is asked for, so a schedule may unroll freely.
class KernelBuilder {
public:
  explicit KernelBuilder(mlir::func::FuncOp kernel);

  OpBuilder &getOpBuilder() { return builder; }
  Type getF32() { return builder.getF32Type(); }
  Type getI32() { return builder.getI32Type(); }

  //===--------------------------------------------------------------------===//
  // The launch
  //===--------------------------------------------------------------------===//

  /// A work-group, and a work-item within it.
  struct Ids {
    Index group, item;
  };
  /// Sets the size of the launch. With a `subgroupSize`, `item` counts through
  /// whole subgroups, and accesses across one become block operations.
  Ids launch(int64_t groups, int64_t items, int64_t subgroupSize = 1);
  /// Returns a parameter up to `max`. The kernel is launched once for each of
  /// `values`.
  Index parameter(StringRef name, ArrayRef<int64_t> values, int64_t max);
  /// Returns the argument through which the kernel reads, or writes, one of the
  /// plan's memories. A local array is returned as it is.
  Value bind(Value memory, StringRef name, bool write);
  /// Returns a new local array of `size` elements.
  Value declareLocal(int64_t size, Type element, StringRef name);
  /// Lays the next local arrays end to end in the pool, from byte `place`.
  void placeLocals(int64_t place) { nextPlace = place; }

  /// What the dispatches need, once the kernel is built. The memories are the
  /// plan's, in the order of the arguments.
  int64_t getGroups() const { return groups; }
  ArrayRef<Value> getMemories() const { return memories; }
  ArrayRef<int64_t> getParameterValues() const { return parameterValues; }
  /// The position in the subgroup, or null.
  const Atom *getLane() const { return lane; }
  /// The number of the work-group, or null if there is only one.
  const Atom *getGroup() const { return groupId; }
  /// Returns the index that `min` made `atom` of, or null.
  const Index *findUnclamped(const Atom *atom) const {
    auto found = unclamped.find(atom);
    return found == unclamped.end() ? nullptr : &found->second;
  }

  //===--------------------------------------------------------------------===//
  // Indices
  //===--------------------------------------------------------------------===//

  /// Returns an `i32` that the caller knows to be from `min` to `max`.
  Index symbol(Value value, int64_t min, int64_t max);
  /// Returns the lesser of the two, in a variable called `name` if it needs
  /// one.
  Index min(const Index &index, int64_t limit, StringRef name);
  /// Returns the coordinates of `index` in `shape`, and names them.
  SmallVector<Index, 4> split(const Index &index, ArrayRef<int64_t> shape,
                              ArrayRef<StringRef> names);
  /// Compute an index as an `i32`, and a predicate as an `i1`.
  Val materialize(const Index &index);
  Val materialize(const Predicate &predicate);
  /// Returns the optional guard of a load: null if `predicate` always holds.
  Val getGuard(const Predicate &predicate) {
    return predicate.isAlways() ? Val() : materialize(predicate);
  }

  //===--------------------------------------------------------------------===//
  // Values
  //===--------------------------------------------------------------------===//

  /// Returns `number` in every lane of `type`.
  Val constant(double number, Type type);
  /// Returns a vector of `lanes`, or the only one.
  Val pack(ArrayRef<Val> lanes);
  Val splat(Val scalar, int64_t width) { return pack(Vals(width, scalar)); }
  /// Chooses by one predicate, or by one for each lane.
  Val select(ArrayRef<Predicate> predicates, Val then, Val otherwise);

  /// Returns the result of an `Op`, which is created unless an equal one is in
  /// scope. A barrier or a store puts loads of local memory out of scope.
  template <typename Op, typename... Args>
  Val get(Args... args) {
    Key key = {reinterpret_cast<uintptr_t>(
                   mlir::TypeID::get<Op>().getAsOpaquePointer()),
               getEpoch(args...)};
    (append(key, args), ...);
    if (Value found = find(key))
      return {*this, found};
    return remember(std::move(key), create<Op>(args...));
  }

  /// Creates an `Op` that may have effects.
  template <typename Op, typename... Args>
  Op create(Args... args) {
    if constexpr (llvm::is_one_of<Op, kernel::StoreOp, kernel::BarrierOp,
                                  kernel::AwaitOp, kernel::BulkAwaitOp,
                                  kernel::IncrementOp>::value)
      ++epoch;
    return Op::create(builder, builder.getUnknownLoc(), unwrap(args)...);
  }

  //===--------------------------------------------------------------------===//
  // Control
  //===--------------------------------------------------------------------===//

  /// Runs `body(i, carried)` for `i` below `count`. It returns what the next
  /// iteration carries, and the last one's is the result.
  Vals loop(const Index &count, StringRef name, ArrayRef<Val> carried,
            function_ref<Vals(Index, Vals)> body);
  /// The same loop, carrying nothing.
  void loop(const Index &count, StringRef name, function_ref<void(Index)> body);
  /// Runs `body`, which must hold no barrier, where `predicate` holds.
  void when(const Predicate &predicate, function_ref<void()> body);
  void when(Val condition, function_ref<void()> body);
  /// Makes all that the finished kernel does depend on `condition`, which must
  /// be the same throughout a work-group.
  void predicateAll(Val condition);
  void barrier() { create<kernel::BarrierOp>(); }

private:
  /// An operation's kind and arguments, as `get` compares them.
  using Key = SmallVector<uintptr_t, 8>;

  static Value unwrap(Val value) { return value; }
  template <typename T>
  static T unwrap(T value) {
    return value;
  }
  template <typename T>
  static void append(Key &key, T arg) {
    if constexpr (std::is_integral_v<T> || std::is_enum_v<T>)
      key.push_back(static_cast<uintptr_t>(arg));
    else if constexpr (std::is_same_v<T, ValueRange>)
      llvm::for_each(arg, [&](Value value) { append(key, value); });
    else
      key.push_back(
          reinterpret_cast<uintptr_t>(unwrap(arg).getAsOpaquePointer()));
  }
  template <typename... Args>
  uintptr_t getEpoch(Args... args) const {
    return (isLocal(unwrap(args)) || ...) ? epoch : 0;
  }
  template <typename T>
  static bool isLocal(T arg) {
    if constexpr (std::is_same_v<T, Value>)
      return arg && arg.template getDefiningOp<kernel::LocalOp>();
    return false;
  }

  Value find(const Key &key) const;
  Val remember(Key key, Operation *op);
  Val materialize(const Atom &atom);
  void buildIn(Block &block, function_ref<void()> body);
  Location getName(StringRef name);
  Value addArgument(unsigned position, Type type, StringRef name);

  mlir::func::FuncOp kernel;
  OpBuilder builder;
  AtomPool atoms;
  /// The values that dominate the insertion point, by enclosing region.
  SmallVector<std::map<Key, Value>> scopes;
  /// Advances wherever local memory may have changed. It is part of the key of
  /// each operation on a local array.
  uintptr_t epoch = 1;

  int64_t groups = 0;
  std::optional<int64_t> nextPlace;
  const Atom *groupId = nullptr, *lane = nullptr;
  DenseMap<const Atom *, Index> unclamped;
  SmallVector<Value> memories;
  /// By memory, and by whether it is written.
  DenseMap<std::pair<Value, unsigned>, Value> arguments;
  SmallVector<int64_t> parameterValues;
};

} // namespace convc::codegen

#endif // CONVC_CODEGEN_KERNELBUILDER_H
