// The Stokes projection of one Fourier mode.
#pragma once

#include "hpp/field/cells.hpp"

namespace hpp::detail::inline poisson {

template <class T>
struct ProjectModes {
  Cell cells;
  std::int64_t firstRow;  ///< Of this rank's slots along y.
  std::int64_t rows;
  const Vector<T, 2>* halfAngles;
  Vector3<T> leans;
  Matrix3<T> toWaveVector;
  T scale;
  bool wantSpin;
  Vector<T, 2>* spectra;

  /// The normal of the layers that need a mode, if each of its frequencies is 0 or the highest.
  [[nodiscard]] HPP_HD Vector3<T> diagonal(const Vector3<Vector<T, 2>>& angles) const {
    Vector3<T> normal{};
    for (int axis = 0, leading = -1; axis < 3; ++axis) {
      if (angles[axis][0] == 0) continue;
      normal[axis] = leading < 0 ? 1 : leans[3 - leading - axis];
      if (angles[axis][1] != 0 || normal[axis] == 0) return {};
      if (leading < 0) leading = axis;
    }
    return normal;
  }

  HPP_HD void operator()(std::int64_t slot) const {
    const std::int64_t width = cells[0] / 2 + 1;
    const std::int64_t count = width * rows * cells[2];
    const std::int64_t row = slot / width;
    const Vector<T, 2> x = halfAngles[slot - row * width];
    const Vector<T, 2> y = halfAngles[cells[0] + firstRow + row % rows];
    const Vector<T, 2> z = halfAngles[cells[0] + cells[1] + row / rows];
    Vector3<T> symbol{x[0] * y[1] * z[1], x[1] * y[0] * z[1], x[1] * y[1] * z[0]};
    // The tables hold exact zeros, so this finds the mean and the modes that corners cannot see, and no
    // other.
    if (dot(symbol, symbol) == 0) symbol = diagonal({{x, y, z}});
    const Vector3<T> wave = product(toWaveVector, symbol);
    const Vector3<T> n = dot(wave, wave) > 0 ? normalized(wave) : wave;
    Vector<Vector<T, 2>, 5> values;
    HPP_UNROLL
    for (int i = 0; i < 5; ++i) values[i] = spectra[i * count + slot];
    HPP_UNROLL
    for (int part = 0; part < 2; ++part) {
      const Vector3<T> traction =
          product(toMatrix(Deviator<T>{values[0][part], values[1][part], values[2][part], values[3][part],
                                       values[4][part]}),
                  n);
      const Vector3<T> velocity = 2 * scale * (traction - dot(traction, n) * n);
      const Matrix3<T> gradient{{velocity[0] * n, velocity[1] * n, velocity[2] * n}};
      const Vector3<T> spin = axialVector(gradient);
      const Deviator<T> result =
          wantSpin ? Deviator<T>{spin[0], spin[1], spin[2], 0, 0} : toDeviator(gradient);
      HPP_UNROLL
      for (int i = 0; i < 5; ++i) values[i][part] = result[i];
    }
    HPP_UNROLL
    for (int i = 0; i < 5; ++i) spectra[i * count + slot] = values[i];
  }
};

}  // namespace hpp::detail::inline poisson
