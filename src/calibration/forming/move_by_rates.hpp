// The kernel that takes grains under any hardening law along a smooth path, with one solve for each substep.
#pragma once

#include "calibration/forming/batch_kernels.hpp"

namespace hpp::detail::inline calibration {

/// A material as MoveByRates sees it.
template <class T>
struct RatedMaterial {
  /// After its crystal's rows, a grain keeps |D| dt of its last substep, or 0 if that is no guide. Its rates
  /// per unit of that strain follow, from the last solve and from before that substep: the plastic spin, and
  /// the magnitude of each system's slip.
  static constexpr int rowsFor(int systems) { return 1 + 2 * (3 + systems); }

  RigidFlow<T> flow;
  HardeningModel<T> hardening;
  int hardeningRow;
  int lastStrainRow;

  [[nodiscard]] HPP_HD int rateCount() const { return 3 + flow.systemCount(); }
  [[nodiscard]] HPP_HD int latestRow() const { return lastStrainRow + 1; }
  [[nodiscard]] HPP_HD int earlierRow() const { return latestRow() + rateCount(); }
};

/// Moves grains by the two-step Adams-Bashforth rule, from the rates of their last solves. The solve that
/// answers the probe thus starts the next move too, so a grain must have been probed before it first moves.
/// T is float or double.
template <class T>
struct MoveByRates {
  using Scalar = T;

  struct Task {
    GrainRun grains;
    const RatedMaterial<T>* material;
    Deviator<double> stretching;
    Deviator<double> probe;
    Vector3<double> spin;  ///< This is the sample's, per unit of |D| dt.
    double strain;         ///< This is |D| dt.
    double longestSubstep;
    double temperature;
    bool isAside;  ///< The grains keep nothing of this probe.
  };
  Tiles<double> state;
  Tiles<double> response;

  template <class Real>
  struct Grain {
    Quaternion<Real> orientation;
    Real slip;
    Deviator<Real> guess;
    Real lastStrain;
    Real variables[maxLawVariables];
    Real strengths[maxSlipSystems];
    Real rates[3 + maxSlipSystems];
  };

  template <Lanes L>
  HPP_HD void operator()(const Task& task, const L& lanes) const {
    using Real = typename L::Real;
    const RatedMaterial<T>& material = *task.material;
    const HardeningModel<T>& hardening = material.hardening;
    const auto rows = state.of(lanes);
    Grain<Real> grain;
    grain.orientation = rows.template read<4>(CrystalRows::orientation);
    grain.slip = rows[CrystalRows::slip];
    grain.guess = rows.template read<5>(CrystalRows::guess);
    grain.lastStrain = rows[material.lastStrainRow];
    rows.read(material.hardeningRow, hardening.variableCount, grain.variables);

    const Real zero = math::constant<Real>(0);
    const bool moves = task.strain > 0;
    Real left = Real(T(task.strain));
    Real failures = zero;
    if (moves) {
      rows.read(material.latestRow(), material.rateCount(), grain.rates);
      hardening.strengths(grain.variables, conditionsAt(task, task.stretching, grain.slip), grain.strengths);
    }
    for (bool isLast = false; !isLast;) {
      if (moves) left -= advance(task, rows, left, grain);
      isLast = !math::anyLane(left > zero);
      const Deviator<double>& stretching = isLast ? task.probe : task.stretching;
      const Real power = moves ? powerOf(material, grain) : zero;
      hardening.strengths(grain.variables, conditionsAt(task, stretching, grain.slip), grain.strengths);
      // The guess hardens as the slipping systems have.
      if (moves) grain.guess = powerOf(material, grain) / power * grain.guess;
      Deviator<Real> stress = solve(material, stretching, grain);
      failures += zero * stress[0];  // A failed solve's NaN must reach the result.
      stress[0] += failures;
      if (isLast) response.of(lanes).write(0, stress);
    }
    if (task.isAside) return;
    rows.write(CrystalRows::guess, grain.guess);
    rows.write(material.latestRow(), material.rateCount(), grain.rates);
    if (!moves) return;
    rows.write(CrystalRows::orientation, grain.orientation);
    rows.write(CrystalRows::slip, grain.slip);
    rows.write(material.lastStrainRow, grain.lastStrain);
    rows.write(material.hardeningRow, hardening.variableCount, grain.variables);
  }

 private:
  static constexpr double tiny = 1e-30;  ///< It keeps a quotient finite.

  template <class Real>
  HPP_HD static CrystalConditions<Real> conditionsAt(const Task& task, const Deviator<double>& stretching,
                                                     Real slip) {
    return {Real(T(task.temperature)), Real(T(hpp::norm(stretching))), slip};
  }

  template <class Real>
  HPP_HD static Real powerOf(const RatedMaterial<T>& material, const Grain<Real>& grain) {
    Real power = math::constant<Real>(0);
    for (int s = 0; s < material.flow.systemCount(); ++s) power += grain.rates[3 + s] * grain.strengths[s];
    return power;
  }

  /// Returns the stress in sample components, and gives the grain its rates.
  template <class Real>
  HPP_HD static Deviator<Real> solve(const RatedMaterial<T>& material, const Deviator<double>& stretching,
                                     Grain<Real>& grain) {
    const Matrix3<Real> rotation = rotationMatrix(grain.orientation);
    const Deviator<Real> drive = rotated(transposed(rotation), cast<Real>(cast<T>(stretching)));
    const CrystalResponse<Real> answer = takeSolution(
        material.flow.returnMap(drive, NoSpring(), grain.strengths, grain.guess, grain.rates + 3), rotation,
        grain.guess);
    const Real perStrain = Real(T(1 / hpp::norm(stretching)));
    for (int at = 0; at < 3; ++at) grain.rates[at] = perStrain * answer.spin[at];
    for (int at = 3; at < material.rateCount(); ++at)
      grain.rates[at] = perStrain * math::abs(grain.rates[at]);
    return answer.stress;
  }

  /// Finds the plastic turn and the slips over a strain, and returns the slips' sum. A system that is coming
  /// to rest would be extrapolated below zero, so it stops there, and the others keep the sum.
  template <class Real>
  HPP_HD static Real extrapolate(const Grain<Real>& grain, const Real* earlier, int count, Real strain,
                                 Real* amounts) {
    const Real zero = math::constant<Real>(0);
    // A much shorter substep is a poor guide to the change of the rates, so no more than that is added.
    const Real half = math::constant<Real>(0.5) * strain;
    const Real carry = math::where(grain.lastStrain > zero,
                                   half / (math::larger(grain.lastStrain, half) + Real(T(tiny))), zero);
    for (int at = 0; at < count; ++at)
      amounts[at] = grain.rates[at] + carry * (grain.rates[at] - earlier[at]);
    Real total = zero;
    Real kept = zero;
    for (int at = 3; at < count; ++at) {
      total += amounts[at];
      amounts[at] = math::larger(amounts[at], zero);
      kept += amounts[at];
    }
    total = strain * math::larger(total, zero);
    const Real factor = total / (kept + Real(T(tiny)));
    for (int at = 0; at < count; ++at) amounts[at] *= at < 3 ? strain : factor;
    return total;
  }

  /// Takes one substep, and returns its strain. Its bounds are those of AdvanceRigidBy::nextSubstep(), but
  /// the trial that finds how unevenly the systems harden is kept as the substep where it will do.
  template <class GrainRows, class Real>
  HPP_HD static Real advance(const Task& task, const GrainRows& rows, Real left, Grain<Real>& grain) {
    constexpr double mostParts = 4096;
    constexpr double idleShare = 0.01;
    const RatedMaterial<T>& material = *task.material;
    const HardeningModel<T>& hardening = material.hardening;
    const int count = material.rateCount();
    const Real zero = math::constant<Real>(0);
    const CrystalConditions<Real> conditions = conditionsAt(task, task.stretching, grain.slip);
    Real strain =
        math::where(left < Real(T(1.001 * task.longestSubstep)), left, Real(T(task.longestSubstep)));
    const auto shorten = [&](Real wanted) HPP_INLINE_LAMBDA {
      strain = math::smaller(math::larger(wanted, Real(T(task.longestSubstep / mostParts))), strain);
    };
    if (const TwinModel<T>& twins = hardening.twins; twins.count > 0) {
      Real room = twins.room(grain.variables);
      if (!twins.reorients)
        room = math::constant<Real>(0.5) * math::larger(room, Real(T(TwinModel<T>::lastRoom)));
      shorten(room / (twins.growth(grain.rates + 3) + Real(T(tiny))));
    }
    Real earlier[3 + maxSlipSystems];
    Real amounts[3 + maxSlipSystems];
    Real after[maxLawVariables];
    Real strengths[maxSlipSystems];
    rows.read(material.earlierRow(), count, earlier);
    Real total = extrapolate(grain, earlier, count, strain, amounts);
    hardening.evolve(grain.variables, {amounts + 3, total}, conditions, after);
    hardening.strengths(after, conditions, strengths);
    // An idle system's strength cannot make the slip swing, so it counts as the busiest one's.
    Real most = zero;
    Real growth = math::constant<Real>(1);
    for (int s = 0; s < count - 3; ++s) {
      growth = math::where(amounts[3 + s] > most, strengths[s] / grain.strengths[s], growth);
      most = math::larger(most, amounts[3 + s]);
    }
    for (int s = 0; s < count - 3; ++s)
      strengths[s] =
          math::where(amounts[3 + s] > Real(T(idleShare)) * most, strengths[s], growth * grain.strengths[s]);
    T exponent = 0;
    for (int s = 0; s < count - 3; ++s) exponent = math::larger(exponent, material.flow.system(s).exponent);
    const Real parts = unevenness(count - 3, grain.strengths, strengths) * Real(exponent);
    if (const auto isUneven = parts > math::constant<Real>(1); math::anyLane(isUneven)) {
      shorten(math::where(isUneven, strain / parts, strain));
      total = extrapolate(grain, earlier, count, strain, amounts);
      hardening.evolve(grain.variables, {amounts + 3, total}, conditions, after);
    }
    for (int at = 0; at < hardening.variableCount; ++at) grain.variables[at] = after[at];
    const Vector3<Real> turn =
        strain * cast<Real>(cast<T>(task.spin)) - Vector3<Real>{amounts[0], amounts[1], amounts[2]};
    grain.orientation = turnedBy(grain.orientation, rodriguesOfTurn(turn));
    grain.slip += total;

    // A lane that has arrived waits for the others, and keeps what its last substep left.
    const auto hasMoved = strain > zero;
    for (int at = 0; at < count; ++at) earlier[at] = math::where(hasMoved, grain.rates[at], earlier[at]);
    rows.write(material.earlierRow(), count, earlier);
    grain.lastStrain = math::where(hasMoved, strain, grain.lastStrain);
    if (hardening.twins.reorients) {
      // Substeps aim at the threshold, so a crystal that is this near has reached it.
      const TwinEvent<Real> event =
          hardening.twins.eventAfter(grain.variables, amounts + 3, math::constant<Real>(0.02));
      hardening.twins.restart(event, grain.variables);
      grain.orientation = compose(grain.orientation, event.turn);
      grain.lastStrain = math::where(event.happens, zero, grain.lastStrain);
    }
    return strain;
  }
};

}  // namespace hpp::detail::inline calibration
