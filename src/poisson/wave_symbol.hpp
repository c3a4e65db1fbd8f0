// The gradient of a Fourier mode on a periodic grid.
#pragma once

#include <vector>

#include "hpp/field/cells.hpp"

namespace hpp::detail::inline poisson {

/// For the slots of x, then y, then z: the factor of a derivative along that axis, and of one along another.
/// With finite differences the values sit on cell corners (the rotated-grid scheme). Zeros are exact.
template <class T>
std::vector<Vector<T, 2>> waveFactors(const Cell& cells, bool finiteDifferences) {
  std::vector<Vector<T, 2>> table;
  for (const std::int64_t size : cells.values) {
    for (std::int64_t k = 0; k < size; ++k) {
      const double half = pi * static_cast<double>(2 * k > size ? k - size : k) / static_cast<double>(size);
      const bool isHighest = 2 * k == size;
      table.push_back(cast<T>(finiteDifferences
                                  ? Vector<double, 2>{std::sin(half), isHighest ? 0 : std::cos(half)}
                                  : Vector<double, 2>{isHighest ? 0 : half, 1}));
    }
  }
  return table;
}

/// Gives the gradient's symbol where a cell's edges are the unit, less a factor that its components share.
template <class T>
struct WaveSymbol {
  Cell cells;
  const Vector<T, 2>* factors;
  Vector3<T> leans;  ///< For each pair of axes, by the third, 1 or -1 picks a diagonal and 0 neither.

  HPP_HD Vector3<T> operator()(const Cell& slot) const {
    const Vector<T, 2> x = factors[slot[0]];
    const Vector<T, 2> y = factors[cells[0] + slot[1]];
    const Vector<T, 2> z = factors[cells[0] + cells[1] + slot[2]];
    const Vector3<T> symbol{x[0] * y[1] * z[1], x[1] * y[0] * z[1], x[1] * y[1] * z[0]};
    return dot(symbol, symbol) > 0 ? symbol : layerNormal(slot);
  }

  /// A wave of an axis's highest frequency (Nyquist's) runs both ways at once, so its symbol has no sign. A
  /// mode without one could not strain, and a soft layer one cell thick would carry load like the solid
  /// around it. The modes that such layers need therefore take the layer's normal, which is an axis or a
  /// diagonal.
  [[nodiscard]] HPP_HD Vector3<T> layerNormal(const Cell& slot) const {
    Vector3<T> normal{};
    int leading = -1;
    HPP_UNROLL
    for (int axis = 0; axis < 3; ++axis) {
      if (slot[axis] == 0) continue;
      normal[axis] = leading < 0           ? 1
                     : leading + axis == 1 ? leans[2]
                     : leading + axis == 2 ? leans[1]
                                           : leans[0];
      if (2 * slot[axis] != cells[axis] || normal[axis] == 0) return {};
      if (leading < 0) leading = axis;
    }
    return normal;
  }
};

}  // namespace hpp::detail::inline poisson
