// Loop bodies on the Fourier modes of a periodic displacement. A mode's wave is its unit wave vector in the
// undeformed grid, times sqrt 2 where it also stands for its conjugate, so that plain sums are means over
// cells. A mode's amplitude is that of the displacement's gradient.
#pragma once

#include "voxel/array_loops.hpp"

namespace hpp::detail::inline voxel {

/// Arrays of modes are [component][mode][real, imaginary].
template <int N, class T>
HPP_HD Vector<T, N> readMode(const T* array, std::int64_t modes, std::int64_t mode, int part) {
  return readCell<N>(array, 2 * modes, 2 * mode + part);
}

/// The spectra of the gradient's nine components.
template <class T>
struct ExpandModes {
  std::int64_t modes;
  const T* waves;
  const T* amplitudes;
  Matrix3<T> mean;
  bool holdsMean;  ///< Whether mode 0 is the constant one.
  T* spectra;

  HPP_HD void operator()(std::int64_t mode) const {
    Vector3<T> wave = readCell<3>(waves, modes, mode);
    if (dot(wave, wave) > T(1.5)) wave = T(0.5) * wave;
    const Vector3<T> real = readMode<3>(amplitudes, modes, mode, 0);
    const Vector3<T> imaginary = readMode<3>(amplitudes, modes, mode, 1);
    HPP_UNROLL
    for (int at = 0; at < 9; ++at) {
      T* target = spectra + 2 * (at * modes + mode);
      target[0] = mode == 0 && holdsMean ? mean[at / 3][at % 3] : real[at / 3] * wave[at % 3];
      target[1] = imaginary[at / 3] * wave[at % 3];
    }
  }
};

/// The forces that a stress puts on the modes, and its mode 0.
template <class T>
struct ContractModes {
  std::int64_t modes;
  const T* waves;
  const T* spectra;
  T scale;
  T* forces;
  T* mean;

  HPP_HD void operator()(std::int64_t mode) const {
    const Vector3<T> wave = scale * readCell<3>(waves, modes, mode);
    Vector<Vector3<T>, 2> force;
    HPP_UNROLL
    for (int part = 0; part < 2; ++part) {
      HPP_UNROLL
      for (int i = 0; i < 3; ++i)
        force[part][i] = dot(readMode<3>(spectra + 6 * i * modes, modes, mode, part), wave);
    }
    HPP_UNROLL
    for (int part = 0; part < 2; ++part) writeCell(forces, 2 * modes, 2 * mode + part, force[part]);
    if (mode == 0) writeCell(mean, 1, 0, scale * readMode<9>(spectra, modes, 0, 0));
  }
};

/// The amplitudes that forces give in a uniform, isotropic solid of the present mean shape.
template <class T>
struct PreconditionModes {
  std::int64_t modes;
  const T* waves;
  const T* forces;
  Matrix3<T> toDeformed;  ///< The inverse transpose of the mean F.
  T shearCompliance;      ///< 1 / mu.
  T axialCompliance;      ///< 1 / (lambda + 2 mu).
  T* amplitudes;

  HPP_HD void operator()(std::int64_t mode) const {
    const Vector3<T> wave = readCell<3>(waves, modes, mode);
    const Vector3<T> deformed = product(toDeformed, wave);
    const T reciprocal = dot(wave, wave) > 0 ? 1 / dot(deformed, deformed) : 0;
    const T stretch = dot(wave, wave) * reciprocal;
    HPP_UNROLL
    for (int part = 0; part < 2; ++part) {
      const Vector3<T> force = readMode<3>(forces, modes, mode, part);
      const Vector3<T> axial = reciprocal * dot(force, deformed) * deformed;
      writeCell(amplitudes, 2 * modes, 2 * mode + part,
                stretch * (shearCompliance * (force - axial) + axialCompliance * axial));
    }
  }
};

/// Voids carry no stress.
template <class T>
struct ClearCells {
  const std::int64_t* cells;
  std::int64_t cellCount;
  T* field;

  HPP_HD void operator()(std::int64_t index) const {
    writeCell(field, cellCount, cells[index], Vector<T, 9>{});
  }
};

}  // namespace hpp::detail::inline voxel
