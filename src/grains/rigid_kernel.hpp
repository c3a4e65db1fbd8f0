// The kernel of rigid grains whose slip systems each have their own strength.
#pragma once

#include "grains/tiles.hpp"
#include "hpp/crystal/rigid_flow.hpp"

namespace hpp::detail::inline grains {

/// A step at one velocity gradient. With no substeps it only finds the stress.
struct RigidStep {
  Quaternion<double> frameChange;  ///< It takes the stored orientations to the components of this step.
  Deviator<double> stretching;
  Vector3<double> spin;
  double substepTime;
  int substeps;
  double firstTemperature;
  double lastTemperature;
};

/// Takes the substeps by the midpoint rule, and leaves the stress at their end as the response.
struct AdvanceRigid {
  using Scalar = double;
  Tiles<double> state;
  Tiles<double> response;
  int hardeningRow;
  RigidStep step;
  HardeningModel<double> hardening;
  RigidFlow<double> flow;

  template <Lanes L>
  HPP_HD void operator()(const L& lanes) const {
    using Real = typename L::Real;
    const auto rows = state.of(lanes);
    Quaternion<Real> orientation =
        compose(cast<Real>(step.frameChange), rows.template read<4>(CrystalRows::orientation));
    Real slip = rows[CrystalRows::slip];
    Deviator<Real> guess = rows.template read<5>(CrystalRows::guess);
    Real variables[maxLawVariables];
    rows.read(hardeningRow, hardening.variableCount, variables);

    // Even stages solve the state at the start of a substep, and odd ones that at its middle.
    Quaternion<Real> solved = orientation;
    Real solvedSlip = slip;
    Real middle[maxLawVariables];
    Real failures = math::constant<Real>(0);
    for (int stage = 0;; ++stage) {
      const bool atMiddle = stage % 2 == 1;
      const double share = step.substeps > 0 ? stage / (2.0 * step.substeps) : 1;
      CrystalConditions<Real> conditions{
          Real(step.firstTemperature + share * (step.lastTemperature - step.firstTemperature)),
          Real(hpp::norm(step.stretching)), solvedSlip};
      Real strengths[maxSlipSystems];
      Real slips[maxSlipSystems];
      hardening.strengths(atMiddle ? middle : variables, conditions, strengths);
      const Matrix3<Real> rotation = rotationMatrix(solved);
      const Deviator<Real> drive = rotated(transposed(rotation), cast<Real>(step.stretching));
      CrystalResponse<Real> answer =
          takeSolution(flow.returnMap(drive, NoSpring(), strengths, guess, slips), rotation, guess);
      failures += math::constant<Real>(0) * answer.stress[0];  // A failed solve's NaN must reach the result.
      if (stage == 2 * step.substeps) {
        answer.stress[0] += failures;
        response.of(lanes).write(0, answer.stress);
        break;
      }
      const Real time = Real(atMiddle ? step.substepTime : step.substepTime / 2);
      for (int s = 0; s < flow.systemCount(); ++s) slips[s] *= time;
      conditions.slip = slip;
      hardening.evolve(variables, {slips, time * answer.slip}, conditions, atMiddle ? variables : middle);
      solved = turnedBy(orientation, rodriguesOfTurn(time * (cast<Real>(step.spin) - answer.spin)));
      solvedSlip = slip + time * answer.slip;
      if (!atMiddle) continue;
      orientation = solved;
      slip = solvedSlip;
    }
    rows.write(CrystalRows::orientation, orientation);
    rows.write(CrystalRows::slip, slip);
    rows.write(CrystalRows::guess, guess);
    rows.write(hardeningRow, hardening.variableCount, variables);
  }
};

}  // namespace hpp::detail::inline grains
