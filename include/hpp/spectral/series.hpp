// Truncated Fourier series of real functions. Rank and width are run-time values here;
// database.hpp wraps them in types of fixed size.
#pragma once

#include <complex>
#include <cstdint>
#include <functional>
#include <limits>
#include <span>
#include <vector>

#include "hpp/core/context.hpp"
#include "hpp/core/progress.hpp"
#include "hpp/spectral/axis.hpp"

namespace hpp {

inline constexpr int maxSpectralRank = 8;

/// `width` functions that share their wave vectors:
///     f_p(x) = sum over terms of Re(c_p exp(i sum_a k_a angle_a(x_a))).
/// Wave numbers are signed, and a term stands for its conjugate too, so c is already doubled.
/// T is float or double.
template <class T>
struct FourierSeries {
  std::vector<SpectralAxis> axes;
  int width = 1;
  std::vector<std::int32_t> waves;            ///< [term][axis], dominant terms first.
  std::vector<std::complex<T>> coefficients;  ///< [term][function].
  bool mirrorSets = false;                    ///< See Truncation.

  [[nodiscard]] int rank() const { return static_cast<int>(axes.size()); }
  [[nodiscard]] std::int64_t terms() const { return static_cast<std::int64_t>(coefficients.size()) / width; }
  [[nodiscard]] std::span<const std::int32_t> wave(std::int64_t term) const {
    return {waves.data() + term * rank(), axes.size()};
  }

  /// Throws InputError unless the sizes agree, the values are finite and the waves fit the grid.
  void validate() const;

  /// The leading terms: at most that many, and only whole mirror sets.
  [[nodiscard]] FourierSeries truncated(std::int64_t maxTerms) const;

  bool operator==(const FourierSeries&) const = default;
};

/// The same series in another precision.
template <class To, class From>
FourierSeries<To> cast(const FourierSeries<From>& series) {
  return {series.axes,
          series.width,
          series.waves,
          {series.coefficients.begin(), series.coefficients.end()},
          series.mirrorSets};
}

/// Which terms to keep. Whichever of the count and the tolerance keeps fewer decides.
struct Truncation {
  std::int64_t maxTerms = std::numeric_limits<std::int64_t>::max();

  /// Bounds each function's RMS error at the nodes, as a fraction of its standard deviation.
  double tolerance = 0;

  /// Keeps or drops together the terms whose wave numbers differ only in sign, which preserves any mirror
  /// symmetry of the functions.
  bool mirrorSets = false;

  /// Takes host samples that jump from the end of a periodic axis to its start, as a sawtooth does. They are
  /// otherwise refused, since such an axis is usually a bounded one.
  bool allowsJumps = false;
};

/// Fills `samples`, row-major and in the memory of the context's device, with one of the functions.
template <class T>
using Sampler = std::function<void(int function, T* samples)>;

/// Transforms the functions and keeps the terms of largest energy, summed over the functions after each is
/// scaled by its variance. Nyquist content is split evenly between +n/2 and -n/2.
template <class T>
FourierSeries<T> analyse(const ExecutionContext& context, const std::vector<SpectralAxis>& axes, int width,
                         const Sampler<T>& sampler, const Truncation& truncation,
                         const Progress& progress = {});

/// The same from host samples, indexed [function][node].
template <class T>
FourierSeries<T> analyse(const ExecutionContext& context, const std::vector<SpectralAxis>& axes,
                         std::span<const T> samples, const Truncation& truncation);

/// One series that holds all the functions of several on the same grid, over the union of their waves.
template <class T>
FourierSeries<T> unite(std::span<const FourierSeries<T>> parts);

}  // namespace hpp
