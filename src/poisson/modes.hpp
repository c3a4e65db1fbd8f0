// The eigenvalues of the discrete Laplacian, as one dimensionless table for each axis.
#pragma once

#include <vector>

#include "poisson/layout.hpp"

namespace hpp::detail::inline poisson {

template <class T>
struct alignas(2 * sizeof(T)) Complex {
  T re;
  T im;
};

/// Tallies of a mode's three axes, chosen so that their sum tells the null space by integer index alone.
namespace tallies {
inline constexpr int ordinary = 0;
inline constexpr int constant = 1;
inline constexpr int unseen = 4;   ///< Alternates from cell to cell, so that interpolation loses it.
inline constexpr int absent = 16;  ///< Stored, but not part of the series.
}  // namespace tallies

template <class T>
struct Mode {
  T wavenumberSquared;  ///< Times the spacing squared.
  T transferSquared;
  T tally;  ///< A whole number. As an int among the reals it would keep loops from vectorising.
};

/// A slot and its mirror. On a periodic axis both have the same eigenvalue.
template <class T>
struct alignas(16) ModePair {
  Complex<T> twiddle;  ///< exp(-i pi k / 2 n)
  Mode<T> members[2];
};

template <class T>
std::vector<ModePair<T>> modePairs(const AxisOrder& order, PoissonScheme scheme);

/// All that changes with lengths and screening. The equation is divided by its largest coefficient, so that
/// the kernels see numbers near 1 in any units.
template <class T>
struct Coefficients {
  Vector3<T> inverseSpacingSquared;
  T screening;
  T factor;  ///< Multiplies f: the sign, that division, and the FFT's normalisation.

  /// The sums of tallies that make a mode null. These are for no screening; with it, both are `absent`.
  T nullFrom = 2 * tallies::unseen;
  T nullAt = 3 * tallies::constant;

  bool operator==(const Coefficients&) const = default;

  /// An eigenvalue is derivative * K^2 + rest * T^2 + screening, with K and T those of one axis.
  struct Terms {
    T derivative;
    T rest;
  };

  /// Takes the modes of the other two axes, in cyclic order.
  [[nodiscard]] HPP_HD Terms termsAlong(int axis, const Mode<T>& next, const Mode<T>& last) const {
    return {inverseSpacingSquared[axis] * next.transferSquared * last.transferSquared,
            inverseSpacingSquared[(axis + 1) % 3] * next.wavenumberSquared * last.transferSquared +
                inverseSpacingSquared[(axis + 2) % 3] * last.wavenumberSquared * next.transferSquared};
  }

  /// Whether the coefficient of u is set to zero, for the sum of a mode's tallies.
  [[nodiscard]] HPP_HD bool drops(T tally) const { return (tally >= nullFrom) | (tally == nullAt); }
};

/// Throws InputError if a coefficient is beyond the range of T.
template <class T>
Coefficients<T> scaledCoefficients(const PoissonGrid& grid, double screening, double transformSize);

/// What the kernels of the spectral stage work on.
template <class T>
struct Spectrum {
  T* values;
  SpectrumShare share;
  Vector3<const ModePair<T>*> modes;
  Vector3<bool> walled;
};

}  // namespace hpp::detail::inline poisson
