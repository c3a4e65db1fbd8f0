// One pass over a point's grains, by a SIMD batch or a warp. `rows` holds their weights, and then their
// state.
#pragma once

#include "crystal/step_error.hpp"
#include "database/sample_laws.hpp"
#include "points/motion.hpp"
#include "points/state.hpp"

namespace hpp::detail::inline points {

/// A weight is read only once, so a warp streams it past the caches, which leaves them to the table.
template <Lanes L, class Real = typename L::Real>
HPP_HD Real weightOf(const L& lanes, const double* weight) {
  if constexpr (std::is_class_v<Real>) {
    return lanes.ifActive(lanes.load(weight));
  } else {
    return lanes.ifActive(static_cast<Real>(lanes.loadWide(weight)));
  }
}

template <class Law>
struct RigidPass {
  using Scalar = typename Law::Scalar;
  static constexpr bool elastic = false;
  Law law;
  HardeningCurve<Scalar> hardening;

  /// Forward Euler, in substeps of which the first takes what is left over. The stress is that of the last
  /// substep's orientations; unless the pass commits, it leaves the step's hardening to the return map. The
  /// state is in double precision and takes increments, so that tiny steps add up.
  template <Lanes L>
  HPP_HD GrainMeans pass(double* rows, int count, const GrainStep& step, bool commits) const {
    using Real = typename L::Real;
    const Real zero = math::constant<Real>(0);
    const int fullSubsteps = static_cast<int>(step.plasticStrain / largestRigidStep);
    const Real firstStrain = math::constant<Real>(step.plasticStrain - fullSubsteps * largestRigidStep);
    const Deviator<Real> direction = cast<Real>(deviatorOf(step.strain));
    [[maybe_unused]] Principal<Real> principal{};
    if constexpr (!Law::usesGuess) principal = diagonalise(direction);
    Deviator<Real> stress = filled<Real, 5>(zero);
    Real meanSlip = zero;
    Real slipFactor = zero;
    for (int first = 0; first < count; first += L::width) {
      const L lanes = L::at(first, count);
      const auto grain = rowsOf(lanes, rows + count, count);
      const Real weight = weightOf(lanes, rows + first);
      const Quaternion<Real> start = grain.template read<4>(CrystalRows::orientation);
      const Real slipBefore = grain[CrystalRows::slip];
      [[maybe_unused]] Deviator<Real> guess;
      if constexpr (Law::usesGuess) guess = grain.template read<5>(CrystalRows::guess);
      Quaternion<Real> change = filled<Real, 4>(zero);
      Real slip = zero;
      CrystalResponse<Real> response;
      for (int substep = 0; substep <= fullSubsteps; ++substep) {
        const Real strain = substep == 0 ? firstStrain : math::constant<Real>(largestRigidStep);
        const Quaternion<Real> orientation = start + change;
        if constexpr (Law::usesGuess) {
          response = law.template respond<Lookup<L>>(orientation, direction, guess);
        } else {
          response = law.template respond<Lookup<L>>(orientation, principal);
        }
        change = change + changeByTurn(orientation, rodriguesOfTurn(-strain * response.spin));
        slip += strain * response.slip;
      }
      stress =
          stress + weight * hardening.strength(commits ? slipBefore + slip : slipBefore) * response.stress;
      meanSlip += weight * (slipBefore + slip);
      slipFactor += weight * response.slip;
      if (!commits) continue;
      if constexpr (Law::usesGuess) grain.write(CrystalRows::guess, guess);
      static_assert(CrystalRows::slip == CrystalRows::orientation + 4);
      grain.add(CrystalRows::orientation, Vector<Real, 5>{change[0], change[1], change[2], change[3], slip});
    }
    GrainMeans means{{}, L::total(meanSlip), L::total(slipFactor), 0};
    for (int i = 0; i < 5; ++i) means.stress[i] = L::total(stress[i]);
    return means;
  }
};

template <bool Plain>
struct ElasticPass {
  using Scalar = double;
  static constexpr bool elastic = true;
  CrystalRows places;
  ElasticFlow<double> flow;

  /// Substeps grow from a short one, which resolves a yield or a reversal, and the last takes what is left.
  /// Unlike halving on an error estimate, that keeps the stress continuous in the strain, as a host's Newton
  /// iteration needs. In a relaxation they are also short in time.
  template <Lanes L>
  HPP_HD GrainMeans pass(double* rows, int count, const GrainStep& step, bool commits) const {
    using Real = typename L::Real;
    const Real zero = math::constant<Real>(0);
    constexpr double growth = 1.12;
    const int systems = flow.systemCount();
    const double length = hpp::norm(deviatorOf(step.strain)) + 1e-30;
    Symmetric<Real> stress = filled<Real, 6>(zero);
    Real meanSlip = zero;
    Real meanPower = zero;
    for (int first = 0; first < count; first += L::width) {
      const L lanes = L::at(first, count);
      const auto grain = rowsOf(lanes, rows + count, count);
      const Real weight = weightOf(lanes, rows + first);
      ElasticState<Real> state;
      readCrystal(grain, places, flow, state);

      double substep = step.firstSubstep;
      double relaxing = step.relaxation.first * length;
      Real power = zero;
      for (double left = length; left > 0; substep *= growth, relaxing *= step.relaxation.growth) {
        const double taken =
            math::smaller(math::smaller(substep, double{largestElasticStep}), math::smaller(relaxing, left));
        left -= taken;
        const Matrix3<double> a = smallExponential(toMatrix(taken / length * step.strain), 6);
        Real drives[maxSlipSystems];
        for (int s = 0; s < systems; ++s) drives[s] = state.drive[s];
        const double time = taken / length * step.time;
        const ElasticStep<Real> result = flow.template update<Plain>(state, castMatrix<Real>(a), Real(time),
                                                                     Real(step.temperature), drives);
        stress[0] = math::where(result.converged, stress[0], math::constant<Real>(NAN));
        power = Real(1 / math::larger(time, 1e-30)) * result.work;
      }
      stress = stress +
               weight * flow.template kirchhoffStress<Plain>(state.orientation, state.stretch, state.ambient);
      meanSlip += weight * state.slip;
      meanPower += weight * power;
      if (commits) writeCrystal(grain, places, flow, state);
    }
    GrainMeans means{{}, L::total(meanSlip), 0, L::total(meanPower)};
    for (int i = 0; i < 6; ++i) means.stress[i] = L::total(stress[i]);
    return means;
  }
};

using TablePass = RigidPass<DatabaseLaw<TableReader<float>>>;

template <InstructionSet Set, class Grains>
GrainMeans passOnHost(const Grains& grains, double* rows, int count, const GrainStep& step, bool commits);

#define HPP_FOR_EACH_GRAINS(macro)    \
  macro(TablePass);                   \
  macro(RigidPass<ExactLaw<float>>);  \
  macro(RigidPass<ExactLaw<double>>); \
  macro(ElasticPass<true>);           \
  macro(ElasticPass<false>)

}  // namespace hpp::detail::inline points
