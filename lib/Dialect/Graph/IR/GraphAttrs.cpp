//===- GraphAttrs.cpp - The graph dialect and its attributes --------------===//

#include "convc/Dialect/Graph/IR/Graph.h"

#include "llvm/ADT/TypeSwitch.h"

using namespace convc;
using namespace convc::graph;
using namespace mlir;

FailureOr<SmallVector<int64_t>> graph::parseIntegerList(AsmParser &parser) {
  SmallVector<int64_t> values;
  if (parser.parseCommaSeparatedList(AsmParser::Delimiter::Square, [&] {
        return parser.parseInteger(values.emplace_back());
      }))
    return failure();
  return values;
}

#include "convc/Dialect/Graph/IR/GraphDialect.cpp.inc"
#include "convc/Dialect/Graph/IR/GraphEnums.cpp.inc"

#define GET_ATTRDEF_CLASSES
#include "convc/Dialect/Graph/IR/GraphAttrs.cpp.inc"

void GraphDialect::initialize() {
  addAttributes<
#define GET_ATTRDEF_LIST
#include "convc/Dialect/Graph/IR/GraphAttrs.cpp.inc"
      >();
  addOperations<
#define GET_OP_LIST
#include "convc/Dialect/Graph/IR/GraphOps.cpp.inc"
      >();
}

LogicalResult GraphDialect::verifyOperationAttribute(Operation *op,
                                                     NamedAttribute attribute) {
  StringRef name = attribute.getName();
  Attribute value = attribute.getValue();
  if (name == kTilingAttr && !isa<TilingV1Attr>(value))
    return op->emitError() << "expected " << name
                           << " to be a #graph.tiling, found " << value;
  return success();
}

using EmitError = function_ref<InFlightDiagnostic()>;

//===----------------------------------------------------------------------===//
// ActivationAttr
//===----------------------------------------------------------------------===//

ActivationAttr ActivationAttr::get(MLIRContext *context, Function function,
                                   ArrayRef<float> constants) {
  return get(
      context, function,
      ArrayRef<FloatAttr>(llvm::map_to_vector(constants, [&](float value) {
        return Builder(context).getF32FloatAttr(value);
      })));
}

LogicalResult ActivationAttr::verify(EmitError emitError, Function function,
                                     ArrayRef<FloatAttr> constants) {
  if (constants.size() != countConstants(function))
    return emitError() << stringifyFunction(function) << " takes "
                       << countConstants(function) << " constants, found "
                       << constants.size();
  return success();
}

Attribute ActivationAttr::parse(AsmParser &parser, Type) {
  ActivationAttr attr = parser.parseLess() ? nullptr : parseCall(parser);
  return attr && !parser.parseGreater() ? attr : nullptr;
}

void ActivationAttr::print(AsmPrinter &printer) const {
  printCall(printer << '<');
  printer << '>';
}

ActivationAttr ActivationAttr::parseCall(AsmParser &parser) {
  SMLoc location = parser.getCurrentLocation();
  FailureOr<Function> function = FieldParser<Function>::parse(parser);
  SmallVector<FloatAttr> constants;
  auto parseConstant = [&] {
    APFloat value(0.0F);
    ParseResult result = parser.parseFloat(APFloat::IEEEsingle(), value);
    constants.push_back(
        FloatAttr::get(parser.getBuilder().getF32Type(), value));
    return result;
  };
  if (failed(function) ||
      parser.parseCommaSeparatedList(AsmParser::Delimiter::OptionalParen,
                                     parseConstant))
    return {};
  return parser.getChecked<ActivationAttr>(location, parser.getContext(),
                                           *function, ArrayRef(constants));
}

void ActivationAttr::printCall(AsmPrinter &printer) const {
  printer << stringifyFunction(getFunction());
  if (getConstants().empty())
    return;
  printer << '(';
  llvm::interleaveComma(getConstants(), printer, [&](FloatAttr constant) {
    printer.printFloat(constant.getValue());
  });
  printer << ')';
}

//===----------------------------------------------------------------------===//
// Attributes of weights and memory
//===----------------------------------------------------------------------===//

LogicalResult QuantizationAttr::verify(EmitError emitError, int64_t bits,
                                       int64_t block) {
  if (bits != 4 && bits != 8)
    return emitError() << "expected 4 or 8 bits, found " << bits;
  if (block < 1 || block > kMaxElements)
    return emitError() << "expected a positive block, found " << block;
  return success();
}

LogicalResult MemoryAttr::verify(EmitError emitError, Layout, Storage storage,
                                 Type type) {
  bool fitsTexel = type.isF32() || type.isF16() || type.isSignlessInteger(32);
  if (storage == Storage::Image && !fitsTexel)
    return emitError() << "an image cannot hold " << type;
  if (!fitsTexel && !type.isInteger(8) && !type.isSignlessInteger(64))
    return emitError() << "a buffer cannot hold " << type;
  return success();
}

LogicalResult PackingAttr::verify(EmitError emitError, int64_t block,
                                  int64_t width, int64_t depth, int64_t align,
                                  int64_t kWidth, int64_t nWidth) {
  if (width < 1 || depth < 1 || align < 1 || block < 1 || block % width != 0)
    return emitError() << "expected positive sizes, and a width that divides "
                          "the block";
  if (kWidth < 0 || kWidth > 4 || (kWidth > 0 && depth % (4 * kWidth) != 0))
    return emitError() << "expected a depth of whole fours of registers";
  if (nWidth != 0 && (nWidth != 2 || block % 32 != 0))
    return emitError() << "expected an n_width of 2, in a block of whole 32s";
  return success();
}

// The schedules that these two become check the rest.

LogicalResult ScheduleV1Attr::verify(EmitError emitError, Algorithm,
                                     ArrayRef<int64_t> tile,
                                     ArrayRef<int64_t> workgroup, int64_t,
                                     int64_t, int64_t, int64_t, int64_t, Core,
                                     bool, int64_t, bool) {
  if (tile.size() != 3 || workgroup.size() != 3)
    return emitError() << "expected three sizes in the tile and the workgroup";
  return success();
}

LogicalResult TilingV1Attr::verify(EmitError emitError, ArrayRef<int64_t> box,
                                   int64_t) {
  if (box.size() != 4 || box[1] % 4 != 0)
    return emitError() << "expected a box of four sizes, with channels in "
                          "fours, found "
                       << formatShape(box);
  return success();
}
