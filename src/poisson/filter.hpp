// A compact derivative or interpolation along one axis, from centres to faces or back.
//
// A line and its images in the walls make an endless periodic one. On that, the inverse of the scheme's
// tridiagonal matrix is a sum of two geometric series, one from each side, so no boundary needs its own
// elimination: each series starts far enough outside the line for its start to be lost in rounding.
#pragma once

#include "hpp/field/accessor.hpp"

namespace hpp::detail::inline poisson {

/// Runs over the output's cells if `decay` is 0, and otherwise over its lines, with index 0 along the axis.
template <class T>
struct FilterLine {
  FieldAccessor<const T> input;
  FieldAccessor<T> output;
  int axis;
  int cells;
  int outputSize;
  bool toFaces;
  bool periodic;
  Vector<T, 2> imageSigns;  ///< Of the input, in the low and the high wall.

  Vector<T, 2> weights;  ///< Of the nearest and the next inputs above an output.
  T signBelow;           ///< -1 for a derivative.
  T decay;               ///< The ratio of each series.
  int runUp;
  const T* scales;  ///< One for each output along the axis; may be null.
  bool accumulate;

  [[nodiscard]] HPP_HD T inputAt(const T* line, int j) const {
    T sign = 1;
    const int last = toFaces || periodic ? cells - 1 : cells;
    while (j < 0 || j > last) {
      if (periodic) {
        j += j < 0 ? cells : -cells;
      } else {
        sign *= j < 0 ? imageSigns[0] : imageSigns[1];
        j = (j < 0 ? 0 : 2 * cells) - j - (toFaces ? 1 : 0);
      }
    }
    return sign * line[j * input.strides[axis]];
  }

  [[nodiscard]] HPP_HD T stencilAt(const T* line, int j) const {
    const int above = toFaces ? j : j + 1;
    const T nearest = weights[0] * (inputAt(line, above) + signBelow * inputAt(line, above - 1));
    if (weights[1] == 0) return nearest;
    return nearest + weights[1] * (inputAt(line, above + 1) + signBelow * inputAt(line, above - 2));
  }

  HPP_HD void write(T* line, int j, T value, bool add) const {
    T& target = line[j * output.strides[axis]];
    if (scales != nullptr) value *= scales[j];
    target = add ? target + value : value;
  }

  HPP_HD void operator()(const Cell& cell) const {
    const auto place = static_cast<int>(axis == 0 ? cell[0] : axis == 1 ? cell[1] : cell[2]);
    const T* from = input.origin + (input.offset(cell) - place * input.strides[axis]);
    T* to = output.origin + (output.offset(cell) - place * output.strides[axis]);
    if (decay == 0) return write(to, place, stencilAt(from, place), accumulate);
    T series = 0;
    for (int j = -runUp; j < outputSize; ++j) {
      series = stencilAt(from, j) + decay * series;
      if (j >= 0) write(to, j, series, accumulate);
    }
    series = 0;
    for (int j = outputSize - 1 + runUp; j >= 0; --j) {
      series = decay * (stencilAt(from, j + 1) + series);
      if (j < outputSize) write(to, j, series, true);
    }
  }
};

template <class T>
struct ScaleValues {
  FieldAccessor<const T> input;
  FieldAccessor<T> output;
  T factor;

  HPP_HD void operator()(const Cell& cell) const { output(cell) = factor * input(cell); }
};

}  // namespace hpp::detail::inline poisson
