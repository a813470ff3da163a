//===- OpenCLC.cpp - The spelling of OpenCL C 1.2 -------------------------===//

#include "OpenCLC.h"

#include "convc/Support/Exact.h"

#include "mlir/Dialect/Math/IR/Math.h"

#include "llvm/ADT/StringExtras.h"
#include "llvm/ADT/StringSwitch.h"
#include "llvm/ADT/TypeSwitch.h"
#include "llvm/Support/FormatVariadic.h"

using namespace convc;
using namespace convc::kernel;
using namespace convc::source;
using namespace mlir;
using llvm::formatv;

/// Returns the function that computes `op`, or an empty string.
static StringRef getFunction(Operation *op) {
  if (isa<arith::DivFOp, math::ExpOp>(op) && isApproximate(op))
    return isa<math::ExpOp>(op) ? "native_exp" : "native_divide";

  return llvm::StringSwitch<StringRef>(op->getName().getStringRef())
      .Cases({"arith.maxnumf", "arith.maximumf"}, "fmax")
      .Cases({"arith.minnumf", "arith.minimumf"}, "fmin")
      .Case("arith.maxsi", "max")
      .Case("arith.minsi", "min")
      .Case("arith.remf", "fmod")
      .Case("math.absf", "fabs")
      .Case("math.powf", "pow")
      .Case("math.roundeven", "rint")
      .Cases({"math.atan2", "math.ceil", "math.cos", "math.exp", "math.expm1",
              "math.floor", "math.fma", "math.log", "math.log1p", "math.rsqrt",
              "math.sin", "math.sqrt", "math.tanh"},
             op->getName().stripDialect())
      .Default("");
}

/// Returns whether kernels/exact.cl computes `op`. A sum needs no help: it
/// could only fuse with a product.
static bool needsExactHelper(Operation *op) {
  return isExact(op) && !isa<arith::AddFOp, arith::SubFOp>(op);
}

static std::string getWidthSuffix(Type type) {
  return getWidth(type) > 1 ? std::to_string(getWidth(type)) : "";
}

static StringRef getScalarName(Type type) {
  if (isa<FloatType>(type))
    return type.isF16() ? "half" : "float";
  if (type.isInteger(8))
    return type.isUnsignedInteger() ? "uchar" : "char";
  return type.isInteger(64) ? "long" : "int";
}

static StringRef getSpace(Value buffer) {
  if (cast<BufferType>(buffer.getType()).getLocal())
    return "local";
  return isConstant(buffer) ? "constant" : "global";
}

namespace {
class OpenCL final : public Language {
public:
  OpenCL(const Target &target, Requirements &needs)
      : target(target), needs(needs) {}

  bool hasOperatorFor(Operation *op) const override {
    return !needsExactHelper(op);
  }

  StringRef getOpaqueZero() const override {
    // A launch has one dimension.
    return target.driverUnrolls ? "" : "(int)get_group_id(1)";
  }

  std::string beginKernel(func::FuncOp kernel,
                          ArrayRef<StringRef> parameters) override;

  std::string getType(Type type) override {
    Type element = getElementTypeOrSelf(type);
    if (element.isF16())
      require("half_arithmetic", "cl_khr_fp16");
    // Comparing vectors gives a vector of ints.
    if (type.isInteger(1))
      return "bool";
    return (getScalarName(element) + getWidthSuffix(type)).str();
  }

  Expression getScalar(TypedAttr value) override;

  Expression getVector(Type type, ArrayRef<Expression> elements) override {
    return {call("(" + getType(type) + ")", elements).text, kUnary};
  }

  Expression convert(const Expression &value, Type to) override {
    if (getWidth(to) > 1)
      return call("convert_" + getType(to), value);
    return {"(" + getType(to) + ")" + value.in(kUnary), kUnary};
  }

  std::string declareMemory(BlockArgument memory, StringRef name) override;
  std::string declareLocal(LocalOp op, StringRef name,
                           ArrayRef<Expression> shift) override;

  std::optional<Expression> getBuiltIn(Operation *op,
                                       ArrayRef<Expression> operands) override;

private:
  void require(const Twine &helper, StringRef feature = "");
  void requireSubgroups();
  void requireDot();
  void requireMatrixUnit();
  void requireWarpgroups();
  void requireProvider(StringRef family, StringRef provider);
  std::optional<Expression> getPackedBuiltIn(Operation *op,
                                             ArrayRef<Expression> operands);
  Expression getWarpgroupBuiltIn(Operation *op, ArrayRef<Expression> operands);
  Expression getBulkBuiltIn(Operation *op, ArrayRef<Expression> operands);
  Expression synchronize(Operation *op, ArrayRef<Expression> operands);

  Expression access(TypedValue<BufferType> buffer, Type held, bool block,
                    ArrayRef<Expression> place, const Expression *stored);

  const Target &target;
  Requirements &needs;
};
} // namespace

void OpenCL::require(const Twine &helper, StringRef feature) {
  needs.helpers.insert(helper.str());
  if (!feature.empty())
    needs.features.insert(feature.str());
}

void OpenCL::requireSubgroups() {
  if (target.subgroups == "khr")
    return require("subgroups_khr", "cl_khr_subgroups");
  if (target.subgroups != "intel")
    return require("subgroups_emulated");
  require("subgroups_intel", "cl_intel_subgroups");
  require("subgroups_intel", "cl_intel_required_subgroup_size");
}

void OpenCL::requireDot() {
  StringRef provider = target.dotProduct;
  require("dot_" + (provider.empty() ? "emulated" : provider),
          llvm::StringSwitch<StringRef>(provider)
              .Case("arm", "cl_arm_integer_dot_product_accumulate_int8")
              .Case("khr", "cl_khr_integer_dot_product")
              .Case("nvidia", "cl_nv_compiler_options")
              .Case("qcom", "cl_qcom_dot_product8")
              .Default(""));
  if (provider == "arm" || provider == "qcom")
    require("dot_check");
}

void OpenCL::requireMatrixUnit() {
  StringRef unit = target.matrixUnit;
  if (unit == "dpas") {
    require("matrix_dpas", "cl_intel_subgroup_matrix_multiply_accumulate");
    require("matrix_dpas", "cl_intel_required_subgroup_size");
  } else if (unit == "mfma" || unit == "wmma") {
    require("half_arithmetic", "cl_khr_fp16");
    require("matrix_amd");
    require("matrix_" + unit, ("amd_" + unit).str());
  } else {
    requireProvider("matrix", unit);
    if (unit == "nvidia")
      require("half_nvidia");
  }
  // Only the default fragments have met their hardware.
  if (!target.loadsMatrices())
    require("matrix_check");
  if (unit != "nvidia" && needs.declarations.empty())
    needs.declarations = declareFragments(target);
}

void OpenCL::requireWarpgroups() {
  require("half_storage");
  requireMatrixUnit();
  requireProvider("warpgroup", target.matrixUnit);
  if (target.matrixUnit == "nvidia")
    needs.features.insert("nvidia_wgmma");
}

/// Requires the file of `family` from `provider`, a field of the target.
void OpenCL::requireProvider(StringRef family, StringRef provider) {
  // NVIDIA's are all of compute capability 8.0, which this feature stands for.
  if (provider == "nvidia")
    require(family + "_nvidia", "nvidia_mma");
  else
    require(family + "_emulated");
}

/// Returns the alignment of a kernel's local arrays. NVIDIA's driver puts a few
/// bytes before them, and its matrix unit reads whole lines of the banks.
static uint64_t getLocalAlignment(func::FuncOp kernel) {
  uint64_t alignment = usesMatrixUnit(kernel) ? 128 : 16;
  // A swizzle is of addresses, and repeats after eight rows.
  kernel.walk([&](WarpgroupMultiplyOp multiply) {
    alignment = std::max({alignment, 8 * multiply.getSwizzle(),
                          8 * multiply.getWeightSwizzle()});
  });
  return alignment;
}

std::string OpenCL::declareLocal(LocalOp op, StringRef name,
                                 ArrayRef<Expression> shift) {
  Type element = op.getType().getElementType();
  if (op.getPlace())
    return formatv("local {0} *{1} = (local {0} *)(pool + {2}{3})",
                   getScalarName(element), name,
                   op.getPlaceAttr().getInt() / 16,
                   shift.empty() ? "" : " + " + shift.front().in(kProduct));
  return formatv("local {0} {1}[{2}] __attribute__((aligned({3})))",
                 getType(element), name, op.getType().getSize(),
                 getLocalAlignment(op->getParentOfType<func::FuncOp>()));
}

/// Returns the parameter through which a persistent kernel reaches `memory`.
/// Other work-groups use what one writes, so only a constant block is
/// `restrict`.
static std::string declareBlock(BlockArgument memory) {
  int64_t binding = getBinding(memory);
  bool written =
      llvm::any_of(memory.getOwner()->getArguments(), [&](BlockArgument other) {
        return getBinding(other) == binding && isWritten(other);
      });
  return formatv(written ? "global int4 *block{0}"
                         : "global const int4 *restrict block{0}",
                 binding);
}

std::string OpenCL::declareMemory(BlockArgument memory, StringRef name) {
  return formatv(
      "global {0}{1} *{2} = (global {0}{1} *)block{3} + {2}_offset",
      isWritten(memory) ? "" : "const ",
      getScalarName(cast<BufferType>(memory.getType()).getElementType()), name,
      getBinding(memory));
}

std::string OpenCL::beginKernel(func::FuncOp kernel,
                                ArrayRef<StringRef> parameters) {
  SmallVector<std::string> declarations;
  std::string setup;
  for (auto [argument, name] :
       llvm::zip_equal(kernel.getArguments(), parameters)) {
    bool written = isWritten(argument);
    if (kernel->hasAttr(kPersistentAttr)) {
      if (!sharesEarlierBinding(argument))
        declarations.push_back(declareBlock(argument));
      declarations.push_back(formatv("uint {0}_offset", name));
    } else if (auto buffer = dyn_cast<BufferType>(argument.getType())) {
      declarations.push_back(
          formatv("{0} {1}{2} *restrict {3}, uint {3}_offset",
                  getSpace(argument), written ? "" : "const ",
                  getScalarName(buffer.getElementType()), name));
      if (isConstant(argument))
        needs.features.insert("constant_weights");
      setup += formatv("  {0} += {0}_offset;\n", name);
    } else if (isa<ImageType>(argument.getType())) {
      require("images", "images");
      declarations.push_back(
          formatv("{0}_only image2d_t {1}", written ? "write" : "read", name));
    } else {
      declarations.push_back(
          formatv("{0} {1}", getType(argument.getType()), name));
    }
  }

  int64_t items = getWorkgroupSize(kernel);
  bool subgroups = kernel->hasAttr(kSubgroupsAttr);
  if (subgroups) {
    requireSubgroups();
    setup += formatv("  SUBGROUP_SETUP({0});\n", items);
  }
  if (int64_t bytes = getPoolBytes(kernel.getBody())) {
    if (bytes > target.localMemoryBytes)
      needs.features.insert("nvidia_large_local");
    setup += formatv("  local int4 pool[{0}] __attribute__((aligned({1})));\n",
                     llvm::divideCeil(bytes, 16), getLocalAlignment(kernel));
  }
  if (usesMatrixUnit(kernel))
    setup += formatv("  MATRIX_SETUP({0});\n", items);
  // An emulation keeps its own list of the copies in flight.
  if (target.asyncCopy == "emulated" &&
      holds<CopyOp, CommitOp, AwaitOp>(*kernel))
    setup += "  COPY_SETUP();\n";
  return formatv("{0}__attribute__((reqd_work_group_size({1}, 1, 1)))\n"
                 "kernel void {2}(\n    {3}) {{\n{4}",
                 subgroups                ? "SUBGROUP_KERNEL "
                 : usesMatrixUnit(kernel) ? "MATRIX_KERNEL "
                                          : "",
                 items, kernel.getSymName(),
                 llvm::join(declarations, ",\n    "), setup);
}

Expression OpenCL::getScalar(TypedAttr value) {
  Type type = value.getType();
  if (type.isInteger(1))
    return {cast<IntegerAttr>(value).getValue().isZero() ? "0" : "1"};
  if (type.isInteger(64)) {
    int64_t number = cast<IntegerAttr>(value).getInt();
    return {number == INT64_MIN ? "LONG_MIN" : std::to_string(number) + "L",
            number < 0 ? kUnary : kPrimary};
  }
  Expression literal = getNumber(value);
  return type.isF16() || type.isInteger(8) ? convert(literal, type) : literal;
}

static Expression getId(Id id) {
  if (id == Id::Group || id == Id::Item)
    return {id == Id::Group ? "get_group_id(0)" : "get_local_id(0)"};
  return {id == Id::Subgroup ? "subgroup_id()" : "subgroup_lane()"};
}

/// Returns the address of `place`, a buffer and an offset.
static Expression getAddress(ArrayRef<Expression> place) {
  return {formatv("{0} + {1}", place[0].text, place[1].in(kProduct)), kSum};
}

/// Returns the `type` at `place`. Only a vector pointer tells a driver that an
/// access is aligned.
static Expression dereference(Value buffer, const Twine &type,
                              ArrayRef<Expression> place) {
  return {formatv("*({0} {1} *)({2})", getSpace(buffer), type.str(),
                  getAddress(place).text),
          kUnary};
}

/// Returns a load from `place`, a buffer and an offset, or a store to it.
Expression OpenCL::access(TypedValue<BufferType> buffer, Type held, bool block,
                          ArrayRef<Expression> place,
                          const Expression *stored) {
  Type element = buffer.getType().getElementType(),
       type = withWidth(element, getWidth(held));
  Expression address = getAddress(place);
  if (element.isF16() && !target.halfArithmetic) {
    require("half_storage");
    if (block)
      address.text += " + " + getId(Id::Lane).text;
    std::string form = (buffer.getType().getLocal() ? "local_half" : "half") +
                       getWidthSuffix(held);
    return stored ? call("store_" + form, {address, *stored})
                  : call("load_" + form, address);
  }

  std::string name = getType(type);
  // A kernel does not give up its portability for this alone.
  if (element.isInteger(8) && getWidth(type) > 4 &&
      getElementTypeOrSelf(held).isInteger(32) &&
      target.matrixUnit == "nvidia" &&
      usesMatrixUnit(buffer.getParentBlock()->getParentOp())) {
    requireProvider("bytes", target.matrixUnit);
    std::string words = "int" + std::to_string(getWidth(type) / 4);
    if (!stored)
      return call("widen_" + name,
                  dereference(buffer, "const " + words, place));
    return {dereference(buffer, words, place).text + " = " +
            call("narrow" + getWidthSuffix(type), *stored).text};
  }
  Expression value;
  if (stored)
    value = type == held ? *stored : convert(*stored, type);
  if (block) {
    if (element.isF16() && target.subgroups == "intel")
      require("subgroups_intel", "cl_intel_subgroups_short");
    if (stored)
      return call("block_store_" + name, {address, value});
    value = call("block_load_" + name, address);
  } else {
    Expression lvalue = {formatv("{0}[{1}]", place[0].text, place[1].text)};
    if (getWidth(type) > 1)
      lvalue = dereference(buffer, (stored ? "" : "const ") + name, place);
    if (stored)
      return {lvalue.text + " = " + value.text};
    value = lvalue;
  }
  return type == held ? value : convert(value, held);
}

static StringRef getImageSuffix(Type texel) {
  Type element = getElementTypeOrSelf(texel);
  if (element.isInteger())
    return "i";
  return element.isF16() ? "h" : "f";
}

std::optional<Expression> OpenCL::getBuiltIn(Operation *op,
                                             ArrayRef<Expression> operands) {
  if (needsExactHelper(op)) {
    require(target.fusedMultiplyAdd ? "exact_fused" : "exact_split");
    require("exact");
    return call("exact_" + op->getName().stripDialect() +
                    getWidthSuffix(op->getResult(0).getType()),
                operands);
  }
  if (isa<mlir::math::ErfOp>(op)) {
    require("erf");
    return call("lanes_erf" + getWidthSuffix(op->getResult(0).getType()),
                operands);
  }
  if (StringRef function = getFunction(op); !function.empty())
    return call(function, operands);
  auto getTexel = [&](size_t first) {
    return call("(int2)", operands.slice(first, 2));
  };
  return llvm::TypeSwitch<Operation *, std::optional<Expression>>(op)
      .Case([&](IdOp id) { return getId(id.getKind()); })
      .Case([&](LoadOp load) {
        return access(load.getBuffer(), load.getType(), load.getBlock(),
                      operands, nullptr);
      })
      .Case([&](StoreOp store) {
        return access(store.getBuffer(), store.getValue().getType(),
                      store.getBlock(), operands.drop_front(), operands.data());
      })
      .Case([&](ImageLoadOp load) {
        return call("read_image" + getImageSuffix(load.getType()),
                    {operands[0], {"zero_outside"}, getTexel(1)});
      })
      .Case([&](ImageStoreOp store) {
        return call("write_image" + getImageSuffix(store.getValue().getType()),
                    {operands[1], getTexel(2), operands[0]});
      })
      .Case<BarrierOp, SignalOp, WaitOp, ClockOp>(
          [&](auto) { return synchronize(op, operands); })
      .Case([&](arith::BitcastOp cast) {
        return call("as_" + getType(cast.getType()), operands);
      })
      .Case(
          [&](IncrementOp) { return call("atomic_inc", getAddress(operands)); })
      .Case([&](ShuffleOp) { return call("subgroup_shuffle", operands); })
      .Case([&](DotOp) {
        requireDot();
        return call("dot4", operands);
      })
      .Case<arith::DivUIOp, arith::RemUIOp>([&](auto) {
        // Unsigned division by a constant needs no correction for the sign.
        return Expression{formatv("(uint){0} {1} {2}", operands[0].in(kUnary),
                                  isa<arith::DivUIOp>(op) ? '/' : '%',
                                  operands[1].in(kUnary)),
                          kProduct};
      })
      .Case<WarpgroupMultiplyOp, WarpgroupFenceOp, PinOp>(
          [&](auto) { return getWarpgroupBuiltIn(op, operands); })
      .Case<ExpectOp, DescribeOp, BulkCopyOp, BoxCopyOp, BulkAwaitOp>(
          [&](auto) { return getBulkBuiltIn(op, operands); })
      .Default([&](Operation *) { return getPackedBuiltIn(op, operands); });
}

Expression OpenCL::synchronize(Operation *op, ArrayRef<Expression> operands) {
  auto barrier = dyn_cast<BarrierOp>(op);
  if (barrier && barrier.getItems() == 0)
    return {barrier.getGlobal()
                ? "barrier(CLK_LOCAL_MEM_FENCE | CLK_GLOBAL_MEM_FENCE)"
                : "barrier(CLK_LOCAL_MEM_FENCE)"};
  requireProvider("counters", target.counters);
  if (barrier)
    return call("barrier_of", Expression{std::to_string(barrier.getItems())});
  if (isa<ClockOp>(op))
    return call("read_clock", {});
  if (auto wait = dyn_cast<WaitOp>(op))
    return call("await_counter",
                {getAddress(operands), {std::to_string(wait.getCount())}});
  return call("signal_counter", getAddress(operands));
}

Expression OpenCL::getWarpgroupBuiltIn(Operation *op,
                                       ArrayRef<Expression> operands) {
  requireWarpgroups();
  if (auto fence = dyn_cast<WarpgroupFenceOp>(op))
    return fence.getKind() == Fence::Await
               ? call("warpgroup_await",
                      Expression{std::to_string(fence.getPending())})
               : call("warpgroup_" + stringifyFence(fence.getKind()), {});
  if (auto pin = dyn_cast<PinOp>(op))
    return call("pin_" + getType(pin.getType()), operands);

  auto multiply = cast<WarpgroupMultiplyOp>(op);
  SmallVector<Expression> arguments = {
      {getScalarName(multiply.getElement()).str()}};
  llvm::append_range(arguments, operands.take_front(op->getNumResults()));
  ArrayRef<Expression> inputs = operands.drop_front(op->getNumResults());
  if (uint64_t swizzle = multiply.getSwizzle())
    arguments.append({{"STAGE"},
                      call("locate_rows",
                           {inputs[0], inputs[1], {std::to_string(swizzle)}})});
  else
    arguments.append(
        {{multiply.getTransposed() ? "TRANSPOSED" : "FRAGMENT"}, inputs[0]});
  SmallVector<Expression> weights(operands.take_back(2));
  weights.append(
      {{std::to_string(multiply.getPitch() *
                       multiply.getWeights().getType().getElementBytes())},
       {std::to_string(multiply.getWeightSwizzle())}});
  arguments.push_back(call("describe", weights));
  return call("multiply_" + Twine(32 * op->getNumResults()), arguments);
}

Expression OpenCL::getBulkBuiltIn(Operation *op,
                                  ArrayRef<Expression> operands) {
  requireWarpgroups();
  requireProvider("bulk", target.matrixUnit);
  SmallVector<Expression> arguments;
  for (size_t i = 0; i < operands.size(); ++i)
    arguments.push_back(isa<BufferType>(op->getOperand(i).getType())
                            ? getAddress(operands.drop_front(i++))
                            : operands[i]);
  auto callWith = [&](StringRef name, ArrayRef<uint64_t> numbers) {
    for (uint64_t number : numbers)
      arguments.push_back({std::to_string(number)});
    return call(name, arguments);
  };
  return llvm::TypeSwitch<Operation *, Expression>(op)
      .Case([&](ExpectOp expect) {
        return callWith("expect_copies", expect.getCopies());
      })
      .Case([&](DescribeOp matrix) {
        uint64_t bytes = matrix.getSource().getType().getElementBytes();
        return callWith("describe_matrix",
                        {matrix.getRows(), matrix.getColumns() * bytes,
                         matrix.getPitch() * bytes, matrix.getBoxRows()});
      })
      .Case([&](BulkCopyOp copy) {
        return callWith("copy_bulk",
                        copy.getSize() *
                            copy.getSource().getType().getElementBytes());
      })
      .Case(
          [&](BoxCopyOp copy) { return callWith("copy_box", copy.getRows()); })
      .Default([&](Operation *) { return callWith("await_bulk", {}); });
}

std::optional<Expression>
OpenCL::getPackedBuiltIn(Operation *op, ArrayRef<Expression> operands) {
  if (isa<PackHalvesOp, UnpackHalvesOp, FmaHalvesOp, LoadMatricesOp, ExchangeOp,
          MultiplyMatricesOp>(op))
    require("half_storage");
  if (isa<LoadMatricesOp, ExchangeOp, MultiplyMatricesOp>(op))
    requireMatrixUnit();
  if (isa<CopyOp, CommitOp, AwaitOp>(op))
    requireProvider("copy", target.asyncCopy);
  return llvm::TypeSwitch<Operation *, std::optional<Expression>>(op)
      .Case([&](LoadPackedOp load) {
        return dereference(load.getBuffer(), "const " + getType(load.getType()),
                           operands);
      })
      .Case([&](PackHalvesOp pack) {
        return call(getElementTypeOrSelf(pack.getValue()).isF32()
                        ? "pack_halves"
                        : "as_int",
                    operands);
      })
      .Case([&](UnpackHalvesOp) { return call("unpack_halves", operands); })
      .Case([&](FmaHalvesOp) {
        requireProvider("packed", target.packedHalves);
        return call("fma_halves", operands);
      })
      .Case([&](LoadMatricesOp load) {
        return call(load.getTransposed() ? "load_transposed" : "load_matrices",
                    getAddress(operands));
      })
      .Case([&](ExchangeOp) { return call("exchange", operands); })
      .Case([&](MultiplyMatricesOp multiply) {
        return call("multiply_" + getScalarName(multiply.getElement()),
                    operands);
      })
      .Case([&](CopyOp) {
        return call("copy_async",
                    {getAddress(operands.drop_front(4)), getAddress(operands),
                     operands[2], operands[3]});
      })
      .Case([&](PrefetchOp) {
        requireProvider("prefetch", target.prefetch);
        return call("prefetch_line", getAddress(operands));
      })
      .Case([&](CommitOp) { return call("commit_copies", {}); })
      .Case([&](AwaitOp await) {
        return call("await_copies",
                    Expression{std::to_string(await.getPending())});
      })
      .Default(std::nullopt);
}

std::unique_ptr<Language> source::createOpenCL(const Target &target,
                                               Requirements &needs) {
  return std::make_unique<OpenCL>(target, needs);
}
