//===- Words.cpp - Halves and bytes, moved as their bits ------------------===//

#include "convc/Codegen/View.h"

using namespace convc;
using namespace convc::codegen;

Val codegen::makeWord(KernelBuilder &b, double value, Type element) {
  assert((value == 0 || element.isInteger()) && "only codes have a zero point");
  uint32_t byte = static_cast<uint8_t>(static_cast<int64_t>(value));
  return b.constant(static_cast<int32_t>(byte * 0x01010101U), b.getI32());
}

std::optional<Address> View::find(ArrayRef<Coords> lanes, Type element,
                                  double fill, const Predicate &guard) const {
  SmallVector<Access, 4> accesses;
  for (const Coords &at : lanes)
    accesses.push_back({at, guard && getBounds(at, /*write=*/false)});
  if (getPadding().value_or(fill) != fill)
    return std::nullopt;
  return locate(accesses, element);
}

Val View::loadWord(ArrayRef<Coords> lanes, Type element, double fill) const {
  std::optional<Address> run = find(lanes, element, fill);
  if (!run) {
    Type type = element.isInteger() ? b.getOpBuilder().getI8Type() : b.getF32();
    return b.get<kernel::ToWordOp>(load(lanes, type, {}, fill));
  }
  if (run->guard.isNever())
    return makeWord(b, fill, element);
  // Neighbouring words share the widest load around them.
  int64_t each = std::ssize(lanes), words = 4;
  while (cast<kernel::BufferType>(run->buffer.getType()).getSize() %
                 (words * each) !=
             0 ||
         !run->offset.getRemainder(words * each))
    words /= 2;
  int64_t before = run->offset.getRemainder(words * each).value_or(0);
  Value buffer = b.bind(run->buffer, run->name, /*write=*/false);
  Val first = b.materialize(run->offset - before);
  Val guard = run->guard.isAlways() ? Val() : b.materialize(run->guard);
  Val word = b.get<kernel::LoadWordsOp>(kernel::withWidth(b.getI32(), words),
                                        buffer, first, guard)
                 .named(run->name)[before / each];
  return fill == 0 ? word
                   : b.select(run->guard, word, makeWord(b, fill, element));
}

std::optional<std::pair<Address, Address>>
codegen::findCopy(const View &source, ArrayRef<Coords> from,
                  const Predicate &guard, const View &target,
                  ArrayRef<Coords> to, Type element) {
  std::optional<Address> read =
      source.find(from, element, source.getPadding().value_or(0), guard);
  std::optional<Address> written =
      target.find(to, element, target.getPadding().value_or(0));
  if (from.size() * element.getIntOrFloatBitWidth() != 128 || !read ||
      read->isLocal() || !written || !written->isLocal())
    return std::nullopt;
  return std::pair(*read, *written);
}

void codegen::startCopy(KernelBuilder &b, const Address &from,
                        const Address &to, double fill) {
  Value source = b.bind(from.buffer, from.name, /*write=*/false);
  b.when(to.guard, [&] {
    Val first = b.materialize(from.offset), guard = b.materialize(from.guard);
    Val padding = makeWord(
        b, fill, cast<kernel::BufferType>(source.getType()).getElementType());
    b.create<kernel::CopyOp>(source, first, guard, padding, to.buffer,
                             b.materialize(to.offset));
  });
}
