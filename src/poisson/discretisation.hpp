// What the solver and the real-space operators both know about schemes, walls and stretching.
#pragma once

#include <cmath>
#include <vector>

#include "hpp/poisson/grid.hpp"

namespace hpp::detail::inline poisson {

/// coupling r[j-1] + r[j] + coupling r[j+1] = inner (u[j+1/2] -+ u[j-1/2]) + outer (u[j+3/2] -+ u[j-3/2]),
/// with the minus signs for a derivative on a unit spacing and the plus signs for an interpolation.
struct CompactStencil {
  double coupling;
  double inner;
  double outer;
};

inline CompactStencil derivativeStencil(PoissonScheme scheme) {
  return scheme == PoissonScheme::Fd2 ? CompactStencil{0, 1, 0}
                                      : CompactStencil{9. / 62, 63. / 62, 17. / 186};
}

inline constexpr CompactStencil interpolationStencil{3. / 10, 3. / 4, 1. / 20};

/// The modified wavenumber times the spacing, for a wave that advances by `angle` in each cell.
inline double modifiedWavenumber(PoissonScheme scheme, double angle) {
  const auto [coupling, inner, outer] = derivativeStencil(scheme);
  return 2 * (inner * std::sin(angle / 2) + outer * std::sin(1.5 * angle)) /
         (1 + 2 * coupling * std::cos(angle));
}

/// The factor by which the scheme's interpolation scales that wave.
inline double transferFunction(PoissonScheme scheme, double angle) {
  if (scheme != PoissonScheme::C6i) return 1;
  const auto [coupling, inner, outer] = interpolationStencil;
  return 2 * (inner * std::cos(angle / 2) + outer * std::cos(1.5 * angle)) /
         (1 + 2 * coupling * std::cos(angle));
}

inline bool isMixed(Boundary boundary) {
  return boundary == Boundary::NeumannDirichlet || boundary == Boundary::DirichletNeumann;
}

inline bool isDirichlet(Boundary boundary, Side side) {
  return boundary == Boundary::Dirichlet ||
         boundary == (side == Side::Low ? Boundary::DirichletNeumann : Boundary::NeumannDirichlet);
}

inline bool hasDirichletWall(Boundary boundary) {
  return boundary == Boundary::Dirichlet || isMixed(boundary);
}

inline bool isStretched(const PoissonGrid& grid) { return grid.stretchingOfY.index() != 0; }

/// The slope of the uniform coordinate s with respect to y / length: mean + 2 ripple cos(waves pi s).
struct CosineSlope {
  explicit CosineSlope(const CosineStretching& stretching);
  double operator()(double s) const { return mean + 2 * ripple * std::cos(waves * pi * s); }

  double mean;
  double ripple;
  int waves;
};

/// The mean spacing over the local one, along an axis. A wall has a face; a periodic axis repeats its first.
struct AxisMetric {
  AxisMetric(const PoissonGrid& grid, int axis);

  std::vector<double> atCentres;
  std::vector<double> atFaces;
};

void requireAxis(int axis);
void requireLengths(const Vector3<double>& lengths);
void requireScreening(double screening);

}  // namespace hpp::detail::inline poisson
