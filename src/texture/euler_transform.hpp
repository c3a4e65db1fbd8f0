// Between harmonic coefficients and grids of Euler angles. With D = d(l, pi / 2),
//   T(l, m, n) = sum over k of D(m, k) D(n, k) exp(i (n phi1 - k Phi + m phi2)),
// so a series of harmonics is a Fourier series in the three angles, and is summed an axis at a time.
#pragma once

#include <functional>

#include "hpp/core/error.hpp"
#include "hpp/texture/odf.hpp"

namespace hpp::detail::inline texture {

/// The order of the crystal's rotation about z. Only its multiples occur as m.
/// Throws InputError unless it hasHarmonics().
inline int foldOf(Lattice lattice) {
  if (!hasHarmonics(lattice))
    throw InputError("harmonics and ODFs need a cubic, hexagonal, tetragonal or orthorhombic crystal");
  return lattice == Lattice::Hcp ? 6 : lattice == Lattice::Orthorhombic ? 2 : 4;
}

/// A factor for each whole frequency; the same on every axis, and even.
using Gain = std::function<double(int)>;

class EulerTransform {
 public:
  EulerTransform(const ExecutionContext& context, Lattice lattice, int order);

  /// Indexed [n + order][k + order][m / fold]. The terms of negative m are conjugates of these, and are
  /// accounted for by taking the real part of the sum.
  using Terms = std::vector<Harmonics::Complex>;

  [[nodiscard]] Terms fourierTerms(const Harmonics& coefficients) const;

  /// Indexed [phi1][Phi][phi2].
  [[nodiscard]] std::vector<double> sum(const Terms& terms, const EulerGrid& grid,
                                        const Gain& gain = {}) const;

  /// The coefficients, with the crystal's symmetry, of masses at the nodes.
  [[nodiscard]] Harmonics analyse(std::span<const double> masses, const EulerGrid& grid,
                                  const Gain& gain) const;

 private:
  [[nodiscard]] std::int64_t place(int n, int k) const {
    return (std::int64_t{n + order_} * (2 * order_ + 1) + k + order_) * rows_;
  }

  ExecutionContext context_;
  Lattice lattice_;
  int order_;
  int fold_;
  int rows_;  ///< The values of m.
};

/// first, first + step, and so on.
std::vector<double> evenlySpaced(double first, double step, int count);

}  // namespace hpp::detail::inline texture
