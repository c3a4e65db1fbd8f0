// The orientation distribution function, in multiples of random, and the texture index.
#pragma once

#include "hpp/texture/harmonics.hpp"

namespace hpp {

/// Every combination of these Bunge angles, in radians.
struct EulerGrid {
  std::vector<double> phi1;
  std::vector<double> tilt;
  std::vector<double> phi2;
};

/// The sum of the series at each node, indexed [phi1][Phi][phi2]. The coefficients must have the crystal's
/// symmetry, and usually are smoothed(). One value in a list of the grid gives a section.
std::vector<double> odfOnGrid(const ExecutionContext& context, const Harmonics& coefficients, Lattice lattice,
                              const EulerGrid& grid);

/// The same at scattered orientations.
std::vector<double> odfAt(const ExecutionContext& context, const Harmonics& coefficients, Lattice lattice,
                          std::span<const Quaternion<double>> orientations);

/// The mean square of the ODF, up to the order of its coefficients: 1 for a random texture.
struct TextureIndex {
  /// Of the population that the grains were drawn from. It leaves out each grain's pairing with itself, and
  /// so does not grow as the sample shrinks. NaN if one grain has all the weight.
  double unbiased = 0;
  double standardError = 0;  ///< Of `unbiased`; on the high side for a texture that is nearly random.

  /// Of the series as it stands. It is the one to use if the orientations are a grid and not a sample.
  double ofSeries = 0;

  double effectiveGrains = 0;                 ///< 1 over the sum of the squared weights.
  std::vector<double> unbiasedByDegree = {};  ///< These sum to `unbiased`.
};

/// `coefficients` are the texture's own from harmonicCoefficients(), of any order.
TextureIndex textureIndex(const ExecutionContext& context, const Texture& texture, Lattice lattice,
                          const Harmonics& coefficients);

}  // namespace hpp
