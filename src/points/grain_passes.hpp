// One pass over a point's grains. A Team is a SIMD batch or a warp: it walks the grains, reads and writes
// their rows, and totals a value over its lanes.
#pragma once

#include "crystal/step_error.hpp"
#include "database/sample_laws.hpp"
#include "hpp/crystal/hardening.hpp"
#include "points/motion.hpp"
#include "points/state.hpp"

namespace hpp::detail::inline points {

template <int N, class Team>
HPP_HD Vector<typename Team::Real, N> readGrain(const Team& team, int firstRow) {
  Vector<typename Team::Real, N> values;
  HPP_UNROLL
  for (int i = 0; i < N; ++i) values[i] = team.read(firstRow + i);
  return values;
}

template <class Team, int N>
HPP_HD void writeGrain(const Team& team, int firstRow, const Vector<typename Team::Real, N>& values) {
  HPP_UNROLL
  for (int i = 0; i < N; ++i) team.write(firstRow + i, values[i]);
}

template <class Law>
struct RigidGrains {
  using Scalar = typename Law::Scalar;
  static constexpr bool elastic = false;
  Law law;
  VoceLaw<Scalar> hardening;

  /// Forward Euler, in substeps of which the first takes what is left over. The stress is that of the last
  /// substep's orientations; unless the pass commits, it leaves the step's hardening to the return map. The
  /// state is in double precision and takes increments, so that tiny steps add up.
  template <class Team>
  HPP_HD GrainMeans pass(Team team, const GrainStep& step, bool commits) const {
    using Real = typename Team::Real;
    const Real zero = math::constant<Real>(0);
    const int fullSubsteps = static_cast<int>(step.plasticStrain / largestRigidStep);
    const Real firstStrain = math::constant<Real>(step.plasticStrain - fullSubsteps * largestRigidStep);
    const Deviator<Real> direction = cast<Real>(deviatorOf(step.strain));
    [[maybe_unused]] Principal<Real> principal{};
    if constexpr (!Law::usesGuess) principal = diagonalise(direction);
    Deviator<Real> stress = filled<Real, 5>(zero);
    Real meanSlip = zero;
    Real slipFactor = zero;
    for (; team.hasGrains(); team.next()) {
      const Quaternion<Real> start = readGrain<4>(team, GrainRow::orientation);
      const Real slipBefore = team.read(GrainRow::slip);
      const Real weight = team.weight();
      [[maybe_unused]] Deviator<Real> guess;
      if constexpr (Law::usesGuess) guess = readGrain<5>(team, GrainRow::guess);
      Quaternion<Real> change = filled<Real, 4>(zero);
      Real slip = zero;
      CrystalResponse<Real> response;
      for (int substep = 0; substep <= fullSubsteps; ++substep) {
        const Real strain = substep == 0 ? firstStrain : math::constant<Real>(largestRigidStep);
        const Quaternion<Real> orientation = start + change;
        if constexpr (Law::usesGuess) {
          response = law.template respond<typename Team::Lanes>(orientation, direction, guess);
        } else {
          response = law.template respond<typename Team::Lanes>(orientation, principal);
        }
        const Vector3<Real> half = math::constant<Real>(-0.5) * strain * response.spin;
        change = change + compose({math::constant<Real>(-0.5) * dot(half, half), half[0], half[1], half[2]},
                                  orientation);
        slip += strain * response.slip;
      }
      stress =
          stress + weight * hardening.resistance(commits ? slipBefore + slip : slipBefore) * response.stress;
      meanSlip += weight * (slipBefore + slip);
      slipFactor += weight * response.slip;
      if (!commits) continue;
      if constexpr (Law::usesGuess) writeGrain(team, GrainRow::guess, guess);
      static_assert(GrainRow::slip == GrainRow::orientation + 4);
      team.add(GrainRow::orientation, {change[0], change[1], change[2], change[3], slip});
    }
    GrainMeans means{{}, team.total(meanSlip), team.total(slipFactor), 0};
    for (int i = 0; i < 5; ++i) means.stress[i] = team.total(stress[i]);
    return means;
  }
};

struct ElasticGrains {
  using Scalar = double;
  static constexpr bool elastic = true;
  ElasticFlow<double> flow;

  /// Substeps grow from a short one, which resolves a yield or a reversal, and the last takes what is left.
  /// Unlike halving on an error estimate, that keeps the stress continuous in the strain, as a host's Newton
  /// iteration needs. In a relaxation they are also short in time.
  template <class Team>
  HPP_HD GrainMeans pass(Team team, const GrainStep& step, bool commits) const {
    using Real = typename Team::Real;
    const Real zero = math::constant<Real>(0);
    constexpr double growth = 1.12;
    const int systems = flow.systemCount();
    const double length = hpp::norm(deviatorOf(step.strain)) + 1e-30;
    Symmetric<Real> stress = filled<Real, 6>(zero);
    Real meanSlip = zero;
    Real meanPower = zero;
    for (; team.hasGrains(); team.next()) {
      ElasticState<Real> state;
      state.orientation = readGrain<4>(team, GrainRow::orientation);
      state.slip = team.read(GrainRow::slip);
      for (int i = 0; i < 3; ++i) state.stretch[i] = readGrain<3>(team, GrainRow::stretch + 3 * i);
      for (int s = 0, row = GrainRow::systems; s < systems; ++s, ++row) {
        state.resistance[s] = team.read(row);
        state.drive[s] = team.read(row + systems);
        if (flow.hasBackStress()) state.backStress[s] = team.read(row + 2 * systems);
      }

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
        const ElasticStep<Real> result =
            flow.update(state, {{cast<Real>(a[0]), cast<Real>(a[1]), cast<Real>(a[2])}}, Real(time), drives);
        stress[0] = math::where(result.converged, stress[0], math::constant<Real>(NAN));
        power = Real(1 / math::larger(time, 1e-30)) * result.work;
      }
      stress = stress + team.weight() * flow.kirchhoffStress(state.orientation, state.stretch);
      meanSlip += team.weight() * state.slip;
      meanPower += team.weight() * power;

      if (!commits) continue;
      writeGrain(team, GrainRow::orientation, state.orientation);
      team.write(GrainRow::slip, state.slip);
      for (int i = 0; i < 3; ++i) writeGrain(team, GrainRow::stretch + 3 * i, state.stretch[i]);
      for (int s = 0, row = GrainRow::systems; s < systems; ++s, ++row) {
        team.write(row, state.resistance[s]);
        team.write(row + systems, state.drive[s]);
        if (flow.hasBackStress()) team.write(row + 2 * systems, state.backStress[s]);
      }
    }
    GrainMeans means{{}, team.total(meanSlip), 0, team.total(meanPower)};
    for (int i = 0; i < 6; ++i) means.stress[i] = team.total(stress[i]);
    return means;
  }
};

using TableGrains = RigidGrains<DatabaseLaw<TableReader<float>>>;

/// `rows` is [GrainRow][grain].
template <InstructionSet Set, class Grains>
GrainMeans passOnHost(const Grains& grains, double* rows, int count, const GrainStep& step, bool commits);

#define HPP_FOR_EACH_GRAINS(macro)      \
  macro(TableGrains);                   \
  macro(RigidGrains<ExactLaw<float>>);  \
  macro(RigidGrains<ExactLaw<double>>); \
  macro(ElasticGrains)

}  // namespace hpp::detail::inline points
