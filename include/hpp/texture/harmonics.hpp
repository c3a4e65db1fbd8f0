// Generalised spherical harmonics in Bunge's convention (docs/analysis.md):
//   T(l, m, n) = exp(i m phi2) i^(m - n) d(l, m, n, Phi) exp(i n phi1),   ODF = sum of C(l, m, n) T(l, m, n).
// m belongs to the crystal and n to the sample. The ODF is in multiples of random, so C(0, 0, 0) = 1.
#pragma once

#include <complex>

#include "hpp/core/context.hpp"
#include "hpp/crystal/lattice.hpp"
#include "hpp/texture/texture.hpp"

namespace hpp {

/// The series rest on twofold axes along x, y and z.
constexpr bool hasHarmonics(Lattice lattice) {
  return lattice != Lattice::Trigonal && lattice < Lattice::Monoclinic;
}

/// Wigner's small d at one angle, a degree at a time. Risbo's recurrence is stable at any degree.
class WignerMatrix {
 public:
  /// Starts at degree 0.
  explicit WignerMatrix(double angle);

  void raiseDegree();

  [[nodiscard]] int degree() const { return twice_ / 2; }

  /// For m and n from -degree() to degree().
  [[nodiscard]] double operator()(int m, int n) const {
    return values_[(m + degree() + 1) * std::size_t(twice_ + 3) + n + degree() + 1];
  }

 private:
  void raiseByHalf();

  double cosine_;  ///< Of half the angle.
  double sine_;
  int twice_ = 0;               ///< Twice the degree.
  std::vector<double> values_;  ///< With a border of zeros.
};

/// A complex number for each l from 0 to the order, and m and n from -l to l.
class Harmonics {
 public:
  using Complex = std::complex<double>;

  /// The coefficients of a random texture. Throws InputError if the order is negative or cannot fit in
  /// memory.
  explicit Harmonics(int order);

  [[nodiscard]] int order() const { return order_; }
  Complex& operator()(int l, int m, int n) { return values_[place(l, m, n)]; }
  const Complex& operator()(int l, int m, int n) const { return values_[place(l, m, n)]; }

  /// Those of one degree, by rows of m.
  [[nodiscard]] std::span<Complex> ofDegree(int l) { return {&(*this)(l, -l, -l), &(*this)(l, l, l) + 1}; }
  [[nodiscard]] std::span<const Complex> ofDegree(int l) const {
    return {&(*this)(l, -l, -l), &(*this)(l, l, l) + 1};
  }

  /// What a degree adds to the mean square of the ODF.
  [[nodiscard]] double power(int l) const;

  /// Without the higher degrees, or with zeros for them.
  [[nodiscard]] Harmonics withOrder(int order) const;

  /// Averaged over the crystal's rotations.
  [[nodiscard]] Harmonics withSymmetry(Lattice lattice) const;

  /// Averaged over half turns about the sample's x, y and z.
  [[nodiscard]] Harmonics orthotropic() const;

  /// Blurred by a Gaussian whose standard deviation about each axis is `width` radians.
  [[nodiscard]] Harmonics smoothed(double width) const;

  /// The order beyond which smoothed() leaves less than 0.04% of a coefficient.
  static int orderFor(double width);

 private:
  static std::int64_t place(std::int64_t l, int m, int n) {
    return l * (4 * l * l - 1) / 3 + (m + l) * (2 * l + 1) + n + l;
  }

  int order_;
  std::vector<Complex> values_;
};

/// The functions T themselves at one orientation.
Harmonics harmonicFunctions(int order, const Quaternion<double>& orientation);

/// A texture's coefficients, with the crystal's symmetry. Each is within 1e-6 (2 l + 1) of the direct sum
/// over the grains, and the arithmetic for a grain does not grow with the order.
Harmonics harmonicCoefficients(const ExecutionContext& context, const Texture& texture, Lattice lattice,
                               int order);

/// How many independent functions of the crystal's symmetry a degree has, for each n.
int symmetricHarmonicCount(Lattice lattice, int l);

struct HarmonicSample {
  Texture texture;

  /// The RMS difference, up to the order given, between the ODF that was sampled and the one asked for, as a
  /// share of the latter's RMS. It is large if no ODF without negative values has those coefficients.
  double misfit;
};

/// Independent grains of equal weight. A truncated series dips below zero, so they are drawn from the ODF of
/// least texture index that is nowhere negative and has the same coefficients. Throws InputError unless these
/// are of a real ODF with a mean of 1 and the crystal's symmetry.
HarmonicSample sampleHarmonics(const ExecutionContext& context, const Harmonics& coefficients,
                               Lattice lattice, std::int64_t count, std::uint64_t seed);

}  // namespace hpp
