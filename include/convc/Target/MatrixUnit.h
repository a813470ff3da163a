//===- MatrixUnit.h - Which lane holds which element ----------------------===//
//
// A matrix unit adds the product of m x k inputs and k x n weights to m x n
// sums. The lanes of a wave hold each matrix between them. Along k they hold
// 32-bit registers, so one table serves halves and bytes.
//
//===----------------------------------------------------------------------===//

#ifndef CONVC_TARGET_MATRIXUNIT_H
#define CONVC_TARGET_MATRIXUNIT_H

#include "convc/Support/LLVM.h"

#include "llvm/Support/JSON.h"

namespace convc {

/// The digits of a matrix's coordinates, least significant first. In "N2 n4 m8
/// M2", a lane holds 2 neighbours along n, 4 lanes continue that row, 8 rows
/// make up the wave, and each lane holds a second such row. A capital is a
/// digit of the register's number, and a small letter one of the lane's. Lanes
/// that differ only in a digit of `r` repeat each other.
class FragmentLayout {
public:
  /// Returns nothing unless `text` has digits along both `axes`, and no others
  /// but repeats.
  static std::optional<FragmentLayout> parse(StringRef text, StringRef axes);
  const std::string &getText() const { return text; }
  bool operator==(const FragmentLayout &) const = default;
  friend llvm::json::Value toJSON(const FragmentLayout &layout) {
    return layout.text;
  }

  /// These count along `axis`, or without one over the whole matrix.
  int64_t countLanes(char axis = 0) const { return lanes[getIndex(axis)]; }
  int64_t countRegisters(char axis = 0) const {
    return registers[getIndex(axis)];
  }
  int64_t getExtent(char axis) const {
    return countLanes(axis) * countRegisters(axis);
  }

  /// Returns the coordinate along `axis` of what `lane` holds in `reg`.
  template <typename T>
  T locate(char axis, T lane, T reg) const {
    T coordinate = 0;
    int64_t weight = 1;
    for (const Digit &digit : digits) {
      T &number = digit.isLane ? lane : reg;
      if (digit.axis == axis)
        coordinate =
            coordinate + number % digit.extent *
                             std::exchange(weight, weight * digit.extent);
      number = number / digit.extent;
    }
    return coordinate;
  }

  /// Returns which of the lanes, and which of the registers, along `axis` hold
  /// `coordinate`.
  template <typename T>
  std::pair<T, T> findHolder(char axis, T coordinate) const {
    std::array<T, 2> parts = {0, 0};
    std::array<int64_t, 2> weights = {1, 1};
    for (const Digit &digit : digits)
      if (digit.axis == axis) {
        size_t i = digit.isLane ? 0 : 1;
        parts[i] = parts[i] + coordinate % digit.extent * weights[i];
        weights[i] *= digit.extent;
        coordinate = coordinate / digit.extent;
      }
    return {parts[0], parts[1]};
  }

  /// The inverse of `findHolder`.
  template <typename T>
  T getCoordinate(char axis, T holder, T reg) const {
    T coordinate = 0;
    int64_t weight = 1;
    for (const Digit &digit : digits)
      if (digit.axis == axis) {
        T &number = digit.isLane ? holder : reg;
        coordinate = coordinate + number % digit.extent * weight;
        weight *= digit.extent;
        number = number / digit.extent;
      }
    return coordinate;
  }

  /// Returns the place of `lane` among the lanes along `axis`.
  template <typename T>
  T getLaneAlong(char axis, const T &lane) const {
    return findHolder(axis, locate<T>(axis, lane, 0)).first;
  }
  /// Returns the place of `reg` among the registers along `axis`.
  int64_t getRegisterAlong(char axis, int64_t reg) const {
    return findHolder(axis, locate<int64_t>(axis, 0, reg)).second;
  }

private:
  struct Digit {
    char axis;
    bool isLane;
    int64_t extent;
    bool operator==(const Digit &) const = default;
  };

  static constexpr size_t getIndex(char axis) {
    return axis == 'm'   ? 1
           : axis == 'n' ? 2
           : axis == 'k' ? 3
           : axis == 'r' ? 4
                         : 0;
  }

  std::string text;
  SmallVector<Digit, 4> digits;
  /// The products of the digits: of all, and then along m, n, k and r.
  std::array<int64_t, 5> lanes = {1, 1, 1, 1, 1}, registers = lanes;
};

/// Returns whether the three layouts describe one product.
bool fitTogether(const FragmentLayout &sums, const FragmentLayout &inputs,
                 const FragmentLayout &weights);

} // namespace convc

#endif // CONVC_TARGET_MATRIXUNIT_H
