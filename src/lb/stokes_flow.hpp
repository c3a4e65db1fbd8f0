// Sets a fluid up to find the steady Stokes flow through pores, in cells of any rectangular shape. A cell's
// `edges` are in lattice units.
#pragma once

#include "hpp/lb/permeability.hpp"

namespace hpp::detail::inline lb {

/// Of the pores that carry a flow. Trivially copyable.
struct PoreMeasures {
  Cell cells{};
  std::array<bool, 3> percolates{};
  double porosity = 0;
  Vector3<double> walls{};  ///< The faces to solid across each axis, for each pore cell.
};

/// Throws InputError if there is no solid.
PoreMeasures measurePores(const PoreSpace& pores);

/// The permeability does not depend on the viscosity, but the time to reach it does: momentum crosses a pore
/// sooner in a viscous fluid, and pressure crosses the sample sooner in a thin one. This balances the two,
/// for a flow along the axis, in lattice units.
double quickestViscosity(const PoreMeasures& pores, int axis, const Vector3<double>& edges = {1, 1, 1});

template <class T>
struct RectangularCells {
  /// Sets the parameters for Stokes flow with the collision of rectangular_collision.hpp, which lasts until
  /// the next setParameters(). The force counts in cells, as do the fluid's momenta then. The fluid must be
  /// in lattice units, with walls at rest and no particles, and its checkpoints do not hold the cells' shape.
  static void use(Fluid<T>& fluid, const Vector3<double>& edges, double viscosity,
                  const Vector3<double>& force);
};

}  // namespace hpp::detail::inline lb
