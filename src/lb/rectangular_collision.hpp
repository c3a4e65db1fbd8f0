// Stokes flow on a D3Q19 lattice whose cells are rectangular boxes.
//
// Streaming and bounce-back are those of the cubic lattice, so walls stay on the cell faces, and only the
// collision knows the cells' shape. Along an axis whose edge is r in lattice units, a share t = 1 / (3 r^2)
// of the fluid moves in each step, which makes the pressure isotropic. Momenta and forces count in cells, so
// their components along that axis are the physical ones over r.
//
// The collision is symmetric under positive weights and damps every mode that it does not conserve, so it is
// stable for any shape. For cubes it is the two-relaxation-time collision with the magic number 3/16.
#pragma once

#include "hpp/lb/collision.hpp"

namespace hpp::detail::inline lb {

/// The planes xy, xz and yz hold the diagonal links, in the order of d3q19::velocity().
HPP_HD constexpr int planeOf(int axis, int other) { return axis + other - 1; }

/// The two other axes, in rising order.
HPP_HD constexpr int otherAxis(int axis, int which) { return which < axis ? which : which + 1; }

template <class T>
struct RectangularCollision {
  Vector3<T> moving;        ///< The share t of each axis.
  Vector3<T> axialWeights;  ///< Of the two links along each axis, together.
  Vector3<T> planeWeights;  ///< Of the four diagonal links of each plane, together.
  T shearFactor;            ///< The part of an even mode that a step leaves.
  Vector3<T> normalExcess;  ///< A normal stress's factor less shearFactor, over its mode's norm.
  T ghostFactors[3][2][2];  ///< For the momentum along each axis, between its two odd ghost modes.
};

/// In lattice units. The weights are positive if the mean of the edges to the power -4 is 1 or less.
template <class T>
RectangularCollision<T> makeRectangularCollision(const Vector3<double>& edges, double viscosity);

/// Relaxes and forces the populations. Returns whether they came in physical.
template <class Real, class T>
HPP_HD MaskOf<Real> collide(d3q19::Populations<Real>& f, const RectangularCollision<T>& collision,
                            const Vector3<Real>& force) {
  using math::constant;
  Vector3<Real> axial;  // The sums over the links along each axis,
  Vector3<Real> plane;  // and over those of each plane.
  Vector3<Real> shear;  // By plane.
  Real carried[3][2];   // The momentum along each axis on its diagonals towards each other axis.
  Vector3<Real> momentum;
  HPP_UNROLL
  for (int p = 0; p < 3; ++p) {
    const int first = p / 2;
    const int second = p == 0 ? 1 : 2;
    const int link = 7 + 4 * p;
    plane[p] = (f[link] + f[link + 1]) + (f[link + 2] + f[link + 3]);
    shear[p] = (f[link] + f[link + 1]) - (f[link + 2] + f[link + 3]);
    carried[first][second - 1] = (f[link] - f[link + 1]) + (f[link + 2] - f[link + 3]);
    carried[second][first] = (f[link] - f[link + 1]) - (f[link + 2] - f[link + 3]);
  }
  Real density = f[0];
  HPP_UNROLL
  for (int a = 0; a < 3; ++a) {
    axial[a] = f[2 * a + 1] + f[2 * a + 2];
    momentum[a] = f[2 * a + 1] - f[2 * a + 2] + carried[a][0] + carried[a][1];
    density += axial[a] + plane[a];
  }

  const Real factor(collision.shearFactor);
  Real common = (constant<Real>(1) - factor) * density;
  Vector3<Real> normal;
  HPP_UNROLL
  for (int a = 0; a < 3; ++a) {
    const Real moving = axial[a] + plane[planeOf(a, otherAxis(a, 0))] + plane[planeOf(a, otherAxis(a, 1))];
    normal[a] = Real(collision.normalExcess[a]) * (moving - Real(collision.moving[a]) * density);
    common -= Real(collision.moving[a]) * normal[a];
  }

  // Mass and momentum are closed by subtraction, so that the rounding of the weights does not add up.
  f[0] = density;
  HPP_UNROLL
  for (int a = 0; a < 3; ++a) {
    const Real shares[2] = {Real(collision.moving[otherAxis(a, 0)]), Real(collision.moving[otherAxis(a, 1)])};
    const Real ghosts[2] = {carried[a][0] - shares[0] * momentum[a], carried[a][1] - shares[1] * momentum[a]};
    const Real pushed = momentum[a] + force[a];
    HPP_UNROLL
    for (int k = 0; k < 2; ++k) {
      carried[a][k] = shares[k] * pushed + Real(collision.ghostFactors[a][k][0]) * ghosts[0] +
                      Real(collision.ghostFactors[a][k][1]) * ghosts[1];
    }
    const Real even = factor * axial[a] + Real(collision.axialWeights[a]) * (common + normal[a]);
    const Real odd = pushed - carried[a][0] - carried[a][1];
    f[2 * a + 1] = constant<Real>(0.5) * (even + odd);
    f[2 * a + 2] = constant<Real>(0.5) * (even - odd);
    f[0] -= even;
  }
  HPP_UNROLL
  for (int p = 0; p < 3; ++p) {
    const int first = p / 2;
    const int second = p == 0 ? 1 : 2;
    const int link = 7 + 4 * p;
    const Real even =
        factor * plane[p] + Real(collision.planeWeights[p]) * (common + normal[first] + normal[second]);
    const Real evens[2] = {even + factor * shear[p], even - factor * shear[p]};
    const Real odds[2] = {carried[first][second - 1] + carried[second][first],
                          carried[first][second - 1] - carried[second][first]};
    HPP_UNROLL
    for (int k = 0; k < 2; ++k) {
      f[link + 2 * k] = constant<Real>(0.25) * (evens[k] + odds[k]);
      f[link + 2 * k + 1] = constant<Real>(0.25) * (evens[k] - odds[k]);
    }
    f[0] -= even;
  }
  return d3q19::isPhysical(constant<Real>(1) + density, momentum);
}

}  // namespace hpp::detail::inline lb
