// One step of von Mises flow in an elastic crystal, for the law in hpp/crystal/laws/isotropic.hpp.
#pragma once

#include "hpp/crystal/elasticity.hpp"

namespace hpp {

/// The shape or the volume of an isotropic solid. Its strain in the step is its stress times a fluidity, and
/// has the norm unitStrain (|stress| / strength)^exponent.
template <class Real>
struct FlowChannel {
  Real unitStrain;
  Real strength;
  Real logFluidity = {};
  Real drive = {};  ///< This is |stress| / strength.

  HPP_HD Real logFluidityAt(Real size, Real exponent) const {
    const Real power = math::log(math::larger(size, math::constant<Real>(1e-12)));
    return math::log(unitStrain) - math::log(strength) + (exponent - math::constant<Real>(1)) * power;
  }

  /// A step of Newton's method for the components from First to End, whose elastic strain would be `strain`
  /// with no flow. In logarithms the equation is nearly linear, from elastic loading to steady flow.
  template <int First, int End>
  HPP_HD void improve(const Elasticity<Real>& elasticity, const Symmetric<Real>& strain, Real exponent,
                      Symmetric<Real>& stress) {
    const Real one = math::constant<Real>(1);
    for (int pass = 0; pass < 2; ++pass) {
      const Real fluidity = math::quickExp(logFluidity);
      Real squared = math::constant<Real>(1e-30);
      Real yielding = math::constant<Real>(0);
      HPP_UNROLL
      for (int i = First; i < End; ++i) {
        const Real stiffness = elasticity.diagonal(i) / (one + fluidity * elasticity.diagonal(i));
        stress[i] = stiffness * strain[i];
        squared += stress[i] * stress[i];
        yielding += fluidity * stiffness * stress[i] * stress[i];
      }
      drive = math::sqrt(squared) / strength;
      if (pass == 1) return;
      const Real step =
          (logFluidityAt(drive, exponent) - logFluidity) / (one + (exponent - one) * yielding / squared);
      logFluidity = math::clamped(logFluidity + step, -60, 5);
    }
  }
};

template <class Real>
struct IsotropicSolution {
  Symmetric<Real> plastic;  ///< This is the strain of the flow.
  Symmetric<Real> stress;
  MaskOf<Real> converged;
  int iterations;
};

/// `trial` is the elastic stretch with no flow. The channels come with a guess of their drives. The stiffness
/// off its diagonal, and the strain's second order, are taken from the iteration before.
template <class Real>
HPP_HD IsotropicSolution<Real> solveIsotropic(const Elasticity<Real>& elasticity, const Matrix3<Real>& trial,
                                              Real exponent, bool dilates, int leastIterations,
                                              FlowChannel<Real>& shape, FlowChannel<Real>& volume) {
  constexpr int maxIterations = 60;
  constexpr bool single = sizeof(ScalarOf<Real>) == 4;
  const Real zero = math::constant<Real>(0);
  shape.logFluidity = math::clamped(shape.logFluidityAt(shape.drive, exponent), -60, 5);
  volume.logFluidity = math::clamped(volume.logFluidityAt(volume.drive, exponent), -60, 5);
  IsotropicSolution<Real> solution{filled<Real, 6>(zero), filled<Real, 6>(zero), MaskOf<Real>(false), 0};
  while (math::anyLane(!solution.converged) && solution.iterations++ < maxIterations) {
    const Symmetric<Real> stress = elasticity.template stress<false>(
        greenStrain(relaxedBy(trial, toMatrix(math::constant<Real>(-1) * solution.plastic))));
    Symmetric<Real> strain;
    HPP_UNROLL
    for (int i = 0; i < 6; ++i) strain[i] = stress[i] / elasticity.diagonal(i) + solution.plastic[i];
    Symmetric<Real> next = stress;
    shape.template improve<0, 5>(elasticity, strain, exponent, next);
    if (dilates) volume.template improve<5, 6>(elasticity, strain, exponent, next);
    Symmetric<Real> plastic = math::quickExp(shape.logFluidity) * next;
    plastic[5] = dilates ? math::quickExp(volume.logFluidity) * next[5] : zero;
    solution.plastic = blend(solution.converged, solution.plastic, plastic);
    solution.stress = blend(solution.converged, solution.stress, next);
    // The second term is the rounding of the strain.
    const Real allowed = math::constant<Real>(single ? 1e-5 : 1e-10) *
                             (shape.drive * shape.strength + math::constant<Real>(1e-12)) +
                         math::constant<Real>(single ? 1e-7 : 1e-15) * elasticity.diagonal(5) *
                             hpp::norm(strain + elasticity.eigenstrain);
    const Symmetric<Real> change = next - stress;
    const Real room =
        math::constant<Real>(solution.iterations < leastIterations ? 0 : solution.iterations) * allowed;
    solution.converged = solution.converged || dot(change, change) < room * room;
  }
  return solution;
}

}  // namespace hpp
