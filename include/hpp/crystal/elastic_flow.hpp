// The elasto-viscoplastic point update, for a scalar or a SIMD batch, on the host or the device
// (docs/elastic.md).
#pragma once

#include "hpp/crystal/hardening_model.hpp"
#include "hpp/crystal/kinetics.hpp"

namespace hpp {

/// Fe = R (I + stretch). Keeping the small part by itself lets single precision resolve elastic strains.
template <class Real>
struct ElasticState {
  Quaternion<Real> orientation;
  Matrix3<Real> stretch;
  Real slip;                        ///< This is summed over all systems and steps.
  Real hardening[maxLawVariables];  ///< The variables of the hardening law.
  Real drive[maxSlipSystems];       ///< Resolved stress, less the back stress, over the resistance.
  Real backStress[maxSlipSystems];  ///< Read only if the material has one.
};

template <class Real>
struct ElasticStep {
  Real slip;         ///< The sum of the slips' magnitudes in this step.
  Real shiftedSlip;  ///< The same of their departures from the rates before it, which measures its error.
  Real work;         ///< Plastic, in MPa.
  DeviatorMap<Real> factor;  ///< The last iteration's matrix, as solvePositiveDefinite() leaves it.
  MaskOf<Real> converged;
  int iterations;  ///< This counts those of the slowest lane.
};

/// A material's constants, which an ElasticCrystal provides. Trivially copyable; T is float or double.
template <class T>
class ElasticFlow {
 public:
  static constexpr int maxIterations = 100;

  ElasticFlow(const Material& material, const HardeningModel<T>& hardening);

  [[nodiscard]] HPP_HD int systemCount() const { return hardening_.systemCount; }
  [[nodiscard]] HPP_HD int variableCount() const { return hardening_.variableCount; }
  [[nodiscard]] HPP_HD bool hasBackStress() const { return backModulus_ > 0; }

  /// About the strain at which slip begins; infinite if there is none.
  [[nodiscard]] double yieldStrain() const { return yieldStrain_; }

  /// The Green-Lagrange elastic strain, in crystal components.
  template <class Real>
  HPP_HD static Symmetric<Real> strain(const Matrix3<Real>& stretch) {
    return toSymmetric(stretch +
                       detail::scaled(math::constant<Real>(0.5), product(transposed(stretch), stretch)));
  }

  /// The Cauchy stress times det F, in sample components.
  template <class Real>
  HPP_HD Symmetric<Real> kirchhoffStress(const Quaternion<Real>& orientation,
                                         const Matrix3<Real>& stretch) const {
    const Matrix3<Real> elastic = product(rotationMatrix(orientation), identityMatrix<Real>() + stretch);
    return toSymmetric(product(product(elastic, toMatrix(hooke(strain(stretch)))), transposed(elastic)));
  }

  /// One backward-Euler step, in which F becomes (I + increment) F. `time` is positive, and `temperature` is
  /// in kelvin at its end. `drives` holds a guess, which may be the state's own, and is overwritten.
  ///
  /// Newton's method linearises each system's power law about that system's own drive, not about the stress,
  /// so an overshoot is clipped system by system and needs no line search. The strengths are those predicted
  /// for the end of the step, which keeps the problem convex; they are corrected afterwards.
  template <class Real>
  HPP_HD ElasticStep<Real> update(ElasticState<Real>& state, const Matrix3<Real>& increment, Real time,
                                  Real temperature, Real* drives, int leastIterations = 1) const {
    const Real zero = math::constant<Real>(0);
    const int count = systemCount();
    const Matrix3<Real> rotation = rotationMatrix(state.orientation);
    const Matrix3<Real> trial =
        detail::chained(product(product(transposed(rotation), increment), rotation), state.stretch);
    const Deviator<Real> trialStrain = deviatorOf(strain(trial));
    const Real trialSize = math::sqrt(dot(trialStrain, trialStrain) + math::constant<Real>(1e-24));

    ElasticStep<Real> step;
    Real scales[maxSlipSystems];  // The drive at which a system alone would slip by the trial strain.
    Real predicted[maxSlipSystems];
    Real predictedSlip = zero;
    for (int s = 0; s < count; ++s) {
      const System& system = systems_[s];
      scales[s] =
          math::quickPow(trialSize * math::quickReciprocal(unitSlip(s, time)), Real(system.sensitivity));
      predicted[s] = secant(s, time, state.drive[s], scales[s]) * state.drive[s];
      predictedSlip += math::abs(predicted[s]);
      drives[s] = math::clipped(drives[s], Real(1 + 2 * system.sensitivity) * scales[s]);
    }
    // After a drop in rate the old rates would predict far more slip than the step has strain for.
    const Deviator<Real> straining = toDeviator(increment);
    const Real stepStrain = math::sqrt(dot(straining, straining) + math::constant<Real>(1e-24));
    const Real mostSlip = math::constant<Real>(4) * stepStrain;
    const Real credible = mostSlip * math::quickReciprocal(math::larger(predictedSlip, mostSlip));
    Real slips[maxSlipSystems];
    for (int s = 0; s < count; ++s) slips[s] = credible * predicted[s];
    const CrystalConditions<Real> conditions{temperature, stepStrain / time, state.slip};
    Real strengths[maxSlipSystems];
    {
      Real hardened[maxLawVariables];
      hardening_.evolve(state.hardening, {slips, credible * predictedSlip}, conditions, hardened);
      hardening_.strengths(
          hardened, {temperature, conditions.strainRate, state.slip + credible * predictedSlip}, strengths);
    }

    Real slopes[maxSlipSystems];    // The derivatives of slip by resolved stress.
    Real shears[maxSlipSystems];    // The resolved stress that the drive stands for.
    Real softness[maxSlipSystems];  // The derivatives of drive by resolved stress.
    Deviator<Real> stress = deviatorOf(hooke(strain(state.stretch)));
    Deviator<Real> next;
    for (step.iterations = 1;; ++step.iterations) {
      step.factor = filled<Deviator<Real>, 5>(filled<Real, 5>(zero));
      Deviator<Real> residual = filled<Real, 5>(zero);
      for (int s = 0; s < count; ++s) {
        const Real ratio = secant(s, time, drives[s], scales[s]);
        const Real growth = Real(systems_[s].exponent) * ratio;
        slips[s] = ratio * drives[s];
        shears[s] = strengths[s] * drives[s];
        Real resistance = strengths[s];
        if (hasBackStress()) {
          const Real back = backStressAfter(state.backStress[s], slips[s]);
          const Real recovering = Real(backRecovery_) * math::where(slips[s] < zero, -back, back);
          shears[s] += back;
          resistance += growth * (Real(backModulus_) - recovering) * recoveryFactor(slips[s]);
        }
        softness[s] = math::quickReciprocal(resistance);
        slopes[s] = growth * softness[s];
        const Deviator<Real> schmid = cast<Real>(systems_[s].schmid);
        const Deviator<Real> weighted = slopes[s] * schmid;
        residual = residual + (shears[s] - dot(schmid, stress)) * weighted;
        HPP_UNROLL
        for (int i = 0; i < 5; ++i) {
          HPP_UNROLL
          for (int j = 0; j <= i; ++j) step.factor[i][j] += weighted[i] * schmid[j];
        }
      }
      const Symmetric<Real> elastic = hooke(strain(relaxed(trial, slips)));
      HPP_UNROLL
      for (int i = 0; i < 5; ++i) {
        residual[i] += Real(compliance_[i]) * (elastic[i] - stress[i]);
        step.factor[i][i] += Real(compliance_[i]);
      }
      next = stress + solvePositiveDefinite(step.factor, residual);

      // In units of the change in drive that multiplies a slip by e.
      Real largestChange = zero;
      for (int s = 0; s < count; ++s) {
        shears[s] = dot(cast<Real>(systems_[s].schmid), next) - shears[s];
        const Real unit = Real(systems_[s].sensitivity) * math::larger(math::abs(drives[s]), scales[s]);
        largestChange =
            math::larger(largestChange, math::abs(softness[s] * shears[s]) * math::quickReciprocal(unit));
      }
      // Where rounding keeps the change from shrinking, a tolerance that grows with the count ends the
      // search.
      step.converged =
          largestChange < Real(step.iterations < leastIterations ? 0 : tolerance_ * T(8 + step.iterations));
      if (!math::anyLane(!step.converged) || step.iterations == maxIterations) break;
      // Full steps can cycle, so late ones are shortened. A lane that has converged stays put, so its result
      // does not depend on its neighbours.
      const Real longest =
          Real(step.iterations < boldIterations ? T(1e30) : T(boldIterations) / T(step.iterations));
      for (int s = 0; s < count; ++s) {
        const Real size = math::abs(drives[s]);
        const Real m = Real(systems_[s].sensitivity);
        Real moved = math::clipped(drives[s] + softness[s] * shears[s],
                                   math::larger(size + Real(T(1.5)) * m * size, scales[s]));
        moved = math::clipped(
            moved, math::larger(size, Real(systems_[s].quietDrive) * scales[s]) + longest * m * scales[s]);
        drives[s] = math::where(step.converged, drives[s], moved);
      }
      stress = blend(step.converged, stress, next);
    }

    // The last step is applied to first order.
    step.slip = step.shiftedSlip = step.work = zero;
    for (int s = 0; s < count; ++s) {
      slips[s] += slopes[s] * shears[s];
      state.drive[s] = drives[s] + softness[s] * shears[s];
      step.slip += math::abs(slips[s]);
      step.shiftedSlip += math::abs(slips[s] - predicted[s]);
      step.work += slips[s] * dot(cast<Real>(systems_[s].schmid), next);
      if (hasBackStress()) state.backStress[s] = backStressAfter(state.backStress[s], slips[s]);
    }
    hardening_.evolve(state.hardening, {slips, step.slip}, conditions, state.hardening);
    state.slip += step.slip;
    rotate(rotation, relaxed(trial, slips), state);
    return step;
  }

  /// The Kirchhoff stress against the stretching over a step, in sample components. It is symmetric and
  /// positive definite, since it leaves out terms of the order of the stress; ElasticPoint gives the whole
  /// derivative.
  template <class Real>
  HPP_HD Stiffness<Real> stiffness(const Quaternion<Real>& orientation, const ElasticStep<Real>& step) const {
    const Matrix3<Real> rotation = rotationMatrix(orientation);
    const T coupling = coupling_ * compliance_[1];
    Stiffness<Real> sum = filled<Real, 21>(math::constant<Real>(0));
    sum[20] = Real(moduli_[5] - coupling * coupling_);
    // The inverse of L L^T is the sum of the squares of the rows of the inverse of L.
    HPP_UNROLL
    for (int k = 0; k < 5; ++k) {
      Deviator<Real> row = filled<Real, 5>(math::constant<Real>(0));
      row[k] = math::constant<Real>(1);
      HPP_UNROLL
      for (int j = k; j >= 0; --j) {
        row[j] *= step.factor[j][j];
        HPP_UNROLL
        for (int i = 0; i < j; ++i) row[i] -= step.factor[j][i] * row[j];
      }
      const Deviator<Real> turned = rotated(rotation, row);
      const Symmetric<Real> mode{turned[0], turned[1], turned[2],
                                 turned[3], turned[4], Real(coupling) * row[1]};
      HPP_UNROLL
      for (int i = 0; i < 6; ++i) {
        HPP_UNROLL
        for (int j = 0; j <= i; ++j) sum[i * (i + 1) / 2 + j] += mode[i] * mode[j];
      }
    }
    return sum;
  }

 private:
  static constexpr int boldIterations = 16;

  struct System : SlipKinetics<T> {
    T quietDrive;  ///< Below this times its scale, the slip hardly matters.
  };

  template <class Real>
  HPP_HD Real unitSlip(int s, Real time) const {
    return math::larger(Real(systems_[s].referenceRate) * time, math::constant<Real>(1e-30));
  }

  /// Slip over drive.
  template <class Real>
  HPP_HD Real secant(int s, Real time, Real drive, Real scale) const {
    return unitSlip(s, time) * systems_[s].secant(drive, scale);
  }

  /// In this basis a cubic stiffness is diagonal, and a hexagonal one has one more term.
  template <class Real>
  HPP_HD Symmetric<Real> hooke(const Symmetric<Real>& strain) const {
    Symmetric<Real> stress;
    HPP_UNROLL
    for (int i = 0; i < 6; ++i) stress[i] = Real(moduli_[i]) * strain[i];
    stress[1] += Real(coupling_) * strain[5];
    stress[5] += Real(coupling_) * strain[1];
    return stress;
  }

  /// (I + trial) exp(-Lp dt) - I. The third order keeps the volume to 1e-9 at a slip of 0.01.
  template <class Real>
  HPP_HD Matrix3<Real> relaxed(const Matrix3<Real>& trial, const Real* slips) const {
    Deviator<Real> stretching = filled<Real, 5>(math::constant<Real>(0));
    Vector3<Real> spin = filled<Real, 3>(math::constant<Real>(0));
    for (int s = 0; s < systemCount(); ++s) {
      stretching = stretching - slips[s] * cast<Real>(systems_[s].schmid);
      spin = spin - slips[s] * cast<Real>(systems_[s].spin);
    }
    const Matrix3<Real> a = toMatrix(stretching) + detail::skewMatrix(spin);
    const Matrix3<Real> halfSquare = detail::scaled(math::constant<Real>(0.5), product(a, a));
    return detail::chained(
        trial, a + halfSquare + detail::scaled(math::constant<Real>(1.0 / 3), product(a, halfSquare)));
  }

  /// Moves the skew part of the stretch into the orientation, and leaves their product as it is.
  template <class Real>
  HPP_HD static void rotate(const Matrix3<Real>& rotation, const Matrix3<Real>& stretch,
                            ElasticState<Real>& state) {
    const Real one = math::constant<Real>(1);
    const Real two = math::constant<Real>(2);
    const Vector3<Real> r = math::quickReciprocal(two + detail::trace(stretch)) * axialVector(stretch);
    const Matrix3<Real> skew = detail::skewMatrix(r);
    state.stretch =
        detail::chained(detail::scaled(two / (one + dot(r, r)), product(skew, skew) - skew), stretch);
    state.orientation = turnedBy(state.orientation, product(rotation, r));
  }

  template <class Real>
  HPP_HD Real recoveryFactor(Real slip) const {
    return math::quickReciprocal(math::constant<Real>(1) + Real(backRecovery_) * math::abs(slip));
  }

  template <class Real>
  HPP_HD Real backStressAfter(Real before, Real slip) const {
    return (before + Real(backModulus_) * slip) * recoveryFactor(slip);
  }

  HardeningModel<T> hardening_;
  double yieldStrain_;
  T tolerance_;
  T backModulus_;
  T backRecovery_;
  Symmetric<T> moduli_;
  T coupling_;
  Deviator<T> compliance_;
  System systems_[maxSlipSystems]{};
};

/// Holds the tables that an ElasticFlow reads, on the device where it is to run.
template <class T>
class ElasticCrystal {
 public:
  /// Throws MaterialError.
  ElasticCrystal(const ExecutionContext& context, const Material& material);

  [[nodiscard]] const ElasticFlow<T>& flow() const { return *flow_; }

  /// The crystal is free of stress.
  [[nodiscard]] ElasticState<T> initialState(const Quaternion<T>& orientation) const;

 private:
  HardeningTables<T> tables_;
  std::unique_ptr<const ElasticFlow<T>> flow_;
  std::vector<double> initialVariables_;
};

}  // namespace hpp
