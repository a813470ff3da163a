//===- Fragments.cpp - A matrix unit's layouts, as tables in OpenCL C -----===//

#include "OpenCLC.h"

#include "llvm/ADT/StringExtras.h"
#include "llvm/Support/FormatVariadic.h"

using namespace convc;
using llvm::formatv;

/// Declares, for each register of each lane, its place in a row-major matrix
/// with `axes`. Repeats of the matrix follow each other.
static std::string declarePlaces(StringRef name, const FragmentLayout &layout,
                                 StringRef axes) {
  SmallVector<std::string> rows;
  for (int64_t lane : llvm::seq(layout.countLanes())) {
    SmallVector<std::string> places;
    for (int64_t reg : llvm::seq(layout.countRegisters())) {
      int64_t place = layout.locate('r', lane, reg);
      for (char axis : axes)
        place = place * layout.getExtent(axis) + layout.locate(axis, lane, reg);
      places.push_back(std::to_string(place));
    }
    rows.push_back("{" + llvm::join(places, ", ") + "}");
  }
  return formatv("#define {0}_REGISTERS {1}\n#define {0}_PLACES {2}\n"
                 "constant short {3}_places[][{1}] = {{{4}};\n",
                 name.upper(), layout.countRegisters(),
                 layout.getExtent(axes[0]) * layout.getExtent(axes[1]), name,
                 llvm::join(rows, ", "));
}

std::string source::declareFragments(const Target &target) {
  const FragmentLayout &sums = target.matrixSums, &inputs = target.matrixInputs,
                       &weights = target.matrixWeights;
  std::string text = formatv(
      "// Which element of each matrix a lane holds in each register.\n"
      "#define MATRIX_LANES {0}\n#define MATRIX_N {1}\n#define MATRIX_K {2}\n"
      "typedef float{3} FloatSums;\ntypedef int{3} IntSums;\n"
      "typedef int{4} Inputs;\ntypedef int{5} Weights;\n",
      sums.countLanes(), sums.getExtent('n'), inputs.getExtent('k'),
      sums.countRegisters(), inputs.countRegisters(), weights.countRegisters());
  return text + declarePlaces("sum", sums, "mn") +
         declarePlaces("input", inputs, "mk") +
         declarePlaces("weight", weights, "nk") + "\n";
}
