// The Stokes projection of one Fourier mode.
#pragma once

#include "poisson/fused_lines.hpp"
#include "poisson/wave_symbol.hpp"

namespace hpp::detail::inline poisson {

template <class T>
struct ProjectModes {
  WaveSymbol<T> symbol;
  std::int64_t firstRow;  ///< Of this rank's slots along y.
  std::int64_t rows;
  Matrix3<T> toWaveVector;
  T scale;
  bool wantSpin;
  Vector<T, 2>* spectra;

  HPP_HD void operator()(std::int64_t slot) const {
    const Cell& cells = symbol.cells;
    const std::int64_t width = cells[0] / 2 + 1;
    const std::int64_t count = width * rows * cells[2];
    const std::int64_t row = slot / width;
    Vector<Vector<T, 2>, 5> values;
    HPP_UNROLL
    for (int i = 0; i < 5; ++i) values[i] = spectra[i * count + slot];
    project({slot - row * width, firstRow + row % rows, row / rows}, values);
    HPP_UNROLL
    for (int i = 0; i < 5; ++i) spectra[i * count + slot] = values[i];
  }

  HPP_HD void project(const Cell& mode, Vector<Vector<T, 2>, 5>& values) const {
    const Vector3<T> wave = product(toWaveVector, symbol(mode));
    const Vector3<T> n = dot(wave, wave) > 0 ? normalized(wave) : wave;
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
  }
};

/// Whether projectLines() takes lines of this length on the current GPU.
bool canProjectLines(std::int64_t slotsZ);

/// On a GPU and one rank, for spectra that have been transformed only in their planes: the transform along z,
/// the projection and the transform back, in one pass through memory. `roots` holds rootsOfUnity() for z.
template <class T>
void projectLines(Stream stream, const ProjectModes<T>& modes, const Complex<T>* roots);

}  // namespace hpp::detail::inline poisson
