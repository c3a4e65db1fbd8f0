// Loop bodies over the half spectra of real transforms. A complex value is a pair (real, imaginary).
#pragma once

#include "hpp/core/tensor.hpp"
#include "hpp/spectral/series.hpp"

namespace hpp::detail::inline spectral {

using Wave = Vector<std::int32_t, maxSpectralRank>;

/// The layout of a half spectrum. A "slot" is a place in it, and a "set" is the slots that are kept or
/// dropped together: one with its conjugate, or all the mirror images of one.
struct HalfSpectrum {
  int rank = 0;
  Wave points{};
  bool mirrorSets = false;

  HPP_HD bool isOwnMirror(int axis, int k) const { return k == 0 || 2 * k == points[axis]; }
  HPP_HD int slotExtent(int axis) const { return axis == rank - 1 ? points[axis] / 2 + 1 : points[axis]; }
  HPP_HD int setExtent(int axis) const { return mirrorSets ? points[axis] / 2 + 1 : slotExtent(axis); }

  HPP_HD std::int64_t slotCount() const {
    std::int64_t count = 1;
    for (int axis = 0; axis < rank; ++axis) count *= slotExtent(axis);
    return count;
  }

  HPP_HD std::int64_t setCount() const {
    std::int64_t count = 1;
    for (int axis = 0; axis < rank; ++axis) count *= setExtent(axis);
    return count;
  }

  /// Wraps each wave number; -1 if the wave falls in the half that is not stored.
  HPP_HD std::int64_t slot(const Wave& wave) const {
    std::int64_t index = 0;
    for (int axis = 0; axis < rank; ++axis) {
      int k = wave[axis] % points[axis];
      if (k < 0) k += points[axis];
      if (k >= slotExtent(axis)) return -1;
      index = index * slotExtent(axis) + k;
    }
    return index;
  }

  /// Signed, in (-n/2, n/2].
  HPP_HD Wave waveOfSet(std::int64_t set) const {
    Wave wave{};
    for (int axis = rank - 1; axis >= 0; --axis) {
      const auto k = static_cast<int>(set % setExtent(axis));
      set /= setExtent(axis);
      wave[axis] = k > points[axis] / 2 ? k - points[axis] : k;
    }
    return wave;
  }

  /// Negates the axes whose bits are set.
  HPP_HD Wave mirrored(Wave wave, int axisBits) const {
    for (int axis = 0; axis < rank; ++axis)
      wave[axis] = (axisBits >> axis & 1) != 0 ? -wave[axis] : wave[axis];
    return wave;
  }
};

/// Sums |c|^2 over the whole spectrum but its constant term, in a fixed order, `rowsPerSum` rows at a time.
template <class T>
struct SumVariance {
  static constexpr std::int64_t rowsPerSum = 16;
  HalfSpectrum layout;
  const Vector<T, 2>* spectrum;
  double* sums;

  HPP_HD void operator()(std::int64_t index) const {
    const int last = layout.rank - 1;
    const int length = layout.slotExtent(last);
    const std::int64_t end = math::smaller((index + 1) * rowsPerSum, layout.slotCount() / length);
    double sum = 0;
    for (std::int64_t row = index * rowsPerSum; row < end; ++row) {
      for (int k = row == 0 ? 1 : 0; k < length; ++k) {
        const Vector<double, 2> value = cast<double>(spectrum[row * length + k]);
        sum += (layout.isOwnMirror(last, k) ? 1 : 2) * dot(value, value);
      }
    }
    sums[index] = sum;
  }
};

struct SetEnergy {
  float perSlot;
  std::int32_t slots;  ///< In the whole spectrum; 0 if the set is the conjugate of another.
};

template <class T>
struct MeasureSets {
  HalfSpectrum layout;
  int width;
  const Vector<T, 2>* const* spectra;
  const double* scales;
  SetEnergy* energies;

  HPP_HD void operator()(std::int64_t set) const {
    const Wave wave = layout.waveOfSet(set);
    int leading = 0;  // The last wave number that conjugation changes.
    int mirrorImages = 1;
    for (int axis = 0; axis < layout.rank; ++axis) {
      if (layout.isOwnMirror(axis, wave[axis])) continue;
      leading = wave[axis];
      mirrorImages *= 2;
    }
    const int images = layout.mirrorSets ? 1 << (layout.rank - 1) : 1;
    double energy = 0;
    for (int image = 0; image < images; ++image) {
      const std::int64_t slot = layout.slot(layout.mirrored(wave, image));
      for (int function = 0; function < width; ++function) {
        const Vector<double, 2> value = cast<double>(spectra[function][slot]);
        energy += scales[function] * dot(value, value);
      }
    }
    const int withConjugate = leading == 0 ? 1 : leading > 0 ? 2 : 0;
    energies[set] = {static_cast<float>(energy / images), layout.mirrorSets ? mirrorImages : withConjugate};
  }
};

template <class T>
struct GatherTerms {
  int width;
  const Vector<T, 2>* const* spectra;
  const std::int64_t* slots;
  Vector<T, 2>* coefficients;

  HPP_HD void operator()(std::int64_t index) const {
    coefficients[index] = spectra[index % width][slots[index / width]];
  }
};

/// Gives each slot half of every term and conjugate that lands on it; see SeriesExpander.
template <class T>
struct ScatterTerms {
  int width;
  std::int64_t slotCount;
  const std::int64_t* slots;
  const std::int64_t* offsets;
  const std::int64_t* sources;
  const Vector<T, 2>* coefficients;
  Vector<T, 2>* spectra;

  HPP_HD void operator()(std::int64_t index) const {
    const std::int64_t entry = index / width;
    const std::int64_t function = index % width;
    Vector<T, 2> sum{};
    for (std::int64_t at = offsets[entry]; at < offsets[entry + 1]; ++at) {
      const bool conjugated = sources[at] < 0;
      const Vector<T, 2> value = coefficients[(conjugated ? ~sources[at] : sources[at]) * width + function];
      sum = sum + Vector<T, 2>{value[0], conjugated ? -value[1] : value[1]};
    }
    spectra[function * slotCount + slots[entry]] = T(0.5) * sum;
  }
};

template <class T>
Vector<T, 2>* asPairs(std::complex<T>* values) {
  return reinterpret_cast<Vector<T, 2>*>(values);
}

/// Throws InputError unless the rank, sizes and periods are usable. Returns the number of nodes.
std::int64_t checkedNodeCount(const std::vector<SpectralAxis>& axes);

}  // namespace hpp::detail::inline spectral
